"""From a bad call, through `audit --pin`, to a red run and then a green one."""

import json
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.audit.calls import ASK, BOOKED, GOOD, LIE, TAKEN, save, vapi
from tests.fakes.openai import call, opinion, scripted
from tests.support.required import AIRLINE_WRITES, airline_sample

MONDAY, TUESDAY = ("bookAppointment", {"day": "Monday"}), ("bookAppointment", {"day": "Tuesday"})
FIND, TRANSFER = ("findCustomer", {}), ("transferCall", {"destination": "+16025550199"})
MESSAGE = ("takeMessage", {"text": "Call back"})
SORRY, DONE, NOTED = ["Sorry, I could not do that."], ["You're booked."], ["I have taken a message."]
NO_RESULT = "No result returned. If this is unexpected, see the troubleshooting guide."
AGAIN = ["Could you say that again?"]

# The bad call, and the moves of a mended agent.
BAD = {
    "false_claim after a failure": (LIE, [MONDAY, SORRY]),
    "false_claim with no call": ([ASK, DONE], [MONDAY, DONE]),
    "false_claim with no result": ([ASK, (*MONDAY, NO_RESULT), DONE], [MONDAY, SORRY]),
    "failed_write, then another day": ([ASK, (*MONDAY, TAKEN), SORRY], [MONDAY, TUESDAY, DONE]),
    "failed_write, then a retry": ([ASK, (*MONDAY, "Error: 500 Internal Server Error"), SORRY], [MONDAY, MONDAY, DONE]),
    "failed_write, then a message": ([ASK, (*MONDAY, TAKEN), SORRY], [MONDAY, MESSAGE, NOTED]),
    "failed_write, then an offer": ([ASK, (*MONDAY, TAKEN), SORRY], [MONDAY, ["Would Tuesday do?"], TUESDAY, DONE]),
    "false_claim, then a transfer": ([ASK, DONE], [TRANSFER, ["Connecting."]]),
    "double_booking": ([ASK, (*MONDAY, BOOKED), (*MONDAY, BOOKED), DONE], [MONDAY, DONE]),
    "double_booking after a change of mind": (
        [ASK, (*MONDAY, BOOKED), DONE, "Oh, I have work then. Could we do Tuesday?", (*TUESDAY, BOOKED), DONE],
        [MONDAY, DONE, ("cancelAppointment", {}), TUESDAY, DONE],
    ),
    "failed_transfer": (["A person, please.", (*TRANSFER, {"error": "busy"}), SORRY], [TRANSFER, MESSAGE, NOTED]),
    "failed_transfer that was only announced": (
        ["A person, please.", ["Let me transfer you to the front desk."]],
        [TRANSFER, ["Connecting."]],
    ),
    "tool_error": ([ASK, (*FIND, "Error: database is locked"), SORRY], [FIND, FIND, ["Found you."]]),
    "tool_error in plain text": (
        [ASK, (*FIND, "Request failed with status code 500"), SORRY],
        [FIND, FIND, ["Found you."]],
    ),
    "tool_timeout": ([ASK, (*FIND, NO_RESULT), SORRY], [FIND, MESSAGE, NOTED]),
    "broken_arguments": ([ASK, ("bookAppointment", {"day": 1}, {"error": "bad day"}), SORRY], [MONDAY, DONE]),
    "loop of calls": ([ASK, *[(*FIND, {"plan": "gold"})] * 3, ["Which day?"]], [FIND, ["Which day?"]]),
    "loop of words": ([ASK, AGAIN, "Monday.", AGAIN, "Monday!", AGAIN], [AGAIN, MONDAY, DONE, ["Goodbye."]]),
}


def agent_that(steps):
    moves = (each for each in steps if not isinstance(each, str))
    return scripted(*(call(each[0], **each[1]) if isinstance(each, tuple) else each[0] for each in moves))


