import pytest

from tests.support.teams import prompt_team, write_team


@pytest.fixture
def project(dryline, openai, dispatcher, tmp_path):
    """One team folder, kept between commands. Its configs `live` and `next` run the models of those names."""

    class Project:
        folder = tmp_path / "team"

        def write(self, cases, **changes):
            configs = {
                name: {"platform": "prompt", "prompt": "Answer.", "model": {"name": name, "base_url": openai.base_url}}
                for name in ("live", "next")
            }
            write_team(
                self.folder, prompt_team(openai, dispatcher, configs=configs, default_config="live") | changes, cases
            )

        def __call__(self, command, *options, out="result.json"):
            ran = dryline(command, self.folder, "--json", tmp_path / out, *options)
            ran.json_file = tmp_path / out
            return ran

    openai.models.update(live=lambda body: "Hello.", next=lambda body: "Goodbye.")
    return Project()
