"""JSON as .NET and Python really write it."""

import json

import pytest

from tests.dispatch.rig import send
from tests.fakes.openai import call, scripted
from tests.fakes.server import Reply
from tests.support.teams import scripted_case


@pytest.mark.parametrize(
    ("body", "ok"),
    [
        ('\ufeff{"error": "no such customer"}', False),
        ('{"balance": NaN, "success": false}', False),
        ('\ufeff{"balance": NaN}', True),
    ],
)
def test_a_failure_is_seen_past_a_byte_order_mark_or_a_nan(open_trial, dispatcher, body, ok):
    dispatcher.behaviour = lambda seen: Reply(body=body.encode())
    trial = open_trial()

    trial.call("find")

    assert [entry.ok for entry in trial.ledger] == [ok]


def test_a_request_may_start_with_a_byte_order_mark(open_trial, deps, dispatcher):
    send(deps, f"{open_trial().url}/tools/find", '\ufeff{"zip": "85003"}')

    assert [seen.json for seen in dispatcher.requests] == [{"zip": "85003"}]


def test_the_result_file_stays_json_whatever_numbers_a_tool_returns(run_cases, openai, dispatcher):
    dispatcher.behaviour = lambda seen: Reply(body=b'{"far": 1e999, "mean": NaN}')
    openai.models["agent"] = scripted(call("find"), "Found.")

    ran = run_cases({"a": scripted_case({"executed": "find"})}, "--repeat", "1")

    written = json.loads(ran.json_file.read_text(encoding="utf-8"), parse_constant=pytest.fail)
    assert written["cases"][0]["trials"][0]["calls"][0]["result"] == {"far": None, "mean": None}
