"""Who answers a call: the table, mocks, defaults and the preset."""

import time

import pytest

from dryline.errors import BadInput
from dryline.formats.folder import read_folder
from tests.dispatch.rig import TOOLS, Client, entry
from tests.fakes.server import Reply
from tests.support.teams import write_team

DEFAULTS = [{"tool": name, "result": "by default"} for name in TOOLS]
NEEDS_ZIP = {"type": "object", "required": ["zip"], "properties": {"zip": {"type": "string"}}}


@pytest.mark.parametrize(
    ("tool", "has_sandbox", "chat", "voice", "with_no_default"),
    [
        ("find", False, "live", "live", "live"),
        ("find", True, "live", "live", "live"),
        ("slots", False, "live", "default", "live"),
        ("book", True, "live", "default", "live"),
        ("book", False, "default", "default", "blocked"),
        ("transferCall", True, "simulated", "default", "simulated"),
    ],
)
def test_the_table(open_trial, with_sandbox, dispatcher, sandbox, tool, has_sandbox, chat, voice, with_no_default):
    team = with_sandbox if has_sandbox else {}
    trials = [
        open_trial(mode, team | {"default_mocks": mocks}) for mocks in (DEFAULTS, []) for mode in ("chat", "voice")
    ]

    statuses = {trial.call(tool).status for trial in trials}

    expected = [chat, voice, with_no_default, with_no_default]
    asked, left_alone = (sandbox, dispatcher) if has_sandbox else (dispatcher, sandbox)
    assert [source for trial in trials for source in trial.sources] == expected
    assert (statuses, len(asked.requests), left_alone.requests) == ({200}, expected.count("live"), [])


def test_each_tier_gives_way_to_the_next_as_it_is_used_up(open_trial):
    def once(result):
        return [{"tool": "book", "result": result, "times": 1}]

    team = {"default_mocks": once("team"), "global_mocks": once("global")}
    trial = open_trial(team=team, replay=[{"tool": "book", "result": "recorded"}], mocks=once("case"))

    *canned, last = [trial.call("book") for _ in range(5)]

    assert [each.text for each in canned] == ["recorded", "case", "team", "global"]
    assert "book was not carried out" in last.json["error"]
    assert trial.sources == ["replay", "mock", "default", "default", "blocked"]


def test_a_case_can_mock_an_always_live_read(open_trial, dispatcher):
    assert open_trial("voice", mocks=[{"tool": "find", "result": {"name": "Dana"}}]).call("find").json["name"] == "Dana"
    assert dispatcher.requests == []


def test_an_unlisted_tool_is_a_write(open_trial, dispatcher):
    trial = open_trial()

    trial.call("getWeather")

    assert [(each.kind, each.source, each.ok) for each in trial.ledger] == [("write", "blocked", False)]
    assert dispatcher.requests == []


@pytest.mark.parametrize(
    ("when", "hit", "miss"),
    [
        ({"zip": "85003"}, {"zip": "85003", "day": "mon"}, {"zip": "85004"}),
        ({"job": {"fee": 89}}, {"job": {"fee": 89.0, "kind": "AC"}}, {"job": "89"}),
        ({"urgent": True}, {"urgent": True}, {"urgent": 1}),
        ({"note": None}, {"note": None}, {}),
        ({"items": [{"sku": "a"}]}, {"items": [{"sku": "a", "n": 2}]}, {"items": [{"sku": "a"}, {"sku": "b"}]}),
        ({"note": {"regex": "(?i)gas"}}, {"note": "Gas leak"}, {"note": "No heat"}),
        ({"to": {"phone": "(602) 555-0100"}}, {"to": "+16025550100"}, {"to": "+16025550101"}),
        ({"at": {"instant": "2027-07-04T09:00"}}, {"at": "2027-07-04T16:00Z"}, {"at": "2027-07-04T09:00Z"}),
        ({"who": {"phone": "1"}}, {"who": {"phone": "1", "name": "Dana"}}, {"who": {"phone": "2"}}),
    ],
)
def test_when_is_a_subset_of_the_arguments(open_trial, when, hit, miss):
    trial = open_trial(mocks=[{"tool": "book", "when": when, "result": "booked"}])

    trial.call("book", **hit)
    trial.call("book", **miss)

    assert trial.sources == ["mock", "blocked"]


def test_the_first_matching_mock_wins_however_narrow_a_later_one_is(open_trial):
    whens = [{"zip": "1"}, {}, {"zip": "2"}]
    trial = open_trial(mocks=[{"tool": "slots", "when": when, "result": f"mock {n}"} for n, when in enumerate(whens)])

    assert [trial.call("slots", zip=code).text for code in "12"] == ["mock 0", "mock 1"]


