"""Between waves of trials: take stock, ask the gate, and plan the next wave."""

from dryline.deps import Deps
from dryline.model.base import Record
from dryline.model.run import Run, TrialRow
from dryline.runs.trial import recover_trial
from dryline.threads import map_concurrently
from dryline.verdicts.gate import decide

MOST_IDLE_WAVES = 3


class Step(Record):
    """All that passes between the states of a run."""

    run: str
    shards: list[int]
    done: bool
    wait_seconds: int = 0


def workers_for(deps: Deps, run: Run) -> int:
    return -(-run.request.concurrency // deps.conversations_per_worker)


def settled_rows(deps: Deps, run: Run, why: str) -> list[TrialRow]:
    """Call this only when no worker is at work: a trial still running then has lost its worker."""
    rows = deps.runs.rows(run.id)
    if orphans := [row for row in rows if row.status == "running"]:
        map_concurrently(lambda row: recover_trial(deps, run, row, why), orphans, run.request.concurrency)
        return deps.runs.rows(run.id)
    return rows


def next_wave(deps: Deps, run_id: str) -> Step:
    run = deps.runs.get(run_id)
    rows = settled_rows(deps, run, "the worker that held this trial died")
    slots = decide(deps.runs.headings(run.id), rows, run.criteria, run.baseline).wanted
    spent = sum(row.usage.cost for row in rows)
    idle_waves = run.idle_waves + 1 if run.wave and len(rows) == run.settled else 0
    if slots and run.criteria.max_cost and spent >= run.criteria.max_cost:
        deps.runs.stop(run.id, f"stopped at the cost ceiling of ${run.criteria.max_cost:g}")
    if slots and idle_waves >= MOST_IDLE_WAVES:
        deps.runs.stop(run.id, f"stopped because {MOST_IDLE_WAVES} waves of workers in a row finished no trial")
    if not slots or deps.runs.stopped(run.id):
        return Step(run=run.id, shards=[], done=True)
    # Every case gets its first trial before any gets its second, so a run that is cut short has seen the most.
    slots.sort(key=lambda slot: slot.index)
    shards = list(range(min(workers_for(deps, run), len(slots))))
    for shard in shards:
        deps.runs.plan(run.id, shard, slots[shard :: len(shards)])
    progress = {"settled": len(rows), "planned": len(rows) + len(slots), "spent": spent, "idle_waves": idle_waves}
    deps.runs.change(run.id, lambda latest: latest.but(wave=run.wave + 1, **progress))
    deps.publish("wave-planned", {"run": run.id, "trials": len(rows) + len(slots)})
    return Step(run=run.id, shards=shards, done=False)
