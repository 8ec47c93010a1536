"""Running teams from their folders on this machine."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from dryline.deps import Deps
from dryline.model.catalog import Catalog
from dryline.model.run import Baseline, RunRequest
from dryline.reports.report import Report
from dryline.runs.start import plan_run
from dryline_cli.driver import drive
from dryline_cli.progress import Progress


@dataclass(frozen=True)
class Job:
    catalog: Catalog
    request: RunRequest
    baseline: Baseline | None = None


def run_jobs(deps: Deps, jobs: Sequence[Job], public_url: str | None = None, port: int = 0) -> Iterator[Report]:
    """Every team is checked before the first one runs."""
    for run, cases in [plan_run(deps, job.catalog, job.request, job.baseline, public_url) for job in jobs]:
        deps.runs.create(run.but(created_at=deps.clock()), cases)
        deps.publish = progress = Progress(run.team)
        try:
            result = drive(deps, run.id)
        finally:
            progress.close()
        yield Report.from_store(deps, result)
