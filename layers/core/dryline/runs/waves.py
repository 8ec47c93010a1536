"""Between waves of trials: take stock, ask the gate, and plan the next wave."""

from dryline.deps import Deps
from dryline.model.base import Record
from dryline.model.run import Run, Slot, TrialRow
from dryline.runs.ceiling import affordable_calls, affordable_seats, costs_of, stop_at_ceiling
from dryline.runs.generation import compile_for_run
from dryline.runs.seats import take_seats, take_worker
from dryline.runs.teardown import clean_up_trials
from dryline.runs.trial import finish_trial, session_of, settle_orphans
from dryline.store.phone_calls import PhoneCalls
from dryline.threads import map_concurrently
from dryline.verdicts.gate import decide
from dryline.voice.lines import leases_of, with_a_free_line
from dryline.voice.polling import CallPoller

MOST_IDLE_WAVES = 3
MOST_ERRORS_AT_FIRST = 10
FIRST_WAIT_SECONDS = 5
LONGEST_WAIT_IN_A_QUEUE_SECONDS = 60
MOST_EVENTS = 23_000  # Step Functions allows 25,000, and retries and teardown need some.
_EVENTS_A_LOOK, _EVENTS_A_WORKER = 9, 11
_LOOKS_AT_EACH_PACE = 100
_CASES_A_WORKER = 5  # With fewer, whole cases would be shared out unevenly.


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


def first_wave(deps: Deps, run_id: str) -> Step:
    """Compile the cases that the run lacks, once a worker is free for that, and plan its first wave."""
    run = deps.runs.get(run_id)
    if run.pending_recipes and not deps.runs.stopped(run.id):
        grant = take_worker(deps, run)
        deps.runs.change(run.id, lambda latest: latest.replace(waiting=not grant.seats))
        if not grant.seats:
            wait = next_poll_seconds(deps, run, 0, grant.ahead)
            return Step(run=run.id, shards=[], done=False, waiting=True, wait_seconds=wait, generating=True)
        compile_for_run(deps, run)
    return next_wave(deps, run.id)


def next_wave(deps: Deps, run_id: str) -> Step:
    run = deps.runs.get(run_id)
    is_voice = run.request.mode == "voice"
    on_calls = _poll_calls(deps, run) if is_voice else set()
    rows = settle_orphans(deps, run, "the worker that held this trial died, or could not store it", on_calls)
    if is_voice:
        clean_up_trials(deps, run, lambda trial: trial not in on_calls)
        stop_if_nothing_works(deps, run, rows)
    slots = decide(deps.runs.headings(run.id), rows, run.criteria, run.baseline, fail_fast=run.request.fail_fast).wanted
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
    with_a_line = {hold.trial for hold in leases_of(deps, run).values()}
    on_lines = [row for row in rows if row.trial in with_a_line]
    grant = take_seats(deps, run, affordable_seats(deps, run, costs, ready), ready, on_lines)
    workers = len(grant.seats)
    # A worker does not wait for the calls that it dials, so it is given only one for each seat.
    _deal(deps, run, ready[: sum(grant.seats)] if is_voice else ready, workers)
    turn = {"wave": run.wave + bool(workers), "seats": grant.seats, "waiting": not (workers or on_calls)}
    deps.runs.change(run.id, lambda latest: latest.replace(**turn, **progress, idle_waves=idle_waves))
    wait = next_poll_seconds(deps, run, workers, grant.ahead) if is_voice or not workers else 0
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
    places = {case: place for place, case in enumerate(dict.fromkeys(slot.case for slot in slots))}
    # A worker that has all of a case's trials can tell when it wants more.
    by_case = len(places) >= _CASES_A_WORKER * workers and run.request.mode != "voice"
    for shard in range(workers):
        dealt = [slot for slot in slots if places[slot.case] % workers == shard] if by_case else slots[shard::workers]
        deps.runs.plan(run.id, shard, dealt)


def stop_if_nothing_works(deps: Deps, run: Run, rows: list[TrialRow]) -> None:
    """Stop a run whose first calls are all errors: each costs money, and a wrongly set line spoils them all."""
    ended = [row for row in rows if row.status != "running"]
    if len(ended) >= MOST_ERRORS_AT_FIRST and all(row.status == "error" for row in ended):
        deps.runs.stop(run.id, f"stopped because the first {len(ended)} calls were all errors")


def next_poll_seconds(deps: Deps, run: Run, workers: int, runs_ahead: int = 0) -> int:
    """Seconds until a run looks again at its calls or at the queue. They grow so that a day fits in its history."""
    events = PhoneCalls(deps.records).add_history(run.id, _EVENTS_A_LOOK + _EVENTS_A_WORKER * workers)
    if events > MOST_EVENTS:
        deps.runs.stop(run.id, "stopped at the most steps that a run can take: add test lines, or run fewer cases")
    # Each look costs state transitions, so a run far back in the queue looks less often.
    in_the_queue = min(FIRST_WAIT_SECONDS * (1 + runs_ahead), LONGEST_WAIT_IN_A_QUEUE_SECONDS)
    return max(in_the_queue, FIRST_WAIT_SECONDS * (1 + events // (_EVENTS_A_LOOK * _LOOKS_AT_EACH_PACE)))


def _poll_calls(deps: Deps, run: Run) -> set[str]:
    """Finish the trials whose phone calls are complete, and return the ids of the rest."""

    def is_under_way(row: TrialRow) -> bool:
        call = PhoneCalls(deps.records).of(row.trial)
        if call is None or deps.trials.outcome(row.trial) is not None:
            return False
        session = session_of(deps, run, row, deps.trials.journal(row.trial))
        if not (poller := CallPoller(session, call)).poll():
            return True
        row = finish_trial(session, run, row, poller.patience)
        deps.publish("trial-finished", {"run": run.id, "case": row.case, "status": row.status})
        return False

    running = [row for row in deps.runs.rows(run.id) if row.status == "running"]
    under_way = map_concurrently(is_under_way, running, run.request.concurrency)
    return {row.trial for row, is_on in zip(running, under_way, strict=True) if is_on}