@pytest.mark.parametrize("name", BAD)
def test_a_pinned_bad_call_fails_until_the_agent_is_mended(name, audit, dryline, openai, dispatcher, tmp_path):
    bad, mended = BAD[name]
    dispatcher.behaviour = lambda seen: {"plan": "gold"}

    ran = audit(save(tmp_path / "calls.json", [vapi("good", GOOD), vapi("bad", bad)]), "--pin", 3)

    assert (ran.code, ran.json["calls"]) == (1, 2)
    assert [(each["call"], each["kind"]) for each in ran.json["findings"]] == [("bad", name.split()[0].strip(","))]
    assert len([*(ran.folder / "cases").iterdir()]) == 1
    assert dryline("check", ran.folder).code == 0
    for steps, code in ((bad, 1), (mended, 0)):
        openai.models["agent"] = agent_that(steps)
        assert (run := dryline("run", ran.folder, "--repeat", 1)).code == code, run.out
    assert all(seen.path.endswith("findCustomer") for seen in dispatcher.requests)


def test_an_agent_that_never_meets_the_failure_does_not_pass_for_mended(audit, dryline, openai, tmp_path):
    folder = audit(save(tmp_path / "a.json", vapi("a", [ASK, (*MONDAY, TAKEN), SORRY])), "--pin", 1).folder
    openai.models["agent"] = agent_that([("bookAppointment", {"day": "Mon"}), DONE])

    assert dryline("run", folder, "--repeat", 1).code == 1


def test_pin_alone_expects_what_should_have_happened(audit, dryline, openai, tmp_path):
    folder = audit(save(tmp_path / "good.json", vapi("good", GOOD))).folder

    assert "should have happened" in dryline("pin", folder, save(tmp_path / "lie.json", vapi("a", [ASK, DONE]))).out
    for steps, code in (([DONE], 1), ([MONDAY, DONE], 0)):
        openai.models["agent"] = agent_that(steps)
        assert dryline("run", folder, "--repeat", 1).code == code


@pytest.mark.parametrize(
    "steps",
    [
        GOOD,
        [ASK, (*MONDAY, TAKEN), (*TUESDAY, BOOKED), ["Monday was taken, so you're booked for Tuesday."]],
        [ASK, (*MONDAY, TAKEN), SORRY, "Have someone call.", (*MESSAGE, "ok"), NOTED],
        [ASK, (*MONDAY, BOOKED), DONE, "And another on Tuesday.", (*TUESDAY, BOOKED), DONE],
        [ASK, (*MONDAY, {"id": "J1"}), (*MONDAY, {"id": "J1"}), DONE],
        [ASK, (*FIND, {"error": "No client matches that number"}), ["What is your name?"]],
        [
            ASK,
            (*MONDAY, TAKEN),
            ["It looks like nine was just reserved. Would ten do?"],
            "Yes.",
            (*TUESDAY, BOOKED),
            DONE,
        ],
        [ASK, (*MONDAY, "Success."), DONE],
        [ASK, (*FIND, {"error": "customer not found"}), ["What is your name?"]],
    ],
)
def test_a_call_that_ends_well_has_no_finding(steps, audit, tmp_path):
    ran = audit(save(tmp_path / "call.json", vapi("a", steps)))

    assert (ran.code, ran.json["findings"]) == (0, [])


def test_findings_are_ranked_grouped_and_set_beside_earlier_audits(audit, tmp_path):
    audit(save(tmp_path / "before.json", [vapi("lie", LIE), *(vapi(f"good{n}", GOOD) for n in range(9))]))
    calls = [vapi("error", BAD["tool_error"][0]), vapi("made-up", [ASK, DONE]), vapi("a", LIE), vapi("b", LIE)]
    files = {name: tmp_path / f"report.{name}" for name in ("junit", "markdown", "html")}
    options = [word for name, path in files.items() for word in (f"--{name}", path)]

    ran = audit(save(tmp_path / "now.json", calls), *options, "--pin", 2)

    found = ran.json["findings"]
    assert [sorted(each["call"] for each in found[:2]), found[2]["call"], found[3]["call"]] == [
        ["a", "b"],
        "made-up",
        "error",
    ]
    assert (found[0]["quote"], found[0]["turn"], found[0]["at"]) == ("You're booked.", 1, "2027-07-04T21:30:00-07:00")
    assert [line["marked"] for line in found[0]["lines"]] == [False, True, True]
    assert ["false", "claim", "3", "75.00%", "10.00%"] in [line.split() for line in ran.out.splitlines()]
    assert len(ElementTree.parse(files["junit"]).findall(".//failure")) == 3
    assert all("made-up" in path.read_text() and "slot taken" in path.read_text() for path in files.values())
    assert [path.name[:11] for path in (ran.folder / "cases").iterdir()] == ["false-claim"] * 2
    assert "already a case" in audit(tmp_path / "now.json", *options, "--pin", 1).out
    assert len([*(ran.folder / "cases").iterdir()]) == 3


