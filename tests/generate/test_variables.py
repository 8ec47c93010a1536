"""The generator reads a prompt as the agent gets it."""

import yaml


def test_a_teams_variables_are_filled_in_before_the_generator_reads_its_prompt(dryline, hvac_with, openai):
    folder = hvac_with(variables={"company": "Saguaro Air"})
    team = yaml.safe_load((folder / "team.yaml").read_text())
    team["configs"]["live"]["prompt"] = "Answer for {{company}}."
    (folder / "team.yaml").write_text(yaml.safe_dump(team))

    assert dryline("generate", folder, "--describe", "A caller asks who they have reached.").code == 0

    assert ["Answer for Saguaro Air." in str(body) for body in openai.bodies("generator")] == [True]
