"""The end of every run, however it came: close its trials, store the gate's decision, delete its scratch objects."""

from dryline.deps import Deps
from dryline.model.run import Run, RunResult, TrialRow
from dryline.runs.cleanup import Cleanup, clear_away
from dryline.runs.seats import release_seats
from dryline.runs.waves import settled_rows
from dryline.verdicts.gate import Held, decide

SECONDS_TO_HANG_UP = 10


def tear_down(deps: Deps, run_id: str, fault: str | None = None) -> RunResult:
    """Safe to call twice. With a `fault`, the run cannot pass."""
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
        result = conclude(deps, run, settled_rows(deps, run, fault or "the run ended first"))
    return deps.runs.finish(result, deps.clock())


def clean_up(deps: Deps, run_id: str) -> Cleanup:
    """The run stays among the unfinished, for a sweep to find, until nothing of it is left and its end is told."""
    run = deps.runs.get(run_id)
    cleanup = clear_away(deps, run, lambda trial: True, SECONDS_TO_HANG_UP)
    release_seats(deps, run)
    if run.finished_at is not None and not run.is_probe:
        deps.publish("run-finished", {"run": run.id, "team": run.team, "gate": run.gate})  # A stack passes it on once.
    if cleanup.left:
        deps.publish("scratch-left", {"run": run_id, "objects": len(cleanup.left)})
    elif run.finished_at is not None:
        deps.runs.cleaned_up(run_id)
    return cleanup


def gaps_in(deps: Deps, run: Run) -> list[str]:
    """All that keeps the run from passing, whatever its trials say."""
    uncompiled = "no cases were compiled from the recipes" if run.order else None
    return [gap for gap in (*run.gaps, uncompiled, deps.runs.stopped(run.id)) if gap]


def conclude(deps: Deps, run: Run, rows: list[TrialRow], held: Held = "live") -> RunResult:
    decision = decide(deps.runs.headings(run.id), rows, run.criteria, run.baseline, gaps_in(deps, run), held)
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
    )
