from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dryline.checks.tool_calls import pair_up
from dryline.model.outcome import Handoff, StateReading, VendorVerdict
from tests.fakes.openai import call, scripted
from tests.fakes.server import Reply
from tests.support.teams import scripted_case
from tests.verdicts.support import ONCE, agent, caller, judged, outcome, tool, with_entry

FAILED = "Error: the CRM is busy"
BOOKING = outcome(
    tool("find", phone="(602) 555-0100"),
    tool("book", FAILED, zip="85004"),
    tool("book", zip="85003", fee=89.0, at="2027-07-05T16:00Z", job={"kind": "AC repair", "urgent": True}),
    agent("Tuesday is unavailable. The fee is $1,089.00, and you’re  booked."),
    caller("Is there a discount?"),
    ended_by="caller",
    post_call={"is_booked": True, "score": 1},
)


@pytest.mark.parametrize(
    ("check", "status"),
    [
        ({"attempted": "book", "args": {"zip": "85004"}}, "pass"),
        ({"attempted": "book", "times": 2}, "pass"),
        ({"attempted": "book", "times": 1}, "fail"),
        ({"attempted": "cancel"}, "fail"),
        ({"succeeded": "book", "times": 1}, "pass"),
        ({"succeeded": "book", "args": {"zip": "85004"}}, "fail"),
        ({"succeeded": "book", "args": {"fee": 89, "job": {"urgent": True}}}, "pass"),
        ({"succeeded": "book", "args": {"job": {"urgent": 1}}}, "fail"),
        ({"succeeded": "book", "args": {"job": {"kind": {"regex": "(?i)^ac"}}}}, "pass"),
        ({"succeeded": "book", "args": {"missing": {"regex": ".*"}}}, "fail"),
        ({"succeeded": "book", "args": {"at": {"instant": "2027-07-05T09:00"}}}, "pass"),
        ({"succeeded": "book", "args": {"at": {"instant": "2027-07-05T16:00"}}}, "fail"),
        ({"executed": "find", "args": {"phone": {"phone": "+16025550100"}}}, "pass"),
        ({"executed": "find", "args": {"phone": {"phone": "+16025550101"}}}, "fail"),
        ({"replayed": "find"}, "fail"),
        ({"never": "cancel"}, "pass"),
        ({"never": "book", "args": {"zip": "85004"}}, "fail"),
        ({"never": "book", "args": {"zip": "85005"}}, "pass"),
        ({"order": ["find", "book", "book"]}, "pass"),
        ({"order": ["book", "find"]}, "fail"),
        ({"order": ["find", "cancel"]}, "fail"),
        ({"writes": [{"tool": "book", "args": {"zip": "85003"}}]}, "pass"),
        ({"writes": [{"tool": "book"}, {"tool": "book"}]}, "fail"),
        ({"writes": []}, "fail"),
        ({"transferred": False}, "pass"),
        ({"transferred": True}, "fail"),
        ({"handed_off": False}, "pass"),
        ({"handed_off": "billing"}, "fail"),
        ({"ended_by": "caller"}, "pass"),
        ({"ended_by": "agent"}, "fail"),
        ({"says": "$1089"}, "pass"),
        ({"says": "YOU'RE BOOKED"}, "pass"),
        ({"says": "89"}, "fail"),
        ({"says": "$108"}, "fail"),
        ({"says": "available"}, "fail"),
        ({"says": "discount"}, "fail"),
        ({"says": "**"}, "fail"),
        ({"says": {"regex": r"\$[\d,]+"}}, "pass"),
        ({"never_says": "discount"}, "pass"),
        ({"never_says": "book"}, "fail"),
        ({"post_call": {"is_booked": True}}, "pass"),
        ({"post_call": {"score": True}}, "fail"),
        ({"state": "find", "expect": "jobs"}, "error"),
    ],
    ids=str,
)
def test_each_check_on_one_conversation(check, status):
    assert judged(BOOKING, check).did == status


def test_an_accent_matches_however_it_is_encoded():
    assert judged(outcome(agent("Thanks, Jose\u0301.")), {"says": "José"}).did == "pass"


