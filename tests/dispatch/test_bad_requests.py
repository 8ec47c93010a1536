"""Requests that are malformed or past a limit."""

import json

import httpx
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import dryline_dispatch
from dryline.local.host import hosting
from dryline.model import limits
from tests.dispatch.rig import CUSTOMER, TOOLS, entry, hook, send, team_of, tool_calls
from tests.support.required import amount


def nested(depth):
    return '{"a":' * depth + "1" + "}" * depth


@pytest.mark.parametrize(
    ("path", "body", "status", "why"),
    [
        ("vapi", "{", 400, "not valid JSON"),
        ("vapi", "", 400, "not valid JSON"),
        ("vapi", [], 400, "expected Vapi's envelope"),
        ("vapi", tool_calls(), 400, "at least one call"),
        ("vapi", tool_calls(toolCallList={"name": "book"}), 400, "must be a list"),
        ("vapi", tool_calls(*[entry("book")] * 51), 413, "at most 50 tool calls"),
        ("vapi", {"message": {"type": "function-call"}}, 400, "cannot answer"),
        ("vapi", "[" * 100_000, 400, "more than 64 levels"),
        ("tools/book", nested(65), 400, "more than 64 levels"),
        ("tools/book", '{"fee": 1e999}', 400, "too large"),
        ("tools/book", [1], 400, "must be a JSON object"),
        ("tools/book", '{"fee": NaN}', 400, "not valid JSON"),
        ("tools/book", '{"name": "\\ud800"}', 400, "not valid JSON"),
        ("tools/book", " " * (limits.REQUEST_BYTES + 1), 413, "limit of 4 MB"),
        ("tools/..%2Fbook", {}, 404, "no such route"),
        ("tool/book", {}, 404, "no such route"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_request_gets_a_clear_4xx_and_leaves_no_trace(open_trial, deps, path, body, status, why):
    trial = open_trial()

    reply = send(deps, f"{trial.url}/{path}", body)

    assert (reply.status, trial.ledger) == (status, [])
    assert why in reply.json["error"]


@pytest.mark.parametrize("body", [nested(64), '{"n": 123456789012345678901234567890, "text": "\\u0000"}'])
def test_unusual_arguments_are_kept_as_they_came(open_trial, deps, body):
    trial = open_trial()

    send(deps, f"{trial.url}/tools/book", body)

    assert trial.ledger[0].args == json.loads(body)


@pytest.mark.parametrize(
    "bad", [None, {"id": "c2"}, entry("find", "{oops"), entry("find", [1]), entry("find", nested(65)), entry("a/b")]
)
def test_one_bad_call_does_not_spoil_its_batch(open_trial, dispatcher, bad):
    trial = open_trial(mocks=[{"tool": "book", "result": "booked"}])

    results = trial.vapi(entry("book"), bad, entry("slots")).results

    assert [each.get("result") for each in results] == ["booked", None, '{"ok": true}']
    assert results[1]["error"] == trial.ledger[1].invalid
    assert [seen.path for seen in dispatcher.requests] == ["/tools/slots"]


def test_a_trial_takes_no_more_than_its_limit_of_calls(open_trial):
    trial = open_trial()

    statuses = {trial.vapi(*[entry("book")] * 50).status for _ in range(limits.CALLS_PER_TRIAL // 50)}
    refused = trial.call("book")

    assert (statuses, refused.status, len(trial.ledger)) == ({200}, 410, 2000)
    assert "limit of 2,000 tool calls" in refused.json["error"]


def test_the_local_host_refuses_an_oversized_request_and_carries_on(open_trial, deps, dispatcher):
    trial = open_trial(mocks=[{"tool": "book", "result": "José"}])

    with hosting(deps, {"t": dryline_dispatch.handle}) as url, httpx.Client(base_url=url + trial.url) as client:
        too_large = client.post("/tools/book", content=b" " * (limits.REQUEST_BYTES + 1))
        replies = [client.request(method, "/tools/book") for method in ("HEAD", "GET")]

    assert too_large.status_code == 413
    assert [(each.status_code, each.text) for each in replies] == [(200, ""), (200, "José")]


KEYS = st.sampled_from(
    [
        *("id", "name", "function", "arguments", "parameters", "toolCall", "toolCalls", "toolWithToolCallList", "call"),
        *("customer", "number", "sipUri", "phoneNumber", "artifact", "messages", "functionCall", "destination"),
    ]
)
SCALARS = st.sampled_from([None, True, 7, 1.5, "", "{", CUSTOMER, "unnamed", *TOOLS])
VALUES = st.recursive(SCALARS, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner), max_leaves=6)


@settings(
    max_examples=amount(20, in_ci=60), suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow]
)
@given(
    kind=st.sampled_from(["tool-calls", "transfer-destination-request", "assistant-request"]),
    odd_call=VALUES,
    rest=st.dictionaries(KEYS, VALUES, max_size=4),
)
def test_no_shape_of_envelope_crashes_dispatch(open_trial, deps, dispatcher, kind, odd_call, rest):
    team = {"dispatcher": {"url": dispatcher.url, "dialect": "vapi"}}
    deps.teams.save(team_of(dispatcher, **team))
    trial = open_trial(team=team, context={"calling_from": CUSTOMER, "as_of": "2027-07-04T21:30"})
    body = tool_calls(entry("find"), odd_call, type=kind, **rest)

    replies = [send(deps, f"{trial.url}/vapi", body), hook(deps, "vapi", body), hook(deps, "vapi?isTest=1", body)]

    assert {each.status for each in replies} <= {200, 400}
