"""Recordings, and calls that arrive twice."""

import json
from threading import Event

import pytest

from dryline.errors import BadInput
from dryline.threads import background, map_concurrently
from tests.dispatch.rig import TOOLS, entry, pass_time, send

FREE_THEN_TAKEN = [{"tool": "slots", "result": "free"}, {"tool": "slots", "result": "taken"}]


@pytest.mark.parametrize(
    ("tool", "recorded", "hit", "miss", "difference"),
    [
        (
            {},
            {"zip": "1", "day": "mon"},
            {"day": "mon", "zip": "1"},
            {"zip": "2", "day": "mon"},
            'zip: recorded "1", sent "2"',
        ),
        (
            {},
            {"customer_id": 1, "request_id": 1},
            {"customer_id": 1, "request_id": 2},
            {"customer_id": 2, "request_id": 1},
            "customer_id: recorded 1, sent 2",
        ),
        ({}, {"fee": 89}, {"fee": 89.0}, {"fee": 89.01}, "fee: recorded 89, sent 89.01"),
        ({}, {"n": 1}, {"n": 1}, {"n": True}, "n: recorded 1, sent true"),
        ({}, {"date": "mon"}, {"date": "mon", "timestamp": 5}, {}, 'date: recorded "mon", sent nothing'),
        ({}, {"stops": [1, 2]}, {"stops": [1, 2]}, {"stops": [1]}, "stops[1]: recorded 2, sent nothing"),
        (
            {"volatile": ["key"]},
            {"a": [{"key": 1, "keys": 1}]},
            {"a": [{"key": 2, "keys": 1}]},
            {"a": [{"key": 1, "keys": 2}]},
            "a[0].keys: recorded 1, sent 2",
        ),
        (
            {"static": ["tenant"]},
            {"n": 1},
            {"n": 1, "tenant": "t"},
            {"n": 1, "x": "t"},
            'x: recorded nothing, sent "t"',
        ),
        (
            {"match_on": ["n"]},
            {"n": 1, "note": "a"},
            {"n": 1, "note": "b"},
            {"n": 2, "note": "a"},
            "n: recorded 1, sent 2",
        ),
        (
            {"match_on": ["timestamp"]},
            {"timestamp": 1},
            {"timestamp": 1},
            {"timestamp": 2},
            "timestamp: recorded 1, sent 2",
        ),
        (
            {"match_on": ["a.n"]},
            {"a": [{"n": 1, "x": 1}]},
            {"a": [{"n": 1}]},
            {"a": [{"n": 2, "x": 1}]},
            "a[0].n: recorded 1, sent 2",
        ),
    ],
)
def test_a_hit_and_an_explained_miss(open_trial, tool, recorded, hit, miss, difference):
    replay = [{"tool": "book", "args": recorded, "result": "booked"}]
    trial = open_trial(team={"tools": TOOLS | {"book": tool}}, replay=replay)

    trial.call("book", **miss)

    assert trial.call("book", **hit).text == "booked"
    assert [(each.source, each.miss) for each in trial.ledger] == [
        ("blocked", f"the nearest is recording 1: {difference}"),
        ("replay", None),
    ]


def test_a_misspelt_match_on_is_refused(open_trial):
    book = {"match_on": ["zipp"], "parameters": {"properties": {"zip": {}}}}

    with pytest.raises(BadInput, match=r"book.match_on\[0\]: the tool has no argument 'zipp'. Did you mean 'zip'"):
        open_trial(team={"tools": TOOLS | {"book": book}})


def test_a_miss_tells_nearest_from_used_from_never_recorded(open_trial):
    trial = open_trial(replay=[{"tool": "book", "args": {"a": n, "b": n, "c": n}, "result": "ok"} for n in (1, 2)])

    for c in (3, 2, 2):
        trial.call("book", a=2, b=2, c=c)
    trial.call("cancel")

    assert [each.miss for each in trial.ledger] == [
        "the nearest is recording 2: c: recorded 2, sent 3",
        None,
        "every recording of this call was already used (the last was recording 2)",
        "cancel was never recorded",
    ]


def test_a_case_with_no_recordings_has_no_misses(open_trial):
    trial = open_trial()

    trial.call("book")

    assert trial.ledger[0].miss is None


def test_parallel_trials_each_get_free_then_taken_then_fall_through(open_trial):
    trials = [open_trial(replay=FREE_THEN_TAKEN) for _ in range(2)]

    said = map_concurrently(lambda trial: [trial.call("slots").text for _ in range(3)], trials, 2)

    assert said == [["free", "taken", '{"ok": true}']] * 2


def test_a_recorded_error_is_replayed_as_one(open_trial):
    trial = open_trial(replay=[{"tool": "book", "error": "CRM timed out"}])

    assert trial.vapi(entry("book", call_id="c1")).results == [
        {"toolCallId": "c1", "name": "book", "error": "CRM timed out"}
    ]