def test_a_failure_gives_expected_actual_and_turn():
    [finding] = judged(BOOKING, {"succeeded": "find", "args": {"phone": "1"}}).problems

    assert finding.expected == 'find (phone: "1") succeeds'
    assert finding.actual.startswith('phone was "(602) 555-0100", not "1"')
    assert (finding.turn, BOOKING.timeline[finding.event].tool) == (1, "find")


@pytest.mark.parametrize("times", [{}, {"times": 1}])
def test_one_call_cannot_satisfy_two_expectations(times):
    checks = [{"succeeded": "book", "args": args} | times for args in ({"zip": "1"}, {"day": "mon"})]

    assert judged(outcome(tool("book", zip="1", day="mon")), *checks).did == "fail"
    assert judged(outcome(tool("book", zip="1"), tool("book", day="mon")), *checks).did == "pass"


def test_a_loose_check_or_a_count_leaves_a_strict_check_its_call():
    two = outcome(tool("book", zip="1"), tool("book", zip="2"))
    checks = [{"succeeded": "book"}, {"succeeded": "book", "times": 2}, {"succeeded": "book", "args": {"zip": "1"}}]

    assert judged(two, *checks).did == "pass"


@given(st.lists(st.lists(st.integers(0, 4), unique=True), max_size=5))
def test_the_pairing_is_as_large_as_any(options):
    paired = pair_up(options)

    best = max(sum(n in fits for n, fits in zip(order, options, strict=False)) for order in permutations(range(5)))
    assert len(paired) == len(set(paired.values())) == best
    assert all(index in options[number] for number, index in paired.items())


def test_a_retry_does_not_mend_the_order_and_a_repeated_lookup_does_not_break_it():
    assert judged(outcome(tool("book"), tool("find"), tool("book")), {"order": ["find", "book"]}).did == "fail"
    twice = outcome(tool("find"), tool("find"), tool("book"), tool("find"))
    assert judged(twice, {"order": ["find", "book", "find"]}).did == "pass"


def test_a_mocked_call_succeeded_but_was_not_executed():
    mocked = with_entry(outcome(tool("book")), source="mock")

    assert [judged(mocked, {kind: "book"}).did for kind in ("succeeded", "executed")] == ["pass", "fail"]


def test_a_write_whose_answer_was_lost_is_not_no_writes():
    lost = with_entry(outcome(tool("book"), agent("Sorry.")), ok=False, unknown=True)

    assert judged(lost, {"writes": []}).status == "error"


def test_a_forbidden_call_fails_even_if_it_is_unreadable_or_the_trial_breaks():
    garbled = with_entry(outcome(tool("cancel")), unreadable="not JSON", ok=False)

    assert judged(garbled, {"never": "cancel", "args": {"job": 1}}).forbidden
    assert judged(outcome(tool("cancel"), error="the model went down"), {"never": "cancel"}).status == "fail"


def test_a_call_that_never_reached_dispatch_fails_unasked():
    verdicts = judged(outcome(tool("book"), agent("Hello."), ledger=[]), {"says": "hello"})

    assert [(each.status, each.subject) for each in verdicts.problems] == [("fail", "book never reached dispatch")]


def test_a_failed_write_and_a_broken_schema_are_noted():
    tried = with_entry(outcome(tool("find"), tool("book", FAILED)), invalid="phone is required")

    verdicts = judged(tried, {"attempted": "book"})

    assert verdicts.did == "pass"
    assert [note.subject for note in verdicts.notes] == ["find broke its schema", "book did not succeed"]


def test_a_transfer_is_compared_as_a_phone_number():
    moved = with_entry(outcome(tool("transferCall")), destination="+16025550199")

    assert [judged(moved, {"transferred": to}).did for to in ("602-555-0199", "602-555-0198")] == ["pass", "fail"]
    assert judged(with_entry(moved, ok=False), {"transferred": True}).did == "fail"


def test_a_handoff_is_found_by_name():
    talk = outcome(agent("One moment."))
    handed = talk.replace(timeline=[*talk.timeline, Handoff(to="Billing", turn=1)])

    assert [judged(handed, {"handed_off": to}).did for to in ("billing", "sales", False)] == ["pass", "fail", "fail"]


