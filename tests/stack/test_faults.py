"""Workers that die, stores that fail and executions that vanish."""

import json
import os
import subprocess
import sys
import time
from threading import Event

import pytest
from botocore.exceptions import ReadTimeoutError

from dryline.runs.teardown import NEVER_STARTED_SECONDS
from tests.fakes.server import HangUp

WORKER = """
import json, sys, dryline_launch
from dryline.aws.wiring import aws_deps
dryline_launch.handle(json.loads(sys.argv[1]), aws_deps())
"""


def statuses(stack, run):
    return [row.status for row in stack.deps.runs.rows(run)]


def launches(stack):
    return sum(function == "LaunchFunction" for function, _ in stack.invocations)


def test_a_killed_worker_loses_no_finished_trial(stack, add_team, new_run, openai):
    run = new_run(add_team(), repeat=5, concurrency=1)
    fourth_began, killed, finished_before = Event(), Event(), []

    def agent(body):
        if len(openai.requests) == 4:
            fourth_began.set()
            killed.wait()
            raise HangUp
        return "Hello there."

    def first_worker_is_a_process(function, event):
        if function == "LaunchFunction" and not killed.is_set():
            settings = os.environ | stack.deployment.environment(function)
            with subprocess.Popen([sys.executable, "-c", WORKER, json.dumps(event)], env=settings) as worker:
                fourth_began.wait(60)
                worker.kill()
            killed.set()
            finished_before.extend(row for row in stack.deps.runs.rows(run) if row.status == "pass")
            raise TimeoutError

    openai.models["agent"], stack.before_invoke = agent, first_worker_is_a_process

    assert json.loads(stack.execute({"run": run})["output"])["gate"] == "pass"
    assert stack.deps.runs.rows(run)[:3] == finished_before
    assert statuses(stack, run) == ["pass", "pass", "pass", "error", "pass", "pass"]


def test_a_worker_near_its_deadline_leaves_the_rest_to_the_next(stack, add_team, new_run, openai):
    run = new_run(add_team(), repeat=5, concurrency=1)
    stack.lambda_clock = lambda: 300 * len(openai.requests)

    stack.execute({"run": run})

    assert statuses(stack, run) == ["pass"] * 5
    assert launches(stack) == 3


@pytest.mark.parametrize(("record", "conversations"), [("line#00000", 4), ("outcome", 5), ("verdicts#", 4)])
def test_a_store_fault_costs_one_trial_and_not_its_worker(stack, add_team, new_run, openai, record, conversations):
    run = new_run(add_team(), repeat=4, concurrency=1)
    faults = [ReadTimeoutError(endpoint_url="table")]

    def fail_once(function, operation, request):
        if faults and operation == "PutItem" and request["Item"]["sk"]["S"].startswith(record):
            raise faults.pop()

    stack.before_request = fail_once
    stack.invoke("GenerateFunction", {"run": run})
    stack.invoke("LaunchFunction", {"run": run, "shard": 0})
    assert statuses(stack, run) == ["running", "pass", "pass", "pass"]

    assert json.loads(stack.execute({"run": run})["output"])["gate"] == "pass"
    assert len(openai.requests) == conversations


def test_an_aborted_run_is_torn_down_and_keeps_its_trials(stack, add_team, new_run):
    run = new_run(add_team())
    stack.hold_executions()
    stack.deps.execute(run)
    stack.invoke("GenerateFunction", {"run": run})
    stack.invoke("LaunchFunction", {"run": run, "shard": 0})
    assert stack.invoke("SweepFunction", {})["closed"] == []

    stack.clients["stepfunctions"].stop_execution(executionArn=stack.execution_of(run))
    stack.invoke("SweepFunction", {"source": "aws.states", "detail": {"name": run}})

    result = stack.deps.runs.result(run)
    assert (result.gate, result.reasons) == ("inconclusive", ["the run's execution was aborted"])
    assert statuses(stack, run) == ["pass"] * 3
    assert stack.deps.runs.unfinished() == []
    assert [event["detail"]["gate"] for event in stack.events] == ["inconclusive"]


def test_the_sweep_closes_a_run_that_never_got_an_execution(stack, add_team, new_run):
    run = new_run(add_team())
    assert stack.invoke("SweepFunction", {})["closed"] == []

    stack.deps_of("SweepFunction").clock = lambda: time.time() + NEVER_STARTED_SECONDS

    assert stack.invoke("SweepFunction", {})["closed"] == [run]
    assert stack.deps.runs.result(run).gate == "inconclusive"


def test_a_failure_is_logged_without_its_message(stack, add_team, new_run, caplog):
    run, phone = new_run(add_team()), "+1602555" + "0100"

    def crash(function, operation, request):
        raise ValueError(f"bad caller {phone}")

    stack.before_request = crash
    with pytest.raises(Exception, match="see request") as raised:
        stack.invoke("IngestFunction", {"run": run})

    [logged] = [record.error for record in caplog.records if record.message == "failed"]
    assert (raised.type.__name__, logged["type"]) == ("ValueError", "ValueError")
    assert any("next_wave" in frame for frame in logged["where"])
    assert phone not in f"{logged} {raised.getrepr(style='native')}"
