"""Chats and conversations hold what live reads returned, so a run deletes its own, and no others."""

import pytest

from dryline.platforms import cleanup
from dryline.platforms.vapi import api as vapi_api
from tests.fakes.server import HangUp, Reply
from tests.platforms.agents import agent, assistant, function, webhook
from tests.support.teams import scripted_case

ON_VAPI = {"platform": "vapi", "definition": assistant(function("book"))}
ON_ELEVENLABS = {"platform": "elevenlabs", "definition": agent(tools=[webhook("book", "https://example.com")])}
SCRIPT = ["Hello", "use book zip=1"]
ENDINGS = [({"attempted": "book"}, 0), ({"never": "book"}, 1)]


@pytest.mark.parametrize(("check", "code"), ENDINGS)
def test_a_run_deletes_its_vapi_chats(check, code, run_on, vapi):
    theirs = vapi.add("chat", {"name": "dryline-" + "0" * 24})

    assert run_on(ON_VAPI, scripted_case(check, script=SCRIPT)).code == code
    assert len(vapi.sent("DELETE")) == len(vapi.sent("POST", "/chat")) >= 2
    assert list(vapi.objects) == [("chat", theirs)]


@pytest.mark.parametrize(("check", "code"), ENDINGS)
def test_a_run_deletes_its_elevenlabs_conversations(check, code, run_on, elevenlabs):
    theirs = elevenlabs.conversations["real"] = {"conversation_id": "real", "agent_id": "live", "status": "done"}

    def ignore_the_filter(seen, carry_out):
        seen.query = "" if seen.path.endswith("/conversations") else seen.query
        return carry_out()

    elevenlabs.fault = ignore_the_filter

    assert run_on(ON_ELEVENLABS, scripted_case(check, script=SCRIPT)).code == code
    assert elevenlabs.held() == [theirs]


@pytest.mark.parametrize("fault", ["lost", "503"])
def test_a_chat_whose_id_never_came_is_found_pages_down(fault, run_on, vapi, monkeypatch):
    monkeypatch.setattr(vapi_api, "LONGEST_LIST", 2)
    theirs = []

    def spoil_the_first(seen, carry_out):
        reply = carry_out()
        if theirs:
            return reply
        theirs.extend(vapi.add("chat", {"name": "a customer's"}) for _ in range(5))
        if fault == "lost":
            raise HangUp
        return Reply("busy", 503)

    vapi.fault = spoil_the_first

    assert run_on(ON_VAPI, scripted_case({"says": "Answer"})).code == 0
    assert [each["id"] for each in vapi.stored("chat")] == theirs


def test_a_conversation_that_is_not_over_keeps_its_agent_until_a_sweep(run_on, elevenlabs, dryline, monkeypatch):
    monkeypatch.setattr(cleanup, "SECONDS_TO_END", 0)
    healthy = elevenlabs.fault

    def still_processing(seen, carry_out):
        reply = carry_out()
        for each in reply.body["conversations"] if seen.path.endswith("/conversations") else ():
            each["status"] = "processing"
        return reply

    elevenlabs.fault = still_processing
    assert "dryline sweep" in run_on(ON_ELEVENLABS, scripted_case({"says": "Answer"})).err
    assert elevenlabs.held()

    elevenlabs.fault = healthy
    assert dryline("sweep").code == 0
    assert (elevenlabs.held(), elevenlabs.objects) == ([], {})