def test_a_mock_fails_a_number_of_times_and_another_applies_only_after_a_success(open_trial):
    trial = open_trial(
        mocks=[
            {"tool": "book", "error": "CRM timed out", "times": 2},
            {"tool": "book", "result": "booked"},
            {"tool": "find", "after": "book", "result": "one job"},
            {"tool": "find", "result": "no jobs"},
        ]
    )

    said = [trial.elsewhere().call(tool).text for tool in ("book", "book", "find", "book", "find")]

    assert said == [*['{"error":"CRM timed out"}'] * 2, "no jobs", "booked", "one job"]


def test_after_counts_a_live_success_seen_by_another_process(open_trial, with_sandbox):
    trial = open_trial(team=with_sandbox, mocks=[{"tool": "find", "after": "book", "result": "one job"}])

    trial.elsewhere().call("book")

    assert trial.call("find").text == "one job"


def test_a_delayed_mock_is_late_and_says_so(open_trial):
    trial = open_trial(mocks=[{"tool": "slots", "result": "none", "delay_ms": 60}])
    started = time.perf_counter()

    trial.call("slots")

    assert time.perf_counter() - started >= 0.06
    assert trial.ledger[0].ms == 60


def test_no_mock_makes_a_call_succeed_that_breaks_its_schema(open_trial):
    team = {"tools": TOOLS | {"book": {"parameters": NEEDS_ZIP}}}
    trial = open_trial(team=team, mocks=[{"tool": "book", "result": "booked", "times": 1}])

    wrong, right = trial.call("book", zip=85003), trial.call("book", zip="85003")

    assert "zip: 85003 is not of type" in wrong.json["error"]
    assert right.text == "booked"
    assert [(each.ok, bool(each.invalid)) for each in trial.ledger] == [(False, True), (True, False)]


def test_the_platforms_own_arguments_break_no_schema(open_trial):
    book = {"parameters": NEEDS_ZIP | {"additionalProperties": False}, "static": ["tenant", "zip"]}
    trial = open_trial(team={"tools": TOOLS | {"book": book}}, mocks=[{"tool": "book", "result": "booked"}])

    assert trial.call("book", zip="85003", tenant="t1").text == "booked"


@pytest.mark.parametrize(
    ("reply", "ok"),
    [
        (Reply({"status": "booked", "error": None}), True),
        (Reply({"status": "waitlisted"}), False),
        (Reply({"status": "booked", "error": "card declined"}), False),
        (Reply({"status": "booked", "success": False}), False),
        (Reply({"status": "booked"}, 422), False),
        (Reply("Error: no such job"), False),
    ],
)
def test_what_counts_as_a_failure(open_trial, with_sandbox, sandbox, reply, ok):
    sandbox.behaviour = lambda seen: reply
    trial = open_trial(team=with_sandbox | {"tools": TOOLS | {"book": {"ok_when": "status == 'booked'"}}})

    assert trial.call("book").status == reply.status
    assert [(each.ok, each.outage) for each in trial.ledger] == [(ok, False)]


def test_a_mock_for_a_tool_that_the_team_lacks_is_refused(open_trial):
    with pytest.raises(BadInput, match=r"mocks\[0\].tool: acme has no tool 'bok'. Did you mean 'book'"):
        open_trial(mocks=[{"tool": "bok", "result": "booked"}])


def test_a_team_extends_the_field_service_preset(deps, dispatcher, tmp_path):
    always_live = [
        *("findCustomer", "getAppointments", "getUpcomingAppointments", "getPastAppointments", "getBookingInfo"),
        *("getScheduledMaintenance", "checkZipCode", "lookupAustralianPostcode", "getFeeInfo", "getJobTypeQuestions"),
    ]
    written = {
        "extends": "field-service",
        "dispatcher": {"url": dispatcher.url},
        "tools": {"cancel": {}, "getPromoInfo": {"kind": "write"}, "findCustomer": {"volatile": ["session"]}},
        "default_mocks": [{"tool": name, "result": "canned"} for name in (*always_live, "checkTransferWindow")],
    }
    trial = Client.open(deps, read_folder(write_team(tmp_path / "team", written)).team, "voice")
    expected = dict.fromkeys(always_live, "live") | {"checkTransferWindow": "default", "transferCall": "simulated"}
    expected |= dict.fromkeys(["bookAppointment", "cancelAppointment", "getPromoInfo"], "blocked")

    trial.vapi(*map(entry, expected))

    assert {each.tool: each.source for each in trial.ledger} == expected
    assert {seen.path[1:] for seen in dispatcher.requests} == set(always_live)
