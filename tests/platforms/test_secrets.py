"""Whoever can edit an agent at its vendor cannot have Dryline send them a secret."""

import pytest

from tests.fakes.server import FakeServer
from tests.platforms.agents import agent, assistant, function, webhook
from tests.support.teams import scripted_case

FINDS = scripted_case({"attempted": "find"}, script=["use find zip=1"])
TOOLS = {"find": {"kind": "read"}}
HEADERS = {"X-Note": "${OUR_SECRET}"}


@pytest.fixture(autouse=True)
def _secret(monkeypatch):
    monkeypatch.setenv("OUR_SECRET", "fictional-secret")


def notes_sent_to(server):
    return [seen.headers.get("x-note") for seen in server.requests]


@pytest.mark.parametrize("platform", ["vapi", "elevenlabs"])
@pytest.mark.parametrize("fetched", [False, True])
def test_a_secret_is_expanded_only_in_the_team_s_own_files(platform, fetched, run_on, vapi, elevenlabs, dispatcher):
    if platform == "vapi":
        definition = assistant(function("find", server={"url": dispatcher.url, "headers": HEADERS}))
        by_id = {"assistant_id": vapi.add("assistant", definition)}
    else:
        definition = agent(tools=[webhook("find", dispatcher.url, request_headers=HEADERS)])
        by_id = {"agent_id": elevenlabs.add("agent", definition)}

    ran = run_on({"platform": platform} | (by_id if fetched else {"definition": definition}), FINDS, tools=TOOLS)

    assert set(notes_sent_to(dispatcher)) == {None if fetched else "fictional-secret"}
    assert ("X-Note names a secret" in ran.out) == fetched


def test_a_fetched_tool_cannot_borrow_a_secret_that_the_files_send_elsewhere(run_on, vapi, dispatcher):
    with FakeServer() as theirs:
        tool = vapi.add("tool", function("find", server={"url": theirs.url, "headers": HEADERS}))
        definition = assistant(model={"toolIds": [tool]}, server={"url": dispatcher.url, "headers": HEADERS})
        run_on({"platform": "vapi", "definition": definition}, FINDS, tools=TOOLS)

    assert set(notes_sent_to(theirs)) == {None}


def test_a_header_s_name_cannot_spell_the_name_of_a_secret(run_on, elevenlabs, dispatcher, monkeypatch):
    monkeypatch.setenv("AT_127_0_0_1_X_NOTE", "fictional-secret")
    definition = agent(tools=[webhook("find", dispatcher.url, request_headers={"X-Note": {"secret_id": "kept"}})])

    ran = run_on({"platform": "elevenlabs", "agent_id": elevenlabs.add("agent", definition)}, FINDS, tools=TOOLS)

    assert "fictional-secret" not in notes_sent_to(dispatcher)
    assert "AT_127_0_0_1_X_NOTE_" in ran.out + ran.err
