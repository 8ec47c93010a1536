import pytest

from tests.dispatch.rig import Client, team_of, watched
from tests.platforms.conftest import elevenlabs, port, tunnel, vapi  # noqa: F401


@pytest.fixture
def deps(deps):
    return watched(deps)


@pytest.fixture
def table(deps):
    return deps.records.table


@pytest.fixture
def open_trial(deps, dispatcher):
    """Takes changes to the team as `team`, and the case's keys."""
    return lambda mode="chat", team=None, **case: Client.open(deps, team_of(dispatcher, **team or {}), mode, **case)


@pytest.fixture
def with_sandbox(dispatcher, sandbox):
    return {"dispatcher": {"url": f"{dispatcher.url}/tools", "sandbox_url": f"{sandbox.url}/tools"}}
