"""The end of every run, however it came: closing its trials, cleaning up, and sweeping for runs that died."""

from collections.abc import Callable
from dataclasses import replace

from dryline.deps import Deps
from dryline.errors import DrylineError, NotFound
from dryline.model.run import Run, RunResult, TrialRow
from dryline.platforms.cleanup import Cleanup, remove_scratch
from dryline.platforms.scratch import ScratchRegistry
from dryline.runs.seats import release_seats
from dryline.runs.trial import settle_orphans
from dryline.verdicts.gate import Held, decide
from dryline.voice.lines import leases_of, return_line

SECONDS_TO_HANG_UP = 10
NEVER_STARTED_SECONDS = 3_600  # A run that only judges again has no execution, and takes less than this.


def tear_down(deps: Deps, run_id: str, fault: str | None = None) -> RunResult:
    """Close a run and clean up after it. Safe to call twice. With a `fault`, the run cannot pass."""
    try:
        return close_run(deps, run_id, fault)
    finally:
        clean_up(deps, run_id)


def close_run(deps: Deps, run_id: str, fault: str | None) -> RunResult:
    run = deps.runs.get(run_id)
    if fault:
        deps.runs.stop(run.id, fault)
    result = deps.runs.result(run.id)
    if result is None:
        result = run_result(deps, run, settle_orphans(deps, run, fault or "the run ended first"))
    return deps.runs.finish(result, deps.clock())


def clean_up(deps: Deps, run_id: str) -> Cleanup:
    """Remove what a run left, and announce its end. Until both are done, a sweep finds it among the unfinished."""
    run = deps.runs.get(run_id)
    cleanup = clean_up_trials(deps, run, lambda trial: True, SECONDS_TO_HANG_UP)
    release_seats(deps, run)
    if run.finished_at is not None and not run.is_aside:
        deps.publish("run-finished", {"run": run.id, "team": run.team, "gate": run.gate})  # A stack passes it on once.
    if cleanup.left:
        deps.publish("scratch-left", {"run": run_id, "objects": len(cleanup.left)})
    elif run.finished_at is not None:
        deps.runs.cleaned_up(run_id)
    return cleanup


def gaps_in(deps: Deps, run: Run) -> list[str]:
    """All that keeps the run from passing, whatever its trials say."""
    uncompiled = "no cases were compiled from the recipes" if run.pending_recipes else None
    return [gap for gap in (*run.gaps, uncompiled, deps.runs.stopped(run.id)) if gap]


def run_result(deps: Deps, run: Run, rows: list[TrialRow], held: Held = "live") -> RunResult:
    decision = decide(deps.runs.headings(run.id), rows, run.criteria, run.baseline, gaps_in(deps, run), held)
    if run.unchanged and not decision.cases and not gaps_in(deps, run):
        decision = replace(decision, gate="pass", reasons=[])
    candidate = run.subjects["candidate"]
    return RunResult(
        run=run.id,
        team=run.team,
        config=candidate.config,
        platform=candidate.platform,
        gate=decision.gate,
        reasons=decision.reasons,
        pass_k=decision.pass_k,
        cases=decision.cases,
        usage=sum((row.usage for row in rows), deps.runs.generation_usage(run.id)),
        seconds=deps.clock() - run.created_at,
        unchanged=run.unchanged,
        other_mode=run.other_mode,
    )


def clean_up_trials(deps: Deps, run: Run, is_over: Callable[[str], bool], patience: float = 0) -> Cleanup:
    """Restore the lines of the trials that are over, then delete the copies to which no line leads."""
    left = {}
    for number, hold in leases_of(deps, run).items():
        try:
            if is_over(hold.trial):
                return_line(deps, number, hold, patience)
        except DrylineError as error:
            left[hold.trial] = f"test line {number} is not yet restored after run {run.id}: {error}"
    objects = ScratchRegistry(deps.records).of(run.id)
    cleanup = remove_scratch(deps, [each for each in objects if is_over(each.trial) and each.trial not in left])
    cleanup.left += left.values()
    return cleanup


_ENDINGS = {
    "ABORTED": "the run's execution was aborted",
    "TIMED_OUT": "the run's execution timed out",
    "FAILED": "the run's execution failed",
    "KILLED": "the process that held this run died",
    "SUCCEEDED": None,
    None: "the run was never started, or its worker died",
}


def sweep(deps: Deps, only: str | None = None) -> Cleanup:
    """Close the runs that have died, and remove what finished ones left at a vendor. One failure stops no other."""
    total, scratch = Cleanup(), ScratchRegistry(deps.records)
    # A worker that outlived its run's teardown can leave an object after the run is off the list.
    for run_id in [only] if only else sorted({*deps.runs.unfinished(), *(each.run for each in scratch.of())}):
        try:
            run = deps.runs.get(run_id)
            if run.finished_at is None:
                status = deps.execution_status(run.id)
                if status not in _ENDINGS or (status is None and deps.clock() - run.created_at < NEVER_STARTED_SECONDS):
                    continue
                close_run(deps, run.id, _ENDINGS[status])
                total.closed.append(run.id)
            cleanup = clean_up(deps, run.id)
        except NotFound:  # Its records have expired, which those of scratch objects never do.
            cleanup = remove_scratch(deps, scratch.of(run_id))
        except DrylineError as error:
            cleanup = Cleanup(left=[f"run {run_id}: {error}"])
            total.failed.append(run_id)
        total.removed += cleanup.removed
        total.left += cleanup.left
    return total
