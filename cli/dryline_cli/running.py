"""Running teams from their folders on this machine."""

from collections.abc import Iterator, Sequence

from dryline.deps import Deps
from dryline.model.catalog import Catalog
from dryline.model.run import RunRequest
from dryline.reports.report import Report
from dryline.runs.start import plan_run
from dryline_cli.driver import drive
from dryline_cli.progress import Progress


def run_teams(deps: Deps, catalogs: Sequence[Catalog], request: RunRequest) -> Iterator[Report]:
    """Every team is checked before the first one runs."""
    for run, cases in [plan_run(deps, catalog, request) for catalog in catalogs]:
        deps.runs.create(run.but(created_at=deps.clock()), cases)
        deps.publish = progress = Progress(run.team)
        try:
            result = drive(deps, run.id)
        finally:
            progress.close()
        yield Report.from_store(deps, result)
