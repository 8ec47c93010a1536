"""Many teams' nightly runs, or one very large run, through the real state machine and handlers.

Step Functions is moto's, DynamoDB is ministack's, and the models are a loopback server with a fixed delay.
"""

import argparse
import json
import os
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, redirect_stdout
from io import StringIO
from pathlib import Path

import pytest

from dryline.formats.folder import read_folder
from dryline.platforms.scratch import ScratchRegistry
from dryline.threads import map_concurrently
from scripts.emulators import leave_real_accounts, ministack
from tests.fakes.openai import FakeOpenAI, call, opinion
from tests.fakes.server import FakeServer
from tests.support.aws import Stack, moto_server
from tests.support.teams import prompt_team, scripted_case, write_team

SCHEDULE = {"suite": "nightly", "cron": "0 3 * * ? *"}
# US dollars in us-east-1, on demand, before any free tier.
GB_SECOND, INVOCATION, TRANSITION, WRITE, READ = 0.0000166667, 0.2e-6, 25e-6, 0.625e-6, 0.125e-6


def fire_schedules(stack, openai, dispatcher, folder, teams, cases, case, repeat=None):
    """Each team's schedule fires twice. Returns the runs, once they have ended."""
    events = []
    for name in (f"team-{number}" for number in range(teams)):
        settings = prompt_team(
            openai, dispatcher, id=name, suites={"nightly": {"repeat": repeat}}, schedules=[SCHEDULE]
        )
        written = read_folder(write_team(folder / name, settings, {f"case-{n}": case for n in range(cases)}))
        stack.deps.teams.save(written.team)
        for each in written.cases.values():
            stack.deps.teams.save_case(name, each)
        events.append({"team": name, "schedule": SCHEDULE, "due": "2027-01-04T10:00:00Z"})
    runs = set(map_concurrently(lambda event: stack.invoke("TriggerFunction", event)["run"], events * 2, 4))
    assert {stack.wait_for(run, seconds=1_800)["status"] for run in runs} == {"SUCCEEDED"}
    return runs


def audit(stack, runs, trials_each):
    """Fails if anything was lost, duplicated or left behind. Returns the seconds that the conversations took."""
    deps = stack.deps
    rows = {run: deps.runs.rows(run) for run in runs}
    assert {len(each) for each in rows.values()} == {trials_each}
    assert {row.status for each in rows.values() for row in each} == {"pass"}
    outcomes = [deps.trials.outcome(row.trial) for each in rows.values() for row in each]
    assert len({outcome.id for outcome in outcomes}) == len(runs) * trials_each
    assert sorted((each["detail"]["run"], each["detail"]["gate"]) for each in stack.events) == [
        (run, "pass") for run in sorted(runs)
    ]
    assert not deps.runs.unfinished()
    assert not list(ScratchRegistry(deps.records).of())
    assert json.loads(deps.records.get("capacity", "book").body) == {"leases": [], "queue": []}
    return sum(outcome.seconds for outcome in outcomes)


def state_machine_use(stack, runs):
    histories = [stack.history_of(run) for run in runs]
    events = [event for history in histories for event in history]
    states = [event[key] for event in events for key in event if key.startswith("state")]
    return {
        # AWS also bills an execution's start and end.
        "state transitions": sum(event["type"].endswith("StateEntered") for event in events) + 2 * len(runs),
        "most history events in a run": max(map(len, histories)),
        "largest state, bytes": max(len(state.get("input") or state.get("output") or "") for state in states),
    }


def forty_teams(stack, openai, dispatcher, folder, teams=40, cases=28, delay=1.0):
    def slowly(behaviour):
        return lambda body: time.sleep(delay) or behaviour(body)

    def agent(body):
        return call("find", zip="85003") if len(body["messages"]) == 2 else "We have Monday at nine."

    openai.models |= {"agent": slowly(agent), "judge": slowly(lambda body: opinion(("pass", "Monday at nine")))}
    case = scripted_case({"executed": "find"}, script=["Hello.", "When?", "Thanks."], rubric=["Offers a time"])
    runs = fire_schedules(stack, openai, dispatcher, folder, teams, cases, case)

    assert len(runs) == teams
    trials = teams * cases * 3
    assert len(dispatcher.requests) == len(openai.bodies("judge")) == trials
    # One invocation for each conversation would last as long as the conversation and its judge, at the least.
    one_each = audit(stack, runs, cases * 3) + trials * delay
    requests = Counter()
    for (_, action), count in stack.requests.items():
        requests[action] += count
    reads, writes = (
        sum(requests[f"dynamodb:{each}"] for each in kind) for kind in (("GetItem", "Query"), ("PutItem", "DeleteItem"))
    )
    machine, invocations = state_machine_use(stack, runs), len(stack.invocations) + 2 * teams
    return {
        "trials": trials,
        "model requests": len(openai.requests),
        "store reads": reads,
        "store writes": writes,
        **machine,
        "Lambda invocations": invocations,
        "Lambda-seconds": round(stack.seconds.total()),
        "of which workers": round(stack.seconds["LaunchFunction"]),
        "with one invocation a conversation": round(one_each),
        "workers' share of that": round(stack.seconds["LaunchFunction"] / one_each, 3),
        "USD, Lambda": round(stack.seconds.total() * GB_SECOND + invocations * INVOCATION, 3),
        "USD, Step Functions": round(machine["state transitions"] * TRANSITION, 3),
        "USD, DynamoDB at one unit a request": round(reads * READ + writes * WRITE, 3),
    }


def one_large_run(stack, openai, dispatcher, folder, cases=1_000, repeat=10):
    openai.models["agent"] = lambda body: "Hello. " * 700
    # Workers' deadlines pass as if each conversation took a minute, 20 at once, so the run needs as many waves.
    stack.lambda_clock = lambda: 3 * len(openai.requests)
    runs = fire_schedules(stack, openai, dispatcher, folder, 1, cases, scripted_case({"says": "Hello"}), repeat)

    audit(stack, runs, cases * repeat)
    return {"trials": len(openai.requests), "waves": stack.deps.runs.get(*runs).wave, **state_machine_use(stack, runs)}


def main():
    workloads = {"teams": forty_teams, "trials": one_large_run}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workload", choices=workloads)
    workload = workloads[parser.parse_args().workload]
    leave_real_accounts()
    with ExitStack() as running:
        enter = running.enter_context
        os.environ["AWS_ENDPOINT_URL_DYNAMODB"] = enter(ministack())  # moto's queries slow down as its table grows.
        stack = Stack(enter(moto_server()), enter(pytest.MonkeyPatch.context()))
        enter(stack.lambdas)
        enter(redirect_stdout(StringIO()))  # The functions' logs.
        counted = workload(stack, enter(FakeOpenAI()), enter(FakeServer()), Path(enter(tempfile.TemporaryDirectory())))
    print(json.dumps(counted, indent=2))


if __name__ == "__main__":
    main()
