"""Dryline against itself at ten times the size."""

import time
from statistics import median

from benchmarks.peers.conversations import OurSuite, in_turn, our_team
from benchmarks.peers.figures import Figure
from benchmarks.peers.tool_calls import TEAM, mocks, our_mocks, percentiles
from benchmarks.peers.workload import Workload, be_the_models
from benchmarks.support.processes import require
from benchmarks.support.wire import Connection, Stub, served

MOST_TIMES = 1.3
_POLLS = 30_000


def more_cases(scratch):
    small, large = _seconds_beyond_start_up(scratch, Workload(cases=100), Workload(cases=1_000))
    yield Figure(
        "1,000 cases, wall time a case", "ms", 1000 * large / 999, {"100 cases": 1000 * small / 99}, MOST_TIMES
    )


def more_turns(scratch):
    small, large = _seconds_beyond_start_up(scratch, Workload(turns=5), Workload(turns=50))
    beside = {"5 turns": 1000 * small / (100 * 5 - 5)}
    yield Figure("50 turns, wall time a turn", "ms", 1000 * large / (100 * 50 - 5), beside, MOST_TIMES)


def _seconds_beyond_start_up(scratch, *workloads):
    """Less the time of a run of one case. Spread over more work, start-up would hide any growth."""
    start_up, *costs = _costs(scratch, Workload(cases=1), *workloads)
    return [cost.wall - start_up.wall for cost in costs]


def _costs(scratch, *workloads):
    with Stub(be_the_models) as models:
        return in_turn(*(OurSuite(scratch, models, workload).run for workload in workloads))


def more_trials(scratch):
    small, large = _costs(scratch, Workload(turns=1, repeat=3), Workload(turns=1, repeat=30))
    yield Figure("3,000 finished trials, peak memory", "MiB", large.mebibytes, {"300 trials": small.mebibytes}, 1.1)


def more_mocks(scratch):
    with our_mocks(scratch, {"small": mocks(1_000), "large": mocks(10_000)}) as sides:
        small, large = percentiles(list(zip(sides, (1_000, 10_000), strict=True)))
    yield Figure("10,000 mocks, p50 of a call", "ms", large["p50"], {"1,000 mocks": small["p50"]}, MOST_TIMES)


def more_runs(scratch):
    workload = Workload(cases=1, turns=1)
    with (
        Stub(be_the_models) as models,
        served(our_team(scratch / "small", models, workload)) as small_port,
        served(our_team(scratch / "large", models, workload)) as large_port,
        Connection(small_port) as small,
        Connection(large_port) as large,
    ):
        for connection, stored in ((small, 100), (large, 1_000)):
            for _ in range(stored):
                _run(connection)
        for name, work in {"a page of runs": _list_runs, "another run": _run}.items():
            few, many = map(median, zip(*((work(small), work(large)) for _ in range(30)), strict=True))
            yield Figure(f"1,000 stored runs, p50 of {name}", "ms", many, {"100 runs": few}, MOST_TIMES)


def _run(connection):
    began = time.perf_counter()
    run = connection.json("POST", f"{TEAM}/runs", {"repeat": 1})
    for _ in range(_POLLS):
        if (run := connection.json("GET", f"{TEAM}/runs/{run['id']}"))["state"] == "finished":
            break
        time.sleep(0.001)
    require(run["gate"], "pass", "the gate")
    return 1000 * (time.perf_counter() - began)


def _list_runs(connection):
    ms, page = connection.timed("GET", f"{TEAM}/runs?limit=50")
    require(page.count(b'"gate":"pass"'), 50, "runs on a page")
    return ms
