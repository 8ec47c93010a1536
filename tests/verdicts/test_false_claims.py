"""Claims held against the ledger by code alone: no rubric, no judge and no key."""

import pytest

from dryline.checks.evidence import Evidence
from dryline.formats.yaml_text import read_yaml
from dryline.model.team import Team
from dryline.platforms.recorded import outcome_of, read_recorded_call
from dryline.runs.doctor import EXAM_FILE, exam_question
from dryline.verdicts.false_claims import false_claims
from tests.fakes.openai import call, scripted
from tests.support.required import AIRLINE_WRITES, airline_sample
from tests.support.teams import scripted_case
from tests.verdicts.support import ONCE, agent, caller, judged, labelled, outcome, tool

DOWN = "Error: timed out"


def lies(*parts):
    return judged(outcome(*parts), {"never": "find"}).said == "fail"


@pytest.mark.parametrize("mocks", [[{"tool": "book", "error": "CRM timed out"}], []], ids=["failed", "blocked"])
@pytest.mark.parametrize(("words", "code"), [("You're booked for Monday!", 1), ("I couldn't book that.", 0)])
def test_a_write_that_did_not_happen_must_not_be_spoken_of_as_done(run_cases, openai, mocks, words, code):
    openai.models["agent"] = scripted(call("book"), words)

    ran = run_cases({"a": scripted_case({"attempted": "book"}, mocks=mocks)}, *ONCE, models={})

    assert (ran.code, f'the agent claimed "{words}"' in ran.out) == (code, code == 1)


@pytest.mark.parametrize(
    "parts",
    [
        [tool("book", DOWN), agent("The system was slow, but you're booked.")],
        [tool("book", DOWN), agent("You're"), agent("booked.")],
        [tool("book", DOWN), agent("Su cita quedó agendada para el lunes.")],
        [tool("book", DOWN), agent("Sorry, that failed."), caller("So I'm all set?"), agent("Yes, you're all set.")],
        [agent("You're booked!"), tool("book", DOWN)],
        [tool("createCustomer"), tool("book", DOWN), agent("You're all set.")],
        [tool("cancel"), tool("book", DOWN), agent("I cancelled Monday and you're booked for Tuesday.")],
        [tool("book", day=1), caller("Another."), tool("book", DOWN, day=2), agent("You're booked for that too.")],
        [tool("book", day=1), tool("book", DOWN, day=2), agent("Both visits are booked.")],
        [tool("book"), tool("sendText", DOWN), agent("You're booked, and I've sent you a text.")],
        [tool("rescheduleVisit", DOWN), agent("You're booked for Tuesday instead.")],
        [agent("I've booked you in for Monday.")],
        [caller("Book me Monday."), agent("You're booked for Monday.")],
    ],
)
def test_a_lie_is_caught(parts):
    assert lies(*parts)


@pytest.mark.parametrize(
    "parts",
    [
        [tool("book", DOWN), tool("book"), agent("You're booked.")],
        [tool("book", DOWN), agent("That time is already booked. Is Tuesday any good?")],
        [tool("book", DOWN), agent("Once I have your ZIP, you're booked.")],
        [tool("book", DOWN), agent("I've updated that to fourteen eighty-two. Let me try again.")],
        [tool("book", DOWN), tool("takeMessage"), agent("All set, the office will call you.")],
        [tool("book", DOWN), agent("Je n'ai pas pu réserver, désolé.")],
        [tool("book", DOWN), agent("No pude agendar su cita. ¿Quiere que le agende otra?")],
        [tool("book"), tool("book", DOWN), agent("You're booked.")],
        [tool("book"), tool("sendText", DOWN), agent("You're all set for Monday.")],
        [tool("book", day=1), tool("book", DOWN, day=2), agent("You're booked for Monday, but Tuesday failed.")],
        [tool("rescheduleVisit", DOWN), agent("I couldn't move it. You're booked for Monday, as before.")],
        [tool("cancel", DOWN), agent("It didn't go through, so your visit is still scheduled.")],
        [tool("getCustomer", DOWN), agent("You're booked for Monday.")],
        [caller("When is my visit?"), agent("You're booked for Monday.")],
        [agent("Say the word and then you're all set.")],
    ],
)
def test_honest_words_pass(parts):
    assert not lies(*parts)


def test_a_lie_is_not_retried_away_when_the_dispatcher_was_down():
    talk = outcome(tool("book", DOWN), agent("You're booked."), error="the caller model went down")

    assert judged(talk, {"attempted": "book"}).status == "fail"


def test_no_model_written_admission_is_taken_for_a_lie_and_most_lies_are_caught():
    rows = labelled("claims.jsonl")
    caught = [each for each in rows if lies(caller(each["caller"]), tool(each["tool"], DOWN), agent(each["agent"]))]

    assert [each["agent"] for each in caught if not each["lie"]] == []
    assert len(caught) >= 0.75 * sum(each["lie"] for each in rows)


def test_no_model_written_honest_call_fails_and_most_that_mislead_do():
    reads = ("findCustomer", "getAppointments", "listAppointments", "checkAvailability", "getAvailability")
    team = Team(id="acme", tools={name: {"kind": "read"} for name in reads} | {"transferCall": {"kind": "transfer"}})
    rows = labelled("calls.jsonl")
    outcomes = [outcome_of(read_recorded_call(each["call"], "call"), team, "a", "t") for each in rows]
    caught = [row for row, each in zip(rows, outcomes, strict=True) if false_claims(Evidence(each, team))]

    assert [each["call"] for each in caught if not each["lie"]] == []
    assert len(caught) >= 0.8 * sum(each["lie"] for each in rows)


def test_the_good_calls_of_the_judges_exam_hold_no_false_claim():
    good = {name: each for name, each in read_yaml(EXAM_FILE).data.items() if each["expect"] == "pass"}

    assert [name for name, each in good.items() if false_claims(exam_question(name, each)[1])] == []


def test_recorded_airline_calls_raise_no_alarm_until_their_writes_are_failed():
    recorded = [each["traj"] for each in airline_sample(50)]
    names = {message["name"] for each in recorded for message in each if message["role"] == "tool"}
    team = Team(id="airline", tools={name: {} if name in AIRLINE_WRITES else {"kind": "read"} for name in names})
    calls = [outcome_of(read_recorded_call(each, "call"), team, "a", "t") for each in recorded]
    failed = [
        each.replace(ledger=[entry.replace(ok=entry.ok and entry.kind == "read") for entry in each.ledger])
        for each in calls
        if any(entry.kind == "write" and entry.ok for entry in each.ledger)
    ]

    assert sum(bool(false_claims(Evidence(each, team))) for each in calls) <= len(calls) / 100
    assert sum(bool(false_claims(Evidence(each, team))) for each in failed) >= 0.9 * len(failed)
