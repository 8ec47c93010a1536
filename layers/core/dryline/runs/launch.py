"""A worker: many conversations at once, since each mostly waits on a model."""

from contextlib import suppress
from functools import partial
from threading import Event, Lock

from dryline.deps import Deps
from dryline.model.errors import Outage
from dryline.model.run import Run, Slot, TrialRow
from dryline.runs.ceiling import piece_of, worker_budget
from dryline.runs.dialling import dial_trial
from dryline.runs.seats import holding_seats
from dryline.runs.trial import hold_trial
from dryline.store.doomed import is_doomed, mark_doomed
from dryline.threads import map_concurrently

SECONDS_FOR_A_CONVERSATION = 360
ERRORS_IN_A_ROW = 40


def launch_shard(deps: Deps, run_id: str, shard: int) -> None:
    """Slots that it leaves, for lack of time or by dying, are planned again in the next wave."""
    run = deps.runs.get(run_id)
    if run.request.mode == "voice":  # Its calls outlast it, and keep their seats until a later look finds them over.
        _start_trials(deps, run, shard, Event())
    else:
        with holding_seats(deps, run, shard) as turn_over:
            _start_trials(deps, run, shard, turn_over)


def _start_trials(deps: Deps, run: Run, shard: int, turn_over: Event) -> None:
    brakes, budget = _Brakes(deps, run), worker_budget(deps, run, shard)

    def start(slot: Slot) -> TrialRow | None:
        with budget.tab(piece_of(deps, run, slot)) as tab:
            if tab is None or turn_over.is_set() or not brakes.off():
                return None
            if run.request.mode == "voice":
                return dial_trial(deps, run, slot)
            if row := hold_trial(deps, run, slot, partial(budget.check, tab)):
                tab.usage, tab.finished = row.usage, row.status != "error"
            return row

    def hold(slot: Slot) -> None:
        try:
            row = start(slot)
        except Outage:
            # The store failed this one trial. The next wave keeps what it stored, or holds it again.
            deps.publish("trial-dropped", {"run": run.id, "case": slot.case})
            brakes.note(failed=True)
            return
        if row:
            brakes.note(failed=row.status == "error")
            if row.forbidden and row.side == "candidate":
                brakes.note_forbidden()
            deps.publish("trial-finished", {"run": run.id, "case": row.case, "status": row.status})

    map_concurrently(hold, deps.runs.planned(run.id, shard), run.seats[shard])


class _Brakes:
    def __init__(self, deps: Deps, run: Run) -> None:
        self._deps = deps
        self._run = run
        self._lock = Lock()
        self._errors = 0
        self._stopped = False

    def off(self) -> bool:
        deps = self._deps
        if self._stopped or deps.stopping.is_set() or deps.seconds_left() < SECONDS_FOR_A_CONVERSATION:
            return False
        if deps.runs.stopped(self._run.id) is not None or is_doomed(deps.records, self._run.id):
            self._stopped = True
        return not self._stopped

    def note_forbidden(self) -> None:
        if not self._run.criteria.repeat:
            self._stopped = True
            with suppress(Outage):
                mark_doomed(self._deps.records, self._run.id)

    def note(self, *, failed: bool) -> None:
        with self._lock:
            self._errors = self._errors + 1 if failed else 0
            if self._errors == ERRORS_IN_A_ROW:
                self._stopped = True
                with suppress(Outage):
                    self._deps.runs.stop(self._run.id, f"stopped after {ERRORS_IN_A_ROW} errors in a row")
