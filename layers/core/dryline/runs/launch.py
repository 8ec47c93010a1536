"""A worker: many conversations at once, since each mostly waits on a model."""

from threading import Lock

from dryline.deps import Deps
from dryline.model.run import Run, Slot, TrialRow
from dryline.runs.trial import hold_trial
from dryline.runs.waves import workers_for
from dryline.threads import map_concurrently

SECONDS_FOR_A_CONVERSATION = 360
ERRORS_IN_A_ROW = 40


def launch_shard(deps: Deps, run_id: str, shard: int) -> None:
    """Slots that it leaves, for lack of time or by dying, are planned again in the next wave."""
    run = deps.runs.get(run_id)
    brakes = _Brakes(deps, run)

    def hold(slot: Slot) -> None:
        if brakes.off() and (row := hold_trial(deps, run, slot)):
            brakes.note(row)
            deps.publish("trial-finished", {"run": run.id, "case": row.case, "status": row.status})

    width = len(range(shard, run.request.concurrency, workers_for(deps, run)))
    map_concurrently(hold, deps.runs.planned(run_id, shard), width)


class _Brakes:
    def __init__(self, deps: Deps, run: Run) -> None:
        self._deps = deps
        self._run = run
        self._lock = Lock()
        self._errors = 0
        self._spent = 0.0
        self._stopped = False

    def off(self) -> bool:
        deps, ceiling = self._deps, self._run.criteria.max_cost
        if ceiling and self._spent >= (ceiling - self._run.spent) / workers_for(deps, self._run):
            return False
        if self._stopped or deps.stopping.is_set() or deps.seconds_left() < SECONDS_FOR_A_CONVERSATION:
            return False
        self._stopped = deps.runs.stopped(self._run.id) is not None
        return not self._stopped

    def note(self, row: TrialRow) -> None:
        with self._lock:
            self._spent += row.usage.cost
            self._errors = self._errors + 1 if row.status == "error" else 0
            if self._errors == ERRORS_IN_A_ROW:
                self._deps.runs.stop(self._run.id, f"stopped after {ERRORS_IN_A_ROW} errors in a row")
