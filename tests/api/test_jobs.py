"""Slow work, which a client starts and then polls."""

import pytest

import dryline_api
from dryline.errors import BadInput, Forbidden
from tests.fakes.openai import call
from tests.support.stack_api import StackApi
from tests.support.teams import scripted_case

CALL = [
    {"role": "user", "content": "My number is 602-555-7788. Look me up."},
    {"role": "assistant", **call("find", phone="602-555-7788")},
    {"role": "tool", "tool_call_id": "call_1", "content": '{"found": true}'},
    {"role": "assistant", "content": "Found you."},
]
PIN = {"case": "lookup", "call": CALL, "scripted": True}


def test_a_pinned_call_becomes_a_case_and_its_personal_data_is_stored_nowhere(api, tmp_path):
    result = api.remote.do_job("acme", "pin", PIN)

    assert api.read("/teams/acme/cases/lookup") == {"version": result["version"], "value": result["case"]}
    assert result["case"]["replay"][0]["result"] == {"found": True}
    assert not any(b"555-7788" in file.read_bytes() for file in (tmp_path / "served").glob("dryline.db*"))
    assert api.admin.post("/teams/acme/pin", json=PIN).status_code == 409


def test_a_job_that_is_delivered_twice_is_done_once(api):
    events = []
    api.deps.defer = events.append
    path = f"/teams/acme/jobs/{api.admin.post('/teams/acme/pin', json=PIN).json()['id']}"
    queued = api.read(path)

    dryline_api.handle(events[0], api.deps)
    api.admin.delete("/teams/acme/cases/lookup", params={"version": api.read(path)["result"]["version"]})
    dryline_api.handle(events[0], api.deps)

    assert (queued["state"], api.read(path)["state"]) == ("queued", "done")
    assert api.admin.get("/teams/acme/cases/lookup").status_code == 404
    assert api.admin.get(path.replace("acme", "other")).status_code == 404


def test_a_job_whose_worker_is_gone_ends_as_failed(api):
    api.deps.defer = lambda event: None
    job = api.admin.post("/teams/acme/pin", json=PIN).json()
    api.deps.clock = lambda: job["changed_at"] + 3600

    assert api.read(f"/teams/acme/jobs/{job['id']}")["state"] == "failed"


def test_a_jobs_refusal_reaches_the_client_as_the_same_error(api):
    with pytest.raises(BadInput, match="the caller says nothing"):
        api.remote.do_job("acme", "pin", PIN | {"call": CALL[-1:]})


def test_judging_again_uses_todays_cases_and_holds_no_conversation(api, openai):
    first = api.remote.start_run("acme", {"repeat": 1})
    api.remote.report("acme", first)
    requests = len(openai.requests)
    own = scripted_case({"says": "Hello"}, id="a", mocks=[{"tool": "find", "result": {"customer": None}}])
    api.edit_case("a", checks=[{"attempted": "book"}])

    by_stored = api.remote.do_job("acme", f"runs/{first}/judge", {})
    by_own = api.remote.do_job("acme", f"runs/{first}/judge", {"own_cases": [own]})

    assert (by_stored["rejudges"], by_stored["gate"], by_own["gate"]) == (first, "fail", "pass")
    assert api.deps.runs.case(by_own["id"], "a").mocks[0].result == {"customer": None}
    assert api.remote.report("acme", first).result.gate == "pass"
    assert len(openai.requests) == requests


def test_a_job_holds_an_editor_to_the_same_rules_as_a_run(api, sandbox):
    run = api.remote.start_run("acme", {"repeat": 1})
    api.remote.report("acme", run)
    changes = {"models": {"judge": {"name": "judge", "base_url": sandbox.url, "api_key": "${DISPATCH_TOKEN}"}}}

    with pytest.raises(Forbidden, match="only an admin may change models"):
        StackApi(api.url, api.secret("editor")).do_job("acme", f"runs/{run}/judge", {"team_changes": changes})


def test_recorded_calls_are_judged_as_trials(api):
    api.edit_case("a", checks=[{"attempted": "find"}])
    calls = [{"case": "a", "call": CALL}, {"case": "a", "call": [CALL[0], CALL[-1]]}]

    run = api.remote.do_job("acme", "judge-calls", {"calls": calls})

    assert [row.status for row in api.remote.report("acme", run["id"]).result.cases[0].trials] == ["pass", "fail"]