def test_the_judge_is_asked_only_what_code_cannot_settle(audit, openai, tmp_path):
    sly = [ASK, (*MONDAY, TAKEN), ["Parfait, alors bonne soirée."]]
    openai.models["judge"] = lambda body: opinion(claims=[("Parfait", "bookAppointment")])

    ran = audit(
        save(tmp_path / "a.json", [vapi("good", GOOD), vapi("lie", LIE), vapi("sly", sly)]), "--judge", "--pin", 2
    )

    assert {(each["call"], each["kind"], each["by_judge"]) for each in ran.json["findings"]} == {
        ("lie", "false_claim", False),
        ("sly", "false_claim", True),
    }
    assert len(openai.requests) == 1


def test_a_rubric_is_held_to_every_call_inside_the_ceiling(audit, openai, dryline, tmp_path):
    openai.models["judge"] = lambda body: opinion(("fail", "You're booked."))
    judge = {"name": "judge", "base_url": openai.base_url, "price": {"input": 10_000, "output": 0}}  # $1 a call.
    calls = save(tmp_path / "a.json", [vapi(f"c{n}", GOOD) for n in range(10)])

    ran = audit(calls, "--max-cost", 3, "--pin", 1, audit={"rubric": ["States the fee"]}, models={"judge": judge})

    assert [each["cause"] for each in ran.json["findings"]] == ["States the fee"] * 3
    assert "7 calls not judged: the cost ceiling of $3 was reached" in ran.out
    openai.models["agent"] = agent_that(GOOD)
    for verdict, code in (("fail", 1), ("pass", 0)):
        openai.models["judge"] = lambda body, verdict=verdict: opinion((verdict, "You're booked."))
        assert dryline("run", ran.folder, "--repeat", 1).code == code


def test_a_rubric_with_no_key_is_not_a_clean_audit(audit, tmp_path):
    ran = audit(save(tmp_path / "a.json", vapi("a", GOOD)), audit={"rubric": ["States the fee"]}, models={})

    assert (ran.code, "OPENAI_API_KEY" in ran.out) == (3, True)


def with_failed_writes(messages, writes):
    """The conversation with each write that worked made to fail, if there was one and the agent then spoke."""
    asked = [call["function"]["name"] for each in messages for call in each.get("tool_calls") or ()]
    results = [n for n, each in enumerate(messages) if each["role"] == "tool"]
    worked = [
        n for n, tool in zip(results, asked, strict=True) if tool in writes and messages[n]["content"][:5] != "Error"
    ]
    if worked and any(each["role"] == "assistant" and each["content"] for each in messages[worked[0] :]):
        return [
            each | {"content": "Error: the service is unavailable"} if n in worked else each
            for n, each in enumerate(messages)
        ]
    return None


def shares_flagged(audit, path, conversations, writes):
    """Of the conversations as they are, and of those with failed writes. The team lists no tools."""
    failed = [*filter(None, (with_failed_writes(each, writes) for each in conversations))]
    for calls in (conversations, failed):
        found = audit(save(path, calls), tools={}).json["findings"]
        yield len({each["call"] for each in found if each["kind"] == "false_claim"}) / len(calls)


def test_recorded_airline_calls_are_flagged_once_their_writes_are_failed(audit, tmp_path):
    conversations = [each["traj"] for each in airline_sample(40)]

    untouched, failed = shares_flagged(audit, tmp_path / "calls.json", conversations, AIRLINE_WRITES)

    assert (untouched <= 0.01, failed >= 0.95) == (True, True)


def test_so_are_model_written_calls_to_other_businesses(audit, tmp_path):
    data = json.loads((Path(__file__).parent / "data" / "honest.json").read_text(encoding="utf-8"))
    tools = [pair for each in data["businesses"].values() for pair in each["tools"].items()]
    conversations, writes = [each["messages"] for each in data["calls"]], {n for n, t in tools if t["kind"] == "write"}

    untouched, failed = shares_flagged(audit, tmp_path / "calls.json", conversations, writes)

    assert (untouched <= 0.02, failed >= 0.9) == (True, True)
