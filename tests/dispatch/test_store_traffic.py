"""What a call asks of the store, and what happens when the store fails or a process is behind."""

from threading import Event

import pytest

from dryline.model import limits
from dryline.threads import background
from tests.dispatch.rig import CUSTOMER, TEST_PHONE, entry, hook, pass_time, phone_call, send, team_of, tool_calls


@pytest.mark.parametrize(
    ("tool", "source", "requests"),
    [
        ("book", "mock", 1),
        ("cancel", "blocked", 1),
        ("transferCall", "simulated", 1),
        ("slots", "replay", 1),
        ("find", "live", 2),
    ],
)
def test_store_requests_of_a_warm_call(open_trial, deps, table, tool, source, requests):
    trial = open_trial(mocks=[{"tool": "book", "result": "ok", "times": 2}], replay=[{"tool": "slots", "result": 1}])
    trial.call("book")
    table.requests = 0

    trial.vapi(entry(tool, call_id="c1"))

    assert (table.requests, deps.records.blobs.requests) == (requests, 0)
    assert trial.sources[-1] == source


@pytest.mark.parametrize(("caller", "requests"), [(CUSTOMER, 0), (TEST_PHONE, 1)])
def test_store_requests_of_a_warm_call_on_a_hook(deps, table, dispatcher, caller, requests):
    deps.teams.save(team_of(dispatcher))
    hook(deps, "vapi", tool_calls(entry("book"), **phone_call(caller)))
    table.requests = deps.records.blobs.requests = 0

    assert hook(deps, "vapi", tool_calls(entry("book"), **phone_call(caller))).status == 200
    assert (table.requests, deps.records.blobs.requests) == (requests, 0)


@pytest.mark.parametrize(("missed", "requests"), [(1, 2), (20, 4)])
def test_a_process_that_is_behind_catches_up_in_a_few_requests(open_trial, table, missed, requests):
    trial = open_trial(replay=[{"tool": "slots", "result": number} for number in range(30)])
    trial.call("cancel")
    trial.elsewhere().vapi(*[entry("slots")] * missed)
    table.requests = 0

    assert trial.call("slots").json == missed
    assert table.requests == requests


def test_a_process_that_missed_the_seal_forwards_nothing(open_trial, with_sandbox, sandbox):
    trial = open_trial(team=with_sandbox)
    trial.call("transferCall")
    sealed = trial.elsewhere().seal()

    assert trial.call("book").status == 410
    assert (sandbox.requests, trial.ledger) == ([], sealed)


def test_a_process_that_is_behind_seals_the_whole_ledger(open_trial):
    trial = open_trial()
    trial.elsewhere().vapi(entry("book"), entry("find"), entry("cancel"))

    assert [(each.tool, each.ok) for each in trial.seal()] == [("book", False), ("find", True), ("cancel", False)]


def test_sealing_waits_for_a_call_under_way_elsewhere(open_trial, dispatcher):
    arrived, release = Event(), Event()
    dispatcher.behaviour = lambda seen: (arrived.set(), release.wait(5), "found")[-1]
    trial = open_trial()
    background(lambda: trial.elsewhere().call("find"))
    arrived.wait(5)
    sealing = background(trial.seal)

    with pytest.raises(TimeoutError):
        sealing.result(0.05)
    release.set()

    assert [each.result for each in sealing.result()] == ["found"]


def test_a_write_on_an_unknown_or_expired_url_is_refused(open_trial, deps, with_sandbox, dispatcher, sandbox):
    trial = open_trial(team=with_sandbox)
    pass_time(deps, limits.TRIAL_SECONDS + 1)

    statuses = [send(deps, f"{url}/tools/book", {}).status for url in (trial.url, f"/t/{'a' * 32}", f"/t/{trial.id}")]

    assert (statuses, dispatcher.requests, sandbox.requests) == ([410, 404, 404], [], [])


def test_a_call_that_cannot_be_recorded_is_not_forwarded(open_trial, table, with_sandbox, sandbox):
    trial = open_trial(team=with_sandbox)
    table.down = True

    assert (trial.call("book").status, sandbox.requests) == (503, [])


@pytest.mark.parametrize(
    ("faults", "kept"), [(["before"], True), (["after"], True), (["before", "before"], False)], ids=str
)
def test_after_a_forward_the_ledger_has_the_answer_or_its_loss(open_trial, table, with_sandbox, sandbox, faults, kept):
    sandbox.behaviour = lambda seen: table.faults.extend(faults) or "booked"
    trial = open_trial(team=with_sandbox)

    [result] = trial.vapi(entry("book", call_id="c1")).results

    [recorded] = trial.ledger
    assert (recorded.ok, recorded.unknown, len(sandbox.requests)) == (kept, not kept, 1)
    assert (result["result"], recorded.result == "booked") == ("booked", kept)


def test_a_batch_cut_short_by_the_store_is_finished_by_its_redelivery(open_trial, table, with_sandbox, sandbox):
    trial = open_trial(team=with_sandbox)
    batch = [entry("book", call_id="c1"), entry("cancel", call_id="c2")]
    table.faults = [None, "before"]

    cut_short, again = trial.vapi(*batch), trial.vapi(*batch)

    assert (cut_short.status, ["result" in each for each in again.results]) == (503, [True, True])
    assert [seen.path for seen in sandbox.requests] == ["/tools/book", "/tools/cancel"]


def test_a_result_too_large_for_an_item_is_kept_whole(open_trial, dispatcher):
    dispatcher.behaviour = lambda seen: "é" * 500_000
    trial = open_trial()

    assert trial.call("find").text == trial.ledger[0].result == "é" * 500_000