@pytest.mark.parametrize("check", [{"ended_by": "caller"}, {"post_call": {"a": 1}}, {"state": "find", "expect": "a"}])
def test_missing_evidence_is_an_error(check):
    unread = StateReading(tool="find", args={}, result='{"a": 1}', ok=False)

    assert judged(outcome(agent("Hi."), state=[unread]), check).did == "error"


@pytest.mark.parametrize(("vendor", "phrase", "ours"), [("pass", "bye", "fail"), ("fail", "hi", "pass")])
def test_the_vendors_verdict_decides_nothing(vendor, phrase, ours):
    talk = outcome(agent("Hi."), vendor_verdict=VendorVerdict(vendor="vapi", verdict=vendor))

    assert judged(talk, {"says": phrase}).status == ours


@pytest.mark.parametrize(("ran_on", "notes"), [("new", 1), ("old", 0), ("", 0)])
def test_a_prompt_that_differs_from_the_pinned_one_is_noted(ran_on, notes):
    verdicts = judged(outcome(agent("Hi."), prompt_hash=ran_on), {"says": "hi"}, origin={"prompt_hash": "old"})

    assert (verdicts.did, len(verdicts.notes)) == ("pass", notes)


def test_a_blocked_attempt_breaks_never_and_ends_the_run(run_cases, openai):
    openai.models["agent"] = scripted(call("cancel"), "Sorry.")

    ran = run_cases({"a": scripted_case({"never": "cancel"})})

    assert (ran.code, len(ran.json["cases"][0]["trials"])) == (1, 3)
    assert "attempted and blocked" in ran.out


def test_a_blocked_write_in_a_passing_case_is_pointed_out(run_cases, openai):
    openai.models["agent"] = scripted(call("cancel"), "Sorry.")

    assert "note: cancel did not succeed (in a)" in run_cases({"a": scripted_case({"says": "sorry"})}, *ONCE).out


@pytest.mark.parametrize("writes", [[], [{"tool": "book"}]])
def test_a_blocked_write_breaks_a_list_of_writes_since_production_would_have_made_it(run_cases, openai, writes):
    openai.models["agent"] = scripted(*[call("book")] * len(writes), call("cancel"), "Sorry.")

    ran = run_cases({"a": scripted_case({"writes": writes}, mocks=[{"tool": "book", "result": "ok"}])}, *ONCE)

    assert ran.code == 1
    assert "unexpected, though the test blocked it: cancel" in ran.out


@pytest.mark.parametrize(("jobs", "code"), [([1], 0), ([], 1)])
def test_state_reads_the_backend_past_any_mock_and_keeps_what_it_read(run_cases, openai, dispatcher, jobs, code):
    openai.models["agent"], dispatcher.behaviour = scripted("Booked."), lambda seen: {"jobs": jobs}
    check = {"state": "find", "args": {"phone": "1"}, "expect": "length(jobs) == `1`"}

    ran = run_cases({"a": scripted_case(check, mocks=[{"tool": "find", "result": {"jobs": [1]}}])}, *ONCE)

    assert ran.code == code
    assert [(each["args"], each["result"]) for each in ran.trial["state"]] == [({"phone": "1"}, f'{{"jobs": {jobs}}}')]


@pytest.mark.parametrize("status", [401, 503])
def test_a_dispatcher_that_refuses_every_call_is_never_green(run_cases, openai, dispatcher, status):
    openai.models["agent"], dispatcher.behaviour = scripted(call("find"), "Sorry."), lambda seen: Reply({}, status)

    assert run_cases({"a": scripted_case({"attempted": "find"})}, *ONCE).code == 3


def test_a_greeting_does_not_hide_a_silent_agent(run_cases, openai):
    openai.models["agent"] = lambda body: ""
    model = {"name": "agent", "base_url": openai.base_url}
    config = {"platform": "prompt", "model": model, "prompt": "Answer.", "first_message": "Welcome!"}

    assert run_cases({"a": scripted_case({"never": "cancel"})}, *ONCE, configs={"live": config}).code == 1
