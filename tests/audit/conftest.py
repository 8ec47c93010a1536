import pytest

from tests.audit.calls import TOOLS
from tests.platforms.conftest import _short_pauses, elevenlabs, vapi  # noqa: F401
from tests.support.teams import prompt_team, write_team


@pytest.fixture
def audit(dryline, openai, dispatcher, tmp_path):
    """`dryline audit --json`, for a team with no case."""

    def run(*arguments, **changes):
        folder = write_team(tmp_path / "team", prompt_team(openai, dispatcher, **{"tools": TOOLS} | changes))
        ran = dryline("audit", folder, *arguments, "--json", tmp_path / "audit.json")
        ran.json_file, ran.folder = tmp_path / "audit.json", folder
        return ran

    return run
