"""Runs through the API and its client."""

import json
from threading import Event

import pytest

from dryline.client import Client
from dryline.errors import NotFound, Outage
from dryline.formats.folder import read_folder
from dryline.reports.json_report import json_report
from dryline.reports.report import Report
from tests.fakes.server import Reply
from tests.support.stack_api import StackApi
from tests.support.teams import prompt_team, scripted_case, write_team

FAILING = scripted_case({"attempted": "book"})


def test_a_report_read_over_http_is_the_one_in_the_store(api):
    api.admin.put("/teams/acme/cases/b", json=FAILING)
    run = api.remote.start_run("acme", {"repeat": 30})

    over_http = api.remote.report("acme", run)

    in_store = Report.from_store(api.deps, api.deps.runs.result(run))
    assert [(case.status, len(case.trials)) for case in over_http.result.cases] == [("pass", 30), ("fail", 30)]
    assert json.loads("".join(json_report([over_http]))) == json.loads("".join(json_report([in_store])))


def test_a_cancelled_run_keeps_its_finished_trials_and_does_not_pass(api, openai):
    asked, go_on = Event(), Event()
    openai.models["agent"] = lambda *_: (asked.set(), go_on.wait(10), "Hello.")[-1]
    run = api.remote.start_run("acme", {"repeat": 50, "concurrency": 1})
    asked.wait(10)

    early = api.admin.get(f"/teams/acme/runs/{run}/result")
    cancelled = api.holder("editor").post(f"/teams/acme/runs/{run}/cancel").json()
    go_on.set()
    result = api.remote.report("acme", run).result

    assert early.status_code == 409
    assert (cancelled["state"], cancelled["trials"]) == ("stopping", {"running": 1})
    assert result.gate == "inconclusive"
    assert any("cancelled by" in reason for reason in result.reasons)
    assert [row.status for row in result.cases[0].trials] == ["pass"]


def test_a_folder_runs_with_its_own_cases_and_prompt_under_an_editor_key(api, openai, dispatcher, tmp_path):
    team = prompt_team(openai, dispatcher)
    team["configs"]["live"]["prompt"] = "A candidate."
    folder = read_folder(write_team(tmp_path / "acme", team, {"b": FAILING}))
    before = api.read("/teams/acme"), api.read("/teams/acme/cases")

    events = []
    client = Client(api.url, api_key=api.secret("editor"), on_event=lambda kind, detail: events.append(detail))

    report = client.run(folder, repeat=1)

    [case] = report.result.cases
    assert (case.id, case.status) == ("b", "fail")
    assert "A candidate." in report.evidence(case.trials[0].trial)[0].prompt
    assert "the stack has 1 case that" in str(events)
    assert (api.read("/teams/acme"), api.read("/teams/acme/cases")) == before


def test_the_fleet_puts_failing_teams_first(api):
    api.admin.put("/teams/third", json={})
    api.remote.report("other", api.remote.start_run("other", {}))
    api.admin.put("/teams/other/cases/b", json=FAILING)
    for team in ("acme", "other"):
        api.remote.report(team, api.remote.start_run(team, {}))

    fleet = api.read("/fleet")

    assert [(each["team"], each["gate"], [run["gate"] for run in each["runs"]]) for each in fleet["teams"]] == [
        ("other", "fail", ["fail", "pass"]),
        ("third", "untested", []),
        ("acme", "pass", ["pass"]),
    ]
    older = api.read(f"/teams/other/runs?cursor={api.read('/teams/other/runs?limit=1')['next']}")
    assert ([run["gate"] for run in older["items"]], older["next"]) == (["pass"], None)


def test_a_run_that_is_refused_is_never_stored(api):
    with pytest.raises(NotFound, match="no case 'z'"):
        api.remote.start_run("acme", {"cases": ["z"]})

    assert api.read("/teams/acme/runs")["items"] == []


def test_the_client_repeats_a_read_but_never_starts_a_run_twice(sandbox):
    replies = iter([Reply({"message": "Unavailable"}, 503), {"id": "k"}, Reply({"message": "Unavailable"}, 503)])
    sandbox.behaviour = lambda seen: next(replies)
    remote = StackApi(sandbox.url, "key")

    assert remote.request("GET", "/me") == {"id": "k"}
    with pytest.raises(Outage, match="answered 503"):
        remote.start_run("acme", {})
    assert len(sandbox.requests) == 3


def test_an_earlier_run_serves_as_a_baseline_and_says_what_to_run_again(api):
    api.admin.put("/teams/acme/cases/b", json=FAILING)
    first = api.remote.start_run("acme", {})
    api.remote.report("acme", first)

    result = api.remote.report("acme", api.remote.start_run("acme", {"baseline": first, "failed_in": first})).result

    assert [(case.id, case.known_failure) for case in result.cases] == [("b", True)]
