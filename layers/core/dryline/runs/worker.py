"""A worker: many conversations at once, since each mostly waits on a model."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from threading import Event, Lock, Semaphore

from dryline.deps import Deps
from dryline.dispatch.trials import new_token
from dryline.errors import DrylineError, Outage
from dryline.model.run import Run, Slot, TrialRow
from dryline.runs.ceiling import work_item, worker_budget
from dryline.runs.seats import holding_seats
from dryline.runs.slots import ConversationCaps, SlotQueue
from dryline.runs.teardown import clean_up_trials
from dryline.runs.trial import finish_trial, open_session, run_trial
from dryline.store.trials import trial_id
from dryline.threads import Workers, map_concurrently
from dryline.voice.dialling import dial
from dryline.voice.lines import lease_line

SECONDS_FOR_A_CONVERSATION = 360
ERRORS_IN_A_ROW = 40
_THREADS = Workers()


def launch_shard(deps: Deps, run_id: str, shard: int) -> None:
    """Hold a shard's trials. Those that it leaves, for lack of time or by dying, are planned in the next wave."""
    run = deps.runs.get(run_id)
    if run.request.mode == "voice":  # Its calls outlast it, and keep their seats until a later look finds them over.
        _start_trials(deps, run, shard, Event())
    else:
        with holding_seats(deps, run, shard) as turn_over:
            _start_trials(deps, run, shard, turn_over)


def _start_trials(deps: Deps, run: Run, shard: int, turn_over: Event) -> None:
    conditions, budget = _StopConditions(deps, run), worker_budget(deps, run, shard)

    def start(slot: Slot) -> TrialRow | None:
        with budget.tab(work_item(deps, run, slot)) as tab:
            if tab is None or turn_over.is_set() or not conditions.may_start():
                return None
            if run.request.mode == "voice":
                return dial_trial(deps, run, slot)
            if row := run_trial(deps, run, slot, partial(budget.check, tab)):
                tab.usage, tab.finished = row.usage, row.status != "error"
            return row

    def hold(slot: Slot) -> TrialRow | None:
        try:
            row = start(slot)
        except Outage:
            # The store failed this one trial. The next wave keeps what it stored, or holds it again.
            deps.publish("trial-dropped", {"run": run.id, "case": slot.case})
            conditions.note(failed=True)
            return None
        if row:
            conditions.note(failed=row.status == "error")
            if row.forbidden and row.side == "candidate":
                conditions.note_forbidden()
            deps.publish("trial-finished", {"run": run.id, "case": row.case, "status": row.status})
        return row

    if run.request.mode == "voice":
        map_concurrently(hold, deps.runs.planned(run.id, shard), run.seats[shard])
    else:
        _drain(SlotQueue(deps, run, shard), hold, run.seats[shard], deps.shared(ConversationCaps).of(run))


def _drain(queue: SlotQueue, hold: Callable[[Slot], TrialRow | None], seats: int, cap: Semaphore) -> None:
    """Hold each trial once it has a seat and room under the cap. After a crash none starts, and it is raised."""
    free, crashes = Semaphore(seats), list[BaseException]()

    def held(slot: Slot) -> None:
        row = None
        try:
            row = None if crashes else hold(slot)
        except BaseException as error:
            crashes.append(error)
        finally:
            queue.done(row)
            cap.release()
            free.release()

    while free.acquire() and (slot := queue.take()):
        cap.acquire()
        _THREADS.start(partial(held, slot))
    if crashes:
        raise crashes[0]


class _StopConditions:
    def __init__(self, deps: Deps, run: Run) -> None:
        self._deps = deps
        self._run = run
        self._lock = Lock()
        self._errors = 0
        self._stopped = False

    def may_start(self) -> bool:
        deps = self._deps
        if self._stopped or deps.stopping.is_set() or deps.seconds_left() < SECONDS_FOR_A_CONVERSATION:
            return False
        if deps.runs.stopped(self._run.id) is not None or deps.runs.failed_early(self._run.id):
            self._stopped = True
        return not self._stopped

    def note_forbidden(self) -> None:
        if self._run.request.fail_fast and not self._run.criteria.repeat:
            self._stopped = True
            with suppress(Outage):
                self._deps.runs.mark_failed_early(self._run.id)

    def note(self, *, failed: bool) -> None:
        with self._lock:
            self._errors = self._errors + 1 if failed else 0
            if self._errors == ERRORS_IN_A_ROW:
                self._stopped = True
                with suppress(Outage):
                    self._deps.runs.stop(self._run.id, f"stopped after {ERRORS_IN_A_ROW} errors in a row")


def dial_trial(deps: Deps, run: Run, slot: Slot) -> TrialRow | None:
    """Start a trial's phone call. Returns its row only if the trial is already over."""
    token = new_token()
    row = TrialRow.starting(slot, trial_id(token))
    try:
        line = lease_line(deps, run, slot.side, row.trial)
    except Outage as error:
        deps.runs.stop(run.id, str(error))
        return None
    if line is None:
        deps.runs.change(run.id, lambda latest: latest.replace(waiting=True))
        return None
    if not deps.runs.claim(run.id, row):
        deps.lines.release(line.number, row.trial)
        return None
    session, finished = open_session(deps, run, row, token), None
    try:
        dial(session, line)
    except DrylineError as error:
        session.fail(error)
        finished = finish_trial(session, run, row)
    # A teardown that came while the line was being changed had to leave it.
    if finished or deps.stopping.is_set() or deps.runs.stopped(run.id):
        clean_up_trials(deps, run, lambda trial: trial == row.trial)
    return finished
