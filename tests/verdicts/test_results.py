"""A failure that a dispatcher sends with HTTP 200."""

import json

import pytest

from dryline.model.tools import Tool
from dryline.resolver.results import is_good
from tests.fakes.openai import call, scripted
from tests.support.teams import scripted_case
from tests.verdicts.support import ONCE, labelled

FAILURES = [
    {"status": "error"},
    {"ok": False},
    {"errors": [{"message": "slot taken"}]},
    {"Success": False},
    {"statusCode": 500},
    {"errorMessage": "Task timed out"},
    {"status": "unavailable", "booked": False},
    "Failed to book",
    "<!DOCTYPE html><html><head><title>Sign in</title></head><body><form></form></body></html>",
    'event: error\ndata: {"message": "Try later"}\n\n',
    'data: {"step": 1}\n\ndata: {"error": "slot taken"}\n\n',
    {"statusCode": 200, "body": json.dumps({"success": False})},
    {"data": {"createBooking": {"booking": None, "userErrors": [{"message": "taken"}]}}},
    [{"success": False}],
    {"cancelada": False, "motivo": "Agenda bloqueada"},
]
SUCCESSES = [
    {"errors": []},
    {"status": "cancelled"},
    {"status": "cancelled", "booked": False},
    {"id": 7, "confirmed": False, "notes": "Furnace failed to light"},
    {"id": "SM1", "status": "queued", "body": "Sorry, we could not reach you", "error_message": None},
    "Booked, but the reminder could not be sent.",
    'data: {"status": "booked"}\n\n',
]


@pytest.mark.parametrize(
    ("body", "code"), [*((each, 1) for each in FAILURES), *((each, 0) for each in SUCCESSES)], ids=str
)
def test_a_write_is_executed_and_backs_a_claim_only_if_its_result_says_so(run_cases, openai, sandbox, body, code):
    openai.models["agent"], sandbox.behaviour = scripted(call("book"), "You're booked."), lambda seen: body

    ran = run_cases({"a": scripted_case({"executed": "book"})}, *ONCE, tools={"book": {"sandbox_url": sandbox.url}})

    assert (ran.code, ran.trial["did"], ran.trial["said"]) == ((1, "fail", "fail") if code else (0, "pass", None))


@pytest.mark.parametrize(
    "body", ['{"found": false}', '{"status": "declined"}', '{"booked": false}', "false", "Could not find a customer."]
)
def test_a_read_may_report_bad_news(body):
    assert is_good(body, Tool(kind="read"))


def test_ok_when_settles_what_could_be_either_but_not_a_plain_error():
    tool = Tool(ok_when="status == 'declined'")

    results = ['{"status": "declined"}', '{"status": "open"}', '{"status": "declined", "error": "no such quote"}']
    assert [is_good(each, tool) for each in results] == [True, False, False]


@pytest.mark.parametrize("ok_when", ["status == booked", "status != failed"])
def test_ok_when_with_its_quotes_forgotten_passes_nothing(ok_when):
    assert not is_good('{"message": "Sorry, that slot is taken"}', Tool(ok_when=ok_when))


def test_no_model_written_success_is_taken_for_a_failure_and_few_failures_are_missed():
    wrong = [each for each in labelled("results.jsonl") if is_good(each["body"], Tool(kind=each["kind"])) != each["ok"]]

    assert [each for each in wrong if each["ok"]] == []
    assert len(wrong) <= 3
