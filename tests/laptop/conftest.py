import pytest

from tests.api.conftest import empty_api  # noqa: F401
from tests.platforms.conftest import elevenlabs, port, tunnel  # noqa: F401
from tests.support.teams import prompt_team, scripted_case, write_team


@pytest.fixture
def team(openai, dispatcher, tmp_path, monkeypatch):
    """A team whose one case passes, in the folder `team` of the current one."""
    monkeypatch.chdir(tmp_path)
    openai.models["agent"] = lambda body: "Hello."
    return write_team(tmp_path / "team", prompt_team(openai, dispatcher), {"a": scripted_case({"says": "hello"})})
