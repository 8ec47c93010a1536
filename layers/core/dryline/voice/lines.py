"""Borrowing a test line for one trial, and giving it back as it was."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from dryline.deps import Deps
from dryline.errors import DrylineError, NotFound, Outage
from dryline.model import limits
from dryline.model.run import Run, Side, Slot
from dryline.model.team import Team, TestLine
from dryline.platforms.base import platform_named
from dryline.platforms.phones import Phones
from dryline.platforms.scratch import is_scratch_name
from dryline.store.phone_calls import LineLease, PhoneCall, PhoneCalls, SavedRouting, ScratchCopy
from dryline.voice.callers import dialler_named

CHANGE_SECONDS = 120
LONGEST_QUEUE_SECONDS = 3_000  # For a call that its vendor still means to place. A hold lasts a little longer.
_PAUSE_SECONDS = 0.5


def lines_of(deps: Deps, run: Run, side: Side) -> list[TestLine]:
    return deps.snapshots.get(run.subjects[side].team_snapshot, Team).test_lines


def lease_line(deps: Deps, run: Run, side: Side, trial: str) -> TestLine | None:
    """Lease a test line, or give None if all are in use. Raises if one is free but for an unsettled loan."""
    fault = None
    for line in lines_of(deps, run, side):
        now = deps.clock()
        try:
            if (lapsed := deps.lines.stored(line.number)) and lapsed.loan and lapsed.expires_at <= now:
                return_line(deps, line.number, lapsed)
        except DrylineError as error:
            fault = Outage(f"test line {line.number} is still on an earlier run's copy: {error}")
        hold = LineLease(team=run.team, run=run.id, trial=trial, expires_at=now + limits.TRIAL_SECONDS)
        if deps.lines.hold(line.number, hold, now):
            if not _is_lent_elsewhere(deps, run, side, line):
                return line
            deps.lines.release(line.number, trial)
    if fault:
        raise fault
    return None


def _is_lent_elsewhere(deps: Deps, run: Run, side: Side, line: TestLine) -> bool:
    """Whether the line is lent to a Dryline with another store, such as a colleague's laptop."""
    with suppress(DrylineError):  # The trial will meet the same fault, and report it.
        phones = platform_named(run.subjects[side].platform).phones(deps, run.team)
        return is_scratch_name(phones.name_behind(phones.routing(str(line.phone_number_id))))
    return False


@contextmanager
def pointing(
    deps: Deps, phones: Phones, platform: str, line: TestLine, trial: str, copy: ScratchCopy
) -> Iterator[None]:
    """Point the line at the copy alone. Until the block ends, nobody restores it."""
    line_id = str(line.phone_number_id)
    original = phones.routing(line_id)
    if is_scratch_name(phones.name_behind(original)):
        raise Outage(f"another Dryline took test line {line.number} just now")
    loan = SavedRouting(
        platform=platform, account=phones.api.account, line_id=line_id, original=original, lent_to=copy.id
    )
    with _changing(deps, line.number, trial, loan) as held:
        if held is None:
            raise Outage(f"the trial lost its hold on test line {line.number}")
        phones.route(line_id, original | copy.routing)
        if phones.answerers(phones.routing(line_id)) != [copy.id]:
            raise Outage(f"test line {line.number} does not lead to the scratch copy alone, so it was not dialled")
        yield


@contextmanager
def _changing(deps: Deps, number: str, trial: str, loan: SavedRouting | None = None) -> Iterator[LineLease | None]:
    """Hold the right to change a line, or a slow party could undo the next one's work. None if it is not ours."""
    held = deps.lines.begin_change(number, trial, deps.clock(), CHANGE_SECONDS, loan)
    try:
        yield held
    finally:
        if held:
            deps.lines.end_change(number, trial)


def leases_of(deps: Deps, run: Run) -> dict[str, LineLease]:
    if run.request.mode != "voice" or run.rejudges:
        return {}
    numbers = {line.number for side in run.subjects for line in lines_of(deps, run, side)}
    holds = {number: deps.lines.stored(number) for number in sorted(numbers)}
    return {number: hold for number, hold in holds.items() if hold and hold.run == run.id and not hold.is_released}


def return_line(deps: Deps, number: str, hold: LineLease, patience: float = 0) -> None:
    """End the trial's call, restore the line if it is still ours, and free it. Raises if that must wait."""
    with _changing(deps, number, hold.trial) as held:
        if held is None:
            return
        if held.loan:
            phones = platform_named(held.loan.platform).phones(deps, held.team)
            if call := PhoneCalls(deps.records).of(held.trial):
                _wait_for_quiet(deps, phones, call, patience)
            _restore(phones, held.loan)
        deps.lines.release(number, held.trial)


def _restore(phones: Phones, loan: SavedRouting) -> None:
    try:
        routing = phones.routing(loan.line_id)
    except NotFound:
        if phones.api.account == loan.account:
            return  # The number itself is gone.
        raise
    if loan.lent_to in phones.answerers(routing):
        phones.route(loan.line_id, loan.original)
        if loan.lent_to in phones.answerers(phones.routing(loan.line_id)):
            raise Outage(f"{phones.api.vendor.name} took the change, and the line still leads to the copy")


def _wait_for_quiet(deps: Deps, phones: Phones, call: PhoneCall, patience: float) -> None:
    """Wait for a call that is still on its way, which a line restored too soon would give to the live agent."""
    give_up_at = time.monotonic() + patience
    while call.over_at is None and not hang_up(deps, phones, call) and _may_ring(deps, call):
        if time.monotonic() >= give_up_at:
            raise Outage("its test call may yet ring, and must not reach the agent that the line had")
        time.sleep(_PAUSE_SECONDS)


def hang_up(deps: Deps, phones: Phones, call: PhoneCall) -> bool:
    """End a call from both ends, since not every vendor can. True if the call is known to have arrived."""
    arrivals: list[str] = []
    with suppress(DrylineError):
        if call.id:
            dialler_named(deps, call.caller, call.team).hang_up(call.id)
    with suppress(DrylineError):
        arrivals = phones.arrivals(call)
        for each in arrivals:
            phones.hang_up(each)
    return bool(arrivals)


def _may_ring(deps: Deps, call: PhoneCall) -> bool:
    age = deps.clock() - call.placed_at
    if age > LONGEST_QUEUE_SECONDS:
        return False
    dialler = dialler_named(deps, call.caller, call.team)
    return dialler.may_ring(call.id) if call.id else age < dialler.ring_seconds


def with_a_free_line(deps: Deps, run: Run, slots: list[Slot], under_way: int) -> list[Slot]:
    """The slots for which a line is free, first trials first. The worker still has to win the line."""
    now, chosen = deps.clock(), list[Slot]()
    numbers = {side: [line.number for line in lines_of(deps, run, side)] for side in {slot.side for slot in slots}}
    free = {number for each in numbers.values() for number in each if deps.lines.holder(number, now) is None}
    for slot in sorted(slots, key=lambda slot: slot.index):
        number = next((each for each in numbers[slot.side] if each in free), None)
        if number and under_way + len(chosen) < run.request.concurrency:
            free.remove(number)
            chosen.append(slot)
    return chosen
