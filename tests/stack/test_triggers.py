"""Schedules and events in, events and webhooks out."""

import json

import pytest
from botocore.exceptions import EndpointConnectionError

from dryline.model.suite import Schedule
from dryline.threads import map_concurrently
from tests.fakes.server import Reply

NIGHTLY = {"suite": "nightly", "cron": "0 3 * * ? *"}


def held_schedules(stack):
    scheduler = stack.clients["scheduler"]
    listed = scheduler.list_schedules(GroupName=stack.name)["Schedules"]
    return [scheduler.get_schedule(GroupName=stack.name, Name=each["Name"]) for each in listed]


def firing(schedule, due="2027-01-04T10:00:00Z"):
    return json.loads(schedule["Target"]["Input"].replace("<aws.scheduler.scheduled-time>", due))


def published(**detail):
    return {"id": "event-1", "time": "2027-01-04T10:00:00Z", "detail-type": "Config Published", "detail": detail}


def test_the_scheduler_holds_each_teams_schedules_in_its_time_zone(stack, add_team):
    sync = stack.deps_of("ApiFunction").sync_schedules
    acme, other = add_team(schedules=[NIGHTLY]), add_team("acme-2", timezone="Europe/Paris", schedules=[NIGHTLY])

    def held():
        return sorted(
            (each["ScheduleExpressionTimezone"], each["ScheduleExpression"]) for each in held_schedules(stack)
        )

    for team in (acme, other, acme):
        sync(team)
    assert held() == [("America/Phoenix", "cron(0 3 * * ? *)"), ("Europe/Paris", "cron(0 3 * * ? *)")]

    sync(acme.replace(timezone="Asia/Tokyo", schedules=[Schedule(suite="nightly", cron="0 4 * * ? *")]))
    assert held() == [("Asia/Tokyo", "cron(0 4 * * ? *)"), ("Europe/Paris", "cron(0 3 * * ? *)")]

    sync(acme.replace(schedules=[]))
    assert held() == [("Europe/Paris", "cron(0 3 * * ? *)")]


def test_a_schedule_that_fires_again_runs_once(stack, add_team, openai):
    stack.deps.sync_schedules(add_team(schedules=[NIGHTLY]))
    [schedule] = held_schedules(stack)

    at_once = map_concurrently(lambda _: stack.invoke("TriggerFunction", firing(schedule))["run"], range(2), 2)
    stack.wait_for(at_once[0])
    late = stack.invoke("TriggerFunction", firing(schedule))["run"]

    [run] = stack.deps.runs.newest_first("acme")
    assert {*at_once, late} == {run.id}
    assert (run.trigger, run.request.suite, run.gate) == ("schedule", "nightly", "pass")
    assert len(openai.requests) == 3
    assert len(stack.events) == 1
    next_night = stack.invoke("TriggerFunction", firing(schedule, "2027-01-05T10:00:00Z"))["run"]
    assert json.loads(stack.wait_for(next_night)["output"])["run"] != run.id


def test_a_schedule_that_the_team_dropped_starts_nothing(stack, add_team):
    team = add_team(schedules=[NIGHTLY])
    stack.deps.sync_schedules(team)
    stack.deps.teams.save(team.replace(schedules=[]))

    assert stack.invoke("TriggerFunction", firing(*held_schedules(stack))) == {"run": None}
    assert stack.deps.runs.unfinished() == []


def test_a_published_config_is_gated_and_the_webhook_hears_of_it(stack, add_team, openai, sandbox):
    configs = add_team().as_written()["configs"]
    configs["next"] = {"from": "live", "model": {"name": "rude", "base_url": openai.base_url}}
    add_team(configs=configs, default_config="live", notify_url=sandbox.url + "/${NOTIFY_PATH}")
    stack.put_secret("NOTIFY_PATH", "unguessable")
    openai.models["rude"] = lambda body: "Go away."

    run = stack.invoke("TriggerFunction", published(team="acme", config="next", repeat=1, reference="v42"))["run"]
    stack.wait_for(run)
    [event] = stack.events
    stack.invoke("NotifyFunction", event)

    [told] = [seen.json for seen in sandbox.requests if seen.path == "/unguessable"]
    assert (told["event"], told["gate"], told["reference"], told["cases"]) == (
        "Run Finished",
        "fail",
        "v42",
        {"fail": 1},
    )
    assert told["url"].endswith(f"/api/v1/teams/acme/runs/{run}")
    assert told["text"] == f"acme, next: fail (cases: 1 fail). Run {run}."


@pytest.mark.parametrize(
    ("detail", "reason"),
    [
        ({"team": "acme", "config": "lvie"}, "Did you mean 'live'?"),
        ({"team": "acme", "confg": "live"}, "detail.confg: unknown key"),
        ({"team": "acme", "baseline": "live"}, "cannot be its own baseline"),
        ({"team": "nobody"}, "no team 'nobody'"),
        ({}, "detail.team"),
    ],
)
def test_a_run_that_cannot_start_says_so(stack, add_team, sandbox, detail, reason):
    add_team(notify_url=sandbox.url)

    assert stack.invoke("TriggerFunction", published(**detail)) == {"run": None}

    [event] = stack.events
    assert event["detail-type"] == "Run Refused"
    assert reason in event["detail"]["reason"]
    assert stack.invoke("NotifyFunction", event) == {"notified": detail.get("team") == "acme"}


def test_a_webhook_that_refuses_fails_the_invocation_so_that_lambda_retries(stack, add_team, sandbox):
    add_team(notify_url=sandbox.url)
    sandbox.behaviour = lambda seen: Reply(status=500)

    with pytest.raises(Exception, match="see request"):
        stack.invoke("NotifyFunction", {"detail-type": "Run Refused", "detail": {"team": "acme"}})

    assert len(sandbox.requests) == 1


def test_a_finished_run_is_announced_once_though_the_bus_was_down(stack, add_team, new_run):
    outages = [EndpointConnectionError(endpoint_url="bus")]

    def fail_once(function, operation, request):
        if operation == "PutEvents" and outages:
            raise outages.pop()

    stack.before_request = fail_once
    run = new_run(add_team())

    stack.execute({"run": run})
    stack.invoke("TeardownFunction", {"run": run})

    assert outages == []
    assert [event["detail"]["gate"] for event in stack.events] == ["pass"]


def test_a_run_that_a_sweep_closes_while_the_bus_is_down_is_announced_by_the_next(stack, add_team, new_run):
    def bus_is_down(function, operation, request):
        if operation == "PutEvents":
            raise EndpointConnectionError(endpoint_url="bus")

    run = new_run(add_team())
    stack.deps.runs.change(run, lambda stored: stored.replace(created_at=0))
    stack.before_request = bus_is_down
    with pytest.raises(Exception, match="see request"):
        stack.invoke("SweepFunction", {})
    stack.before_request = lambda function, operation, request: None

    stack.invoke("SweepFunction", {})

    assert [event["detail"]["run"] for event in stack.events] == [run]
    assert stack.deps.runs.unfinished() == []
