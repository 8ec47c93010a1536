from dryline.formats.yaml_text import to_yaml
from tests.fakes.openai import opinion
from tests.support.teams import prompt_team, scripted_case, write_team


def test_judging_again_needs_a_key_only_for_a_new_opinion(dryline, deps, openai, dispatcher, tmp_path, monkeypatch):
    openai.models |= {"agent": lambda body: "Hello.", "judge": lambda body: opinion(("pass", "Hello."))}
    team = prompt_team(openai, dispatcher)
    team["models"]["judge"]["api_key"] = "${MODEL_KEY}"
    folder = write_team(tmp_path / "acme", team, {"a": scripted_case(rubric=["Greets"])})
    monkeypatch.setenv("MODEL_KEY", "a-fictional-key")
    dryline("run", folder, "--repeat", 1)
    monkeypatch.delenv("MODEL_KEY")

    reused = dryline("judge", folder)
    (folder / "cases/a.yaml").write_text(to_yaml(scripted_case(rubric=["Is polite"])))
    refused = dryline("judge", folder)

    assert (reused.code, refused.code, "MODEL_KEY" in refused.err) == (0, 2, True)
    assert (len(openai.bodies("judge")), len(list(deps.runs.newest_first("acme")))) == (1, 2)
