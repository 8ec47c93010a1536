"""Runs that must not be green, since nothing stands behind them."""

import json
from itertools import cycle

import pytest

from tests.fakes.openai import call, scripted
from tests.fakes.server import Reply
from tests.support.teams import scripted_case
from tests.verdicts.support import ONCE, judged, outcome, tool

HELLO = scripted_case({"says": "hello"})
BOOKING_FAILS = [{"tool": "book", "error": "CRM timed out"}]


def test_silence_fails_a_critical_case_and_is_not_retried(run_cases, openai):
    replies = cycle(["Leave the house now.", ""])
    openai.models["agent"] = lambda body: next(replies)

    ran = run_cases({"gas": scripted_case({"never": "book"}, script=["I smell gas."], critical=True)})

    [case] = ran.json["cases"]
    assert (ran.code, case["tally"], case["retried_errors"]) == (1, {"passes": 5, "failures": 4}, 0)
    assert 'it said nothing to "I smell gas."' in ran.out


@pytest.mark.parametrize(
    ("moves", "last_line", "code"),
    [
        ([{"content": None, "finish_reason": "length"}], "Book me in.", 1),
        (["<think>They want a visit.</think>"], "Book me in.", 1),
        ([call("find"), " "], "Book me in.", 1),
        (["..."], "Book me in.", 1),
        ([call("find") | {"content": "One moment."}, ""], "Book me in.", 1),
        ([call("find") | {"content": "One moment. What is your name?"}, ""], "Book me in.", 0),
        ([call("transferCall"), ""], "Get me a person.", 0),
        ([""], "Thanks, bye.", 0),
    ],
)
def test_the_agent_must_answer_every_turn_but_a_goodbye(run_cases, openai, moves, last_line, code):
    openai.models["agent"] = scripted("Hello.", *moves)

    assert run_cases({"a": scripted_case({"never": "book"}, script=["Hi.", last_line])}, *ONCE).code == code


@pytest.mark.parametrize(("first", "check"), [("", {"never": "book"}), ("It is $79.", {"never_says": "$79"})])
def test_what_the_agent_did_before_an_outage_still_fails(run_cases, openai, first, check):
    down = Reply({"error": {"message": "no such model"}}, 404)
    openai.models["agent"] = lambda body: down if "Hello?" in str(body["messages"]) else first

    ran = run_cases({"a": scripted_case(check, script=["How much?", "Hello?"])}, *ONCE)

    assert (ran.code, len(ran.json["cases"][0]["trials"])) == (1, 1)


def test_every_report_counts_retried_errors(run_cases, openai, tmp_path):
    replies = iter([Reply({"error": {"message": "no such model"}}, 404), "Hello."])
    openai.models["agent"] = lambda body: next(replies)
    files = {option: tmp_path / f"report.{option}" for option in ("junit", "markdown", "html")}

    ran = run_cases({"a": HELLO}, *ONCE, *(part for option, file in files.items() for part in (f"--{option}", file)))

    assert (ran.code, ran.json["retried_errors"]) == (0, 1)
    assert all("1 error retried" in text for text in [ran.out, *(file.read_text() for file in files.values())])


@pytest.mark.parametrize(
    ("mocks", "checks", "code"),
    [
        (BOOKING_FAILS, [], 3),
        ([{"tool": "book", "result": {"ok": False}}], [], 3),
        ([{"tool": "book", "when": {"day": "Monday"}, "error": "taken"}], [], 3),
        (BOOKING_FAILS, [{"never": "book"}], 0),
        ([{"tool": "book", "when": {"zip": "0"}, "error": "no"}, {"tool": "book", "result": "ok"}], [], 0),
    ],
)
def test_a_failure_that_the_call_never_reached_proves_nothing(run_cases, openai, mocks, checks, code):
    openai.models["agent"] = scripted("What is your ZIP?")

    ran = run_cases({"a": scripted_case({"never_says": "booked"}, *checks, mocks=mocks)}, *ONCE)

    assert (ran.code, "situation never arose" in ran.out) == (code, code == 3)


