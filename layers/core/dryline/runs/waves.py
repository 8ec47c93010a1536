"""Between waves of trials: take stock, ask the gate, and plan the next wave."""

from collections.abc import Collection

from dryline.deps import Deps
from dryline.model.base import Record
from dryline.model.run import Run, Slot, TrialRow
from dryline.runs.ceiling import affordable_calls, affordable_seats, costs_of, stop_at_ceiling
from dryline.runs.cleanup import clear_away
from dryline.runs.following import follow_calls
from dryline.runs.generation import compile_for_run
from dryline.runs.lines import holds_of
from dryline.runs.pacing import next_look, stop_if_nothing_works, with_a_free_line
from dryline.runs.seats import take_seats, take_worker
from dryline.runs.trial import recover_trial
from dryline.threads import map_concurrently
from dryline.verdicts.gate import decide

MOST_IDLE_WAVES = 3


class Step(Record):
    """All that passes between the states of a run."""

    run: str
    shards: list[int]
    done: bool
    waiting: bool = False
    """For seats, a test line or a phone call, so there are no shards yet."""
    wait_seconds: int = 0
    generating: bool = False
    """It waits to compile its recipes, so the first step comes again."""


def settled_rows(deps: Deps, run: Run, why: str, on_calls: Collection[str] = ()) -> list[TrialRow]:
    """Call this only when no worker is at work: a trial still running has lost its worker, or is `on_calls`."""
    rows = deps.runs.rows(run.id)
    if orphans := [row for row in rows if row.status == "running" and row.trial not in on_calls]:
        map_concurrently(lambda row: recover_trial(deps, run, row, why), orphans, run.request.concurrency)
        return deps.runs.rows(run.id)
    return rows


def first_wave(deps: Deps, run_id: str) -> Step:
    """Compile the cases that the run lacks, once a worker is free for that, and plan its first wave."""
    run = deps.runs.get(run_id)
    if run.order and not deps.runs.stopped(run.id):
        grant = take_worker(deps, run)
        deps.runs.change(run.id, lambda latest: latest.but(waiting=not grant.seats))
        if not grant.seats:
            wait = next_look(deps, run, 0, grant.ahead)
            return Step(run=run.id, shards=[], done=False, waiting=True, wait_seconds=wait, generating=True)
        compile_for_run(deps, run)
    return next_wave(deps, run.id)


def next_wave(deps: Deps, run_id: str) -> Step:
    run = deps.runs.get(run_id)
    is_voice = run.request.mode == "voice"
    on_calls = follow_calls(deps, run) if is_voice else set()
    rows = settled_rows(deps, run, "the worker that held this trial died, or could not store it", on_calls)
    if is_voice:
        clear_away(deps, run, lambda trial: trial not in on_calls)
        stop_if_nothing_works(deps, run, rows)
    slots = decide(deps.runs.headings(run.id), rows, run.criteria, run.baseline).wanted
    costs = costs_of(deps, run, rows)
    # A wave that waited for seats had no workers, and one that lost its line had no work: neither counts as idle.
    idle_waves = run.idle_waves + bool(run.seats and not run.waiting) if len(rows) == run.settled else 0
    if slots and not on_calls:  # A call that is cut off would never tell its cost.
        stop_at_ceiling(deps, run, costs)
    if slots and idle_waves >= MOST_IDLE_WAVES:
        deps.runs.stop(run.id, f"stopped because {MOST_IDLE_WAVES} waves of workers in a row finished no trial")
    if not (slots or on_calls) or deps.runs.stopped(run.id):
        return Step(run=run.id, shards=[], done=True)

    spent = min(costs.total, run.criteria.max_cost or 0)
    progress = {"settled": len(rows) - len(on_calls), "planned": len(rows) + len(slots), "spent": spent}
    ready = slots
    if is_voice:
        under_way = [row for row in rows if row.trial in on_calls]
        ready = affordable_calls(deps, run, costs, with_a_free_line(deps, run, slots, len(on_calls)), under_way)
    with_a_line = {hold.trial for hold in holds_of(deps, run).values()}
    on_lines = [row for row in rows if row.trial in with_a_line]
    grant = take_seats(deps, run, affordable_seats(deps, run, costs, ready), ready, on_lines)
    workers = len(grant.seats)
    # A worker does not wait for the calls that it dials, so it is given only one for each seat.
    _deal(deps, run, ready[: sum(grant.seats)] if is_voice else ready, workers)
    turn = {"wave": run.wave + bool(workers), "seats": grant.seats, "waiting": not (workers or on_calls)}
    deps.runs.change(run.id, lambda latest: latest.but(**turn, **progress, idle_waves=idle_waves))
    wait = next_look(deps, run, workers, grant.ahead) if is_voice or not workers else 0
    if is_voice and not on_calls and (not ready or (run.waiting and run.seats)):
        deps.publish("line-waiting", {"run": run.id})
    if workers:
        deps.publish("wave-planned", {"run": run.id, "trials": progress["planned"]})
    elif ready and not on_calls:
        deps.publish("run-waiting", {"run": run.id, "runs_ahead": grant.ahead})
    return Step(run=run.id, shards=list(range(workers)), done=False, waiting=not workers, wait_seconds=wait)


def _deal(deps: Deps, run: Run, slots: list[Slot], workers: int) -> None:
    # Every case gets its first trial before any gets its second, so a run that is cut short has seen the most.
    slots = sorted(slots, key=lambda slot: slot.index)
    for shard in range(workers):
        deps.runs.plan(run.id, shard, slots[shard::workers])
