"""The laptop's stand-in for the state machine: the same handlers, in the same order."""

from concurrent.futures import wait
from contextlib import suppress
from functools import partial
from threading import Event

import dryline_generate
import dryline_ingest
import dryline_launch
from dryline.deps import Deps
from dryline.model.errors import DrylineError
from dryline.model.run import RunResult
from dryline.runs.teardown import tear_down
from dryline.store.scratch import ScratchRegistry
from dryline.threads import background, map_concurrently, wait_for
from dryline_cli.console import warn
from dryline_cli.expiry import expire_after
from dryline_cli.liveness import alive

INTERRUPTED = "interrupted before the gate was decided"
_SECONDS_TO_WIND_DOWN = 10


def drive(deps: Deps, run: str) -> RunResult:
    """Always tears down. After Ctrl-C, `deps.stopping` is set and the finished trials are in the result."""
    with alive(run):
        result = _drive(deps, run)
    expire_after(deps, result)
    return result


def _drive(deps: Deps, run: str) -> RunResult:
    # The steps run on another thread, so Ctrl-C never lands in the middle of a write.
    steps = background(partial(_steps, deps, run))
    fault: str | None = "Dryline itself failed"
    try:
        wait_for(steps)
        fault = INTERRUPTED if deps.stopping.is_set() else None
    except KeyboardInterrupt:
        deps.stopping.set()
        fault = INTERRUPTED
        if ScratchRegistry(deps.records).of(run):
            with suppress(KeyboardInterrupt):
                wait([steps], _SECONDS_TO_WIND_DOWN)  # An object that is being created has no id to delete yet.
    except DrylineError as error:
        fault = str(error)
    finally:
        result = _tear_down(deps, run, fault)
    return result


def _tear_down(deps: Deps, run: str, fault: str | None) -> RunResult:
    """One signal does not end it: a terminal is often closed just after Ctrl-C, or as the run ends."""
    guarded = Event()  # A thread can be at work before the call that starts it returns.

    def close() -> RunResult:
        guarded.wait()
        return tear_down(deps, run, fault)

    closing = background(close)
    try:
        guarded.set()
        return wait_for(closing)
    except KeyboardInterrupt:
        guarded.set()
        deps.stopping.set()
        warn("still tearing down. Ctrl-C again leaves the rest to the next run")
        return wait_for(closing)


def _steps(deps: Deps, run: str) -> None:
    step = dryline_generate.handle({"run": run}, deps)
    while not step["done"]:
        shards = [{"run": run, "shard": shard} for shard in step["shards"]]
        map_concurrently(lambda event: dryline_launch.handle(event, deps), shards, len(shards))
        if deps.stopping.wait(step["wait_seconds"]):
            return
        step = dryline_ingest.handle({"run": run}, deps)
