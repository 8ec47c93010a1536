"""Tearing down a stack's runs, including those whose execution ended without doing so."""

from dryline.deps import Deps
from dryline.model.errors import DrylineError, NotFound
from dryline.runs.teardown import tear_down

NEVER_STARTED_SECONDS = 3_600  # A run that only judges again has no execution, and takes less than this.
_ENDINGS = {
    "ABORTED": "the run's execution was aborted",
    "TIMED_OUT": "the run's execution timed out",
    "FAILED": "the run's execution failed",
    "SUCCEEDED": None,
}


def close_abandoned_runs(deps: Deps) -> list[str]:
    """One run that cannot be closed does not keep the others open."""
    closed, failure = [], None
    for run in deps.runs.unfinished():
        try:
            closed += [run] * close_if_abandoned(deps, run)
        except DrylineError as error:
            failure = error
    if failure:
        raise failure
    return closed


def close_if_abandoned(deps: Deps, run_id: str) -> bool:
    status = deps.execution_status(run_id)
    if status is not None and status not in _ENDINGS:
        return False
    try:
        run = deps.runs.get(run_id)
    except NotFound:  # It has expired, or someone started an execution by hand.
        return False
    if status is None and deps.clock() - run.created_at < NEVER_STARTED_SECONDS:
        return False
    tear_down(deps, run_id, _ENDINGS[status] if status else "the run was never started, or its worker died")
    return True
