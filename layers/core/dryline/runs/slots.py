"""A worker's trials: those that it was dealt, and each further one as soon as its case wants it."""

from collections import Counter, deque
from threading import Condition, Lock, Semaphore
from weakref import WeakValueDictionary

from dryline.deps import Deps
from dryline.model.run import Run, Slot, TrialRow
from dryline.verdicts.gate import ATTEMPTS, still_wanted
from dryline.verdicts.thresholds import fixed_trials


class SlotQueue:
    """Only a comparison with a baseline waits for the next wave, since every case has a part in its threshold."""

    def __init__(self, deps: Deps, run: Run, shard: int) -> None:
        self._deps, self._run = deps, run
        self._waiting = deque(deps.runs.planned(run.id, shard))
        self._under_way = 0
        self._changed = Condition()
        self._dealt = Counter[str]()
        for slot in (each for each in self._waiting if each.side == "candidate"):
            self._dealt[slot.case] = max(self._dealt[slot.case], slot.index + 1)
        self._adaptive = {
            case.id: case
            for case in deps.runs.headings(run.id)
            if case.id in self._dealt and not fixed_trials(run.criteria, case.critical)
        }
        self._rows: dict[str, list[TrialRow]] = {case: [] for case in self._adaptive}
        for row in deps.runs.rows(run.id) if run.settled and self._rows else ():
            if row.case in self._rows and row.side == "candidate":
                self._rows[row.case].append(row)
        self._added = 0

    def take(self) -> Slot | None:
        """The next trial, once there is one. None when none is left and none is under way."""
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or not self._under_way)
            self._under_way += bool(self._waiting)
            return self._waiting.popleft() if self._waiting else None

    def done(self, row: TrialRow | None) -> None:
        with self._changed:
            more = self._follow_ups(row) if row else []
            # A case that is in doubt goes first, or its chain of trials would be the run's long tail.
            if row and row.status == "error":
                self._waiting.extend(more)
            else:
                self._waiting.extendleft(reversed(more))
            self._under_way -= 1
            self._added += len(more)
            self._changed.notify_all()
        if more:
            self._deps.publish("wave-planned", {"run": self._run.id, "trials": self._run.planned + self._added})

    def _follow_ups(self, row: TrialRow) -> list[Slot]:
        if row.status == "error":
            return [Slot(case=row.case, side=row.side, index=row.index, attempt=row.attempt + 1)] * (
                row.attempt + 1 < ATTEMPTS
            )
        if row.side != "candidate" or row.case not in self._rows:
            return []
        self._rows[row.case].append(row)
        wanted = still_wanted(self._adaptive[row.case], self._rows[row.case], self._run.criteria)
        more = [slot for slot in wanted if slot.index >= self._dealt[row.case]]
        self._dealt[row.case] += len(more)
        if not wanted:
            del self._rows[row.case]
        return more


class ConversationCaps:
    """One cap on the conversations of all the runs that a client has started together."""

    def __init__(self, _: Deps) -> None:
        self._caps: WeakValueDictionary[str, Semaphore] = WeakValueDictionary()
        self._lock = Lock()

    def of(self, run: Run) -> Semaphore:
        with self._lock:
            return self._caps.setdefault(run.request.together or run.id, Semaphore(run.request.concurrency))
