"""What the retention setting removes, and what it never does."""

import time

import pytest

from dryline.errors import NotFound
from dryline.store.keys import Keys
from dryline.store.records import DAY, Item
from tests.support.template import template


def test_evidence_expires_and_nothing_else_does(stack, add_team, new_run):
    run = new_run(add_team())
    stack.execute({"run": run})
    Keys(stack.deps.records).create("ci", "editor", "acme", time.time())
    attribute = template()["Resources"]["Table"]["Properties"]["TimeToLiveSpecification"]["AttributeName"]

    days = {}
    for item in stack.clients["dynamodb"].scan(TableName=stack.name)["Items"]:
        left = round((int(item[attribute]["N"]) - time.time()) / DAY) if attribute in item else None
        days.setdefault(left, set()).add(item["pk"]["S"].partition("#")[0])

    assert days == {
        None: {"teams", "team", "keys", "snapshot", "capacity"},
        88: {"run", "runs"},
        90: {"run", "trial", "latest"},
    }


def test_a_run_is_gone_before_its_trials_whenever_dynamodb_deletes_them(stack, add_team, new_run):
    deps, team = stack.deps, add_team()
    run = new_run(team)
    stack.execute({"run": run})
    trial = deps.runs.rows(run)[0].trial

    deps.clock = lambda: time.time() + 89 * DAY
    assert list(deps.runs.newest_first("acme")) == []
    with pytest.raises(NotFound):
        deps.runs.get(run)
    assert deps.trials.outcome(trial) is not None

    deps.clock = lambda: time.time() + 9_000 * DAY
    assert deps.trials.outcome(trial) is None
    assert list(deps.teams.bundle("acme").cases) == ["case-0"]


def test_a_query_reads_past_whole_pages_of_expired_items(stack):
    deps = stack.deps
    for number in range(5):
        deps.records.put(Item("run#1", f"a{number}", "1"))
    deps.clock = lambda: time.time() + 91 * DAY
    deps.records.put(Item("run#1", "b", "1"))

    assert [item.sk for item in deps.records.query("run#1", page=2)] == ["b"]


def test_the_bucket_expires_large_evidence_and_not_large_cases(stack):
    for pk, letter in (("trial#1", "t"), ("team#acme", "c")):
        stack.deps.records.put(Item(pk, "large", f'"{letter * 400_000}"'))
    rules = template()["Resources"]["Bucket"]["Properties"]["LifecycleConfiguration"]["Rules"]
    [rule] = [each for each in rules if "ExpirationInDays" in each]

    [expiring] = stack.clients["s3"].list_objects_v2(Bucket=stack.name, Prefix=rule["Prefix"])["Contents"]

    assert stack.deps.records.blobs.get(expiring["Key"]).startswith('"ttt')
    assert rule["ExpirationInDays"] == {"Ref": "RetentionDays"}