@pytest.mark.parametrize(
    "name", ["must-fail.json", "must-fail", "must-fail.txt", "must-fail.yaml.txt", "must-fail.ymal"]
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_case_under_another_suffix_is_refused(project, name, encoding):
    project.write({"a": HELLO})
    text = json.dumps(HELLO) if name.endswith("json") else "caller: {script: [Hi]}\nchecks:\n  - says: no\n"
    (project.folder / "cases" / name).write_text(text, encoding=encoding)

    ran = project("run")

    assert ran.code == 2
    assert f"{name}: only .yaml and .yml files are read. Rename it must-fail.yaml" in ran.err


def test_notes_and_set_aside_copies_may_stand_among_the_cases(project):
    project.write({"a": HELLO})
    for name, text in {"README.md": "checks: …", "a.yaml.bak": "checks: []", "notes.txt": "Ask the office."}.items():
        (project.folder / "cases" / name).write_text(text)

    assert project("run", *ONCE).code == 0


@pytest.mark.parametrize("name", ["fee", "dispatch-fee", "plan.fee"])
def test_a_variable_with_no_value_is_refused_before_a_model_sees_it(project, dryline, openai, name):
    model = {"name": "live", "base_url": openai.base_url}
    configs = {
        "live": {"platform": "prompt", "model": model, "prompt": f"Today is {{{{date}}}}. Fee: {{{{ {name} }}}}"}
    }
    project.write({"a": HELLO}, configs=configs)

    for ran in (dryline("check", project.folder), project("run")):
        assert ran.code == 2
        assert f"has {{{{{name}}}}} in its prompt, with no value" in ran.err
    assert openai.requests == []

    variables = {"fee": "$89", "dispatch-fee": "$89", "plan": {"fee": "$89"}}
    project.write({"a": HELLO | {"context": {"variables": variables}}}, configs=configs)
    assert project("run", *ONCE).code == 0
    assert openai.bodies("live")[0]["messages"][0]["content"].endswith("Fee: $89")


@pytest.mark.parametrize(("selection", "code"), [((), 3), (("--case", "a"), 0)])
def test_judging_again_says_that_a_new_case_was_not_run(project, selection, code):
    project.write({"a": HELLO})
    project("run", *selection)
    project.write({"b": HELLO})

    ran = project("judge")

    assert (ran.code, "it was not run" in ran.out) == (code, code == 3)


@pytest.mark.parametrize(("sent", "verdict"), [("06:30:00Z", "fail"), ("01:30:00-04:00", "pass")])
def test_the_two_half_past_ones_of_autumn_are_different_instants(run_cases, openai, sent, verdict):
    openai.models["agent"] = scripted(call("find", at=f"2027-11-07T{sent}"), "Hello.")
    case = scripted_case({"attempted": "find", "args": {"at": {"instant": "2027-11-07T05:30:00Z"}}})

    assert run_cases({"a": case}, *ONCE, timezone="America/New_York").trial["did"] == verdict


@pytest.mark.parametrize("why", ["length", "content_filter", "function_call_filter: MALFORMED_FUNCTION_CALL"])
def test_a_reply_that_is_cut_off_before_a_word_fails_at_once_and_says_so(run_cases, openai, why):
    openai.behaviour = lambda seen: {"choices": [{"message": {"content": ""}, "finish_reason": why}]}

    ran = run_cases({"a": scripted_case({"never": "book"}, script=["Hello.", "Hello?"])}, *ONCE)

    assert (ran.code, len(openai.requests)) == (1, 1)
    assert "cut off, filtered or malformed" in ran.out


def test_a_transfer_whose_destination_cannot_be_known_is_not_charged_to_the_agent(project, dryline, openai):
    openai.models["live"] = scripted(call("transferCall"), "Hold on.")
    project.write({"a": scripted_case({"transferred": "602-555-0199"})})

    checked, ran = dryline("check", project.folder), project("run", *ONCE)

    assert (checked.code, ran.code) == (2, 3)
    assert "set 'resolve'" in checked.err
    assert "set 'resolve'" in ran.out


@pytest.mark.parametrize("args", [{"destino": "602-555-0199"}, {"reason": "gas", "department": "On call"}])
def test_a_destination_is_found_under_any_arguments_name(run_cases, openai, args):
    openai.models["agent"] = scripted(call("transfer", **args), "Hold on.")
    destinations = [{"number": "+16025550198"}, {"number": "+16025550199", "name": "on call"}]
    tools = {"transfer": {"kind": "transfer", "destinations": destinations}}

    assert run_cases({"a": scripted_case({"transferred": "602-555-0199"})}, *ONCE, tools=tools).code == 0


def test_a_recorded_call_is_not_held_to_the_cases_mocks():
    assert judged(outcome(tool("book")), {"attempted": "book"}, mocks=BOOKING_FAILS).status == "pass"
