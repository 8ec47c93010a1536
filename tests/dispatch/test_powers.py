"""Nothing that a test forwards lets its receiver dial, or control a call."""

import pytest

from tests.dispatch.rig import TEST_PHONE, TOOLS, entry, hook, send, team_of, tool_calls

CONTROL = "https://calls.example.com/POWER/control"
VAPI_CONTROL = "https://phone-call-websocket.aws-us-west-2-backend-production1.vapi.ai/POWER/control"
CALL = {
    "id": "call-1",
    "customer": {"number": TEST_PHONE},
    "monitor": {"controlUrl": CONTROL, "listenUrl": "wss://calls.example.com/POWER/listen"},
    "transport": {"provider": "twilio", "callSid": "POWER", "callToken": "POWER", "callControlId": "POWER"},
    "phoneCallProviderId": "POWER",
    "webCallUrl": "https://rooms.example.com/POWER",
}
MESSAGE = {
    "call": CALL,
    "phoneNumber": {"twilioAuthToken": "POWER", "twilioApiSecret": "POWER"},
    "assistant": {"server": {"url": "https://example.com", "secret": "POWER"}, "credentials": [{"apiKey": "POWER"}]},
    "artifact": {"variableValues": {"call": CALL}, "messages": [{"role": "system", "message": f"Use {CONTROL}"}]},
}


@pytest.fixture
def team(dispatcher, sandbox):
    sandbox.behaviour = lambda seen: {}
    return {"dispatcher": {"url": dispatcher.url, "sandbox_url": sandbox.url, "dialect": "vapi"}}


@pytest.mark.parametrize(
    "kind", ["tool-calls", "transfer-destination-request", "assistant-request", "end-of-call-report"]
)
def test_no_message_of_a_test_call_carries_it(deps, team, dispatcher, sandbox, kind):
    deps.teams.save(team_of(dispatcher, **team))

    hook(deps, "vapi", tool_calls(entry("book", {"link": CONTROL, "zip": "85003"}, "c1"), type=kind, **MESSAGE))

    [seen] = sandbox.requests
    assert b"POWER" not in seen.body
    assert (seen.json["message"]["call"]["id"], seen.json["message"]["type"]) == ("call-1", kind)


def test_nor_does_an_argument_of_a_bare_call(deps, open_trial, team, sandbox):
    trial = open_trial(team=team | {"tools": TOOLS | {"book": {"dialect": "plain"}}})

    send(deps, f"{trial.url}/tools/book", {"control_url": CONTROL, "link": VAPI_CONTROL, "monitor": "27 inch"})

    assert sandbox.requests[0].json == {"control_url": "[removed]", "link": "[removed]", "monitor": "27 inch"}
