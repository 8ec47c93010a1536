"""How fast a run goes: as many calls as it has free test lines, and looks that fit in an execution's history."""

from dryline.deps import Deps
from dryline.model.run import Run, Slot, TrialRow
from dryline.runs.lines import lines_of
from dryline.store.calls import Calls

MOST_ERRORS_AT_FIRST = 10
FIRST_WAIT_SECONDS = 5
LONGEST_WAIT_IN_A_QUEUE_SECONDS = 60
MOST_EVENTS = 23_000  # Step Functions allows 25,000, and retries and teardown need some.
_EVENTS_A_LOOK, _EVENTS_A_WORKER = 9, 11
_LOOKS_AT_EACH_PACE = 100


def with_a_free_line(deps: Deps, run: Run, slots: list[Slot], under_way: int) -> list[Slot]:
    """First trials first. The worker still has to win the line."""
    now, chosen = deps.clock(), list[Slot]()
    numbers = {side: [line.number for line in lines_of(deps, run, side)] for side in {slot.side for slot in slots}}
    free = {number for each in numbers.values() for number in each if deps.lines.holder(number, now) is None}
    for slot in sorted(slots, key=lambda slot: slot.index):
        number = next((each for each in numbers[slot.side] if each in free), None)
        if number and under_way + len(chosen) < run.request.concurrency:
            free.remove(number)
            chosen.append(slot)
    return chosen


def stop_if_nothing_works(deps: Deps, run: Run, rows: list[TrialRow]) -> None:
    """Every call costs money, and a line that is set up wrongly spoils them all."""
    ended = [row for row in rows if row.status != "running"]
    if len(ended) >= MOST_ERRORS_AT_FIRST and all(row.status == "error" for row in ended):
        deps.runs.stop(run.id, f"stopped because the first {len(ended)} calls were all errors")


def next_look(deps: Deps, run: Run, workers: int, runs_ahead: int = 0) -> int:
    """Seconds until a run looks again at its calls or at the queue. They grow so that a day fits in its history."""
    events = Calls(deps.records).add_history(run.id, _EVENTS_A_LOOK + _EVENTS_A_WORKER * workers)
    if events > MOST_EVENTS:
        deps.runs.stop(run.id, "stopped at the most steps that a run can take: add test lines, or run fewer cases")
    # Each look costs state transitions, so a run far back in the queue looks less often.
    in_the_queue = min(FIRST_WAIT_SECONDS * (1 + runs_ahead), LONGEST_WAIT_IN_A_QUEUE_SECONDS)
    return max(in_the_queue, FIRST_WAIT_SECONDS * (1 + events // (_EVENTS_A_LOOK * _LOOKS_AT_EACH_PACE)))