@pytest.mark.parametrize(
    "variant",
    [
        {"toolCallList": [entry("book", {"zip": "1"}, "c1")]},
        {"toolCallList": [entry("book", '{"zip": "1"}', "c1")]},
        {"toolCallList": [{"id": "c1", "name": "book", "arguments": {"zip": "1"}}]},
        {"toolCallList": [{"id": "c1", "name": "book", "parameters": {"zip": "1"}}]},
        {"toolCalls": [entry("book", {"zip": "1"}, "c1")]},
        {"toolWithToolCallList": [{"name": "book", "toolCall": {"id": "c1", "parameters": {"zip": "1"}}}]},
        {
            "toolWithToolCallList": [
                {
                    "function": {"name": "book", "parameters": {"type": "object"}},
                    "toolCall": {"id": "c1", "function": {"name": "book", "parameters": {"zip": "1"}}},
                }
            ]
        },
    ],
)
def test_each_of_vapis_spellings_is_the_same_call(open_trial, variant):
    trial = open_trial(replay=[{"tool": "book", "args": {"zip": "1"}, "result": "booked"}])

    first, again = trial.vapi(**variant), trial.vapi(entry("book", {"zip": "1"}, "c1"))

    assert first.results == again.results == [{"toolCallId": "c1", "name": "book", "result": "booked"}]
    assert trial.sources == ["replay"]


def test_a_query_and_a_form_are_typed_by_the_schema(open_trial):
    types = {"zip": "string", "n": ["integer", "null"], "urgent": "boolean", "days": "array"}
    slots = {"kind": "read", "parameters": {"properties": {name: {"type": each} for name, each in types.items()}}}
    recording = {"tool": "slots", "args": {"zip": "85003", "n": 2, "urgent": True, "days": ["mon"]}, "result": "free"}
    trial = open_trial(team={"tools": TOOLS | {"slots": slots}}, replay=[recording] * 2)
    pairs, url = "zip=85003&n=2&urgent=True&days=mon", f"{trial.url}/tools/slots"

    send(trial.deps, f"{url}?{pairs}", method="GET")
    send(trial.deps, url, pairs, "PUT", {"Content-Type": "application/x-www-form-urlencoded"})

    assert trial.sources == ["replay", "replay"]


def test_one_write_delivered_many_times_at_once_is_sent_once(open_trial, with_sandbox, sandbox):
    trial = open_trial(team=with_sandbox)
    processes = [trial, trial.elsewhere(), trial.elsewhere()] * 3

    replies = map_concurrently(lambda each: each.vapi(entry("book", {"zip": "1"}, "c1")).text, processes, 9)

    assert [json.loads(each)["results"][0]["result"] for each in replies] == ['{"ok": true}'] * 9
    assert (len(sandbox.requests), len(trial.ledger)) == (1, 1)


def test_only_the_same_id_turn_tool_and_arguments_are_a_redelivery(open_trial):
    trial = open_trial()

    trial.vapi(entry("book", {"n": 1}, "c1"), entry("book", {"n": 1}, "c1"))
    trial.vapi(entry("book", {"n": 2}, "c1"), entry("cancel", {"n": 1}, "c1"), entry("book", {"n": 1}, "c2"))
    trial.vapi(entry("book", {"n": 1}, "c1"), artifact={"messages": [{"role": "user"}]})

    assert len(trial.ledger) == 5


def test_calls_with_no_id_are_never_merged_and_are_answered_in_order(open_trial):
    results = open_trial(replay=FREE_THEN_TAKEN).vapi(entry("slots"), entry("slots")).results

    assert results == [{"toolCallId": "", "name": "slots", "result": each} for each in ("free", "taken")]


def test_a_claim_whose_worker_died_is_recovered_by_the_redelivery(open_trial, table):
    trial = open_trial(replay=FREE_THEN_TAKEN)
    trial.call("cancel")
    table.faults = ["after"]

    lost = trial.vapi(entry("slots", call_id="c1"))
    results = trial.elsewhere().vapi(entry("slots", call_id="c1"), entry("slots", call_id="c2")).results

    assert lost.status == 503
    assert [each["result"] for each in results] == ["free", "taken"]


def test_a_write_whose_worker_died_is_unknown_and_not_sent_again(open_trial, with_sandbox, sandbox):
    arrived, release = Event(), Event()
    sandbox.behaviour = lambda seen: (arrived.set(), release.wait(5))
    trial = open_trial(team=with_sandbox)
    stuck = background(lambda: trial.vapi(entry("book", call_id="c1")))
    arrived.wait(5)
    later = trial.elsewhere()
    pass_time(later.deps, 30)

    [result] = later.vapi(entry("book", call_id="c1")).results
    [sealed] = later.seal()
    release.set()
    stuck.result()

    assert "do not try it again" in result["error"]
    assert (sealed.unknown, len(sandbox.requests)) == (True, 1)
    assert trial.ledger == [sealed]
