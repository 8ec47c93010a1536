"""Tearing down after runs that could not do so themselves."""

from collections.abc import Callable

from dryline.deps import Deps
from dryline.model.errors import DrylineError, NotFound
from dryline.model.run import Run
from dryline.runs.cleanup import Cleanup, remove_scratch
from dryline.runs.teardown import clean_up, close_run
from dryline.store.scratch import ScratchRegistry

LONGEST_RUN_SECONDS = 86_400


def sweep(deps: Deps, is_dead: Callable[[Run], bool] | None = None) -> list[str]:
    """What it removed."""
    return sweep_in_detail(deps, is_dead).removed


def sweep_in_detail(deps: Deps, is_dead: Callable[[Run], bool] | None = None) -> Cleanup:
    """A run is alive until it has a result, unless `is_dead` says otherwise. By default, its age decides."""
    total = Cleanup()
    # A worker that outlived its run's teardown can leave an object after the run is off the list.
    for run_id in sorted({*deps.runs.unfinished(), *(each.run for each in ScratchRegistry(deps.records).of())}):
        try:
            run = deps.runs.get(run_id)
            if run.finished_at is None:
                if not (is_dead(run) if is_dead else deps.clock() - run.created_at > LONGEST_RUN_SECONDS):
                    continue
                close_run(deps, run.id, "the process that held this run died")
            cleanup = clean_up(deps, run.id)
        except NotFound:  # Its records have expired, which those of scratch objects never do.
            cleanup = remove_scratch(deps, ScratchRegistry(deps.records).of(run_id))
        except DrylineError as error:
            cleanup = Cleanup(left=[f"run {run_id}: {error}"])
        total.removed += cleanup.removed
        total.left += cleanup.left
    return total
