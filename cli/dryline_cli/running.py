"""Running teams from their folders on this machine."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass

from dryline.deps import Deps
from dryline.model.base import JsonObject
from dryline.model.case import Case
from dryline.model.catalog import Catalog
from dryline.model.config import Agent
from dryline.model.run import Baseline, Run, RunRequest
from dryline.model.values import counted
from dryline.platforms.registry import platform_named
from dryline.reports.report import Report
from dryline.runs.lines import holds_of
from dryline.runs.start import plan_run
from dryline.store.scratch import ScratchRegistry
from dryline_cli.console import complain, say, warn
from dryline_cli.driver import drive
from dryline_cli.liveness import sweep_killed_runs
from dryline_cli.local import home
from dryline_cli.progress import Progress


@dataclass(frozen=True)
class Job:
    catalog: Catalog
    request: RunRequest
    baseline: Baseline | None = None


def run_jobs(deps: Deps, jobs: Sequence[Job], public_url: str | None = None, port: int = 0) -> Iterator[Report]:
    """Every team is checked before the first one runs."""
    planned = [plan_run(deps, job.catalog, job.request, job.baseline, public_url) for job in jobs]
    platforms = [platform_named(subject.platform) for run, _ in planned for subject in run.subjects.values()]
    needed = any(platform.needs_public_url for platform in platforms)
    _clear_up_earlier_runs(deps)
    with ExitStack() as until_done:
        if public_url and needed:
            from dryline_cli.tunnel import behind_tunnel  # It loads a web server, which other runs can do without.

            until_done.enter_context(behind_tunnel(deps, public_url, port))
        for run, cases in planned:
            yield _run(deps, run, cases)


def _clear_up_earlier_runs(deps: Deps) -> None:
    cleanup = sweep_killed_runs(deps, home())
    if cleanup.removed:
        warn(f"removed {counted(len(cleanup.removed), 'scratch object')} that an earlier run left at a vendor")
    if cleanup.left:
        warn(f"an earlier run is not yet cleared up, as `dryline sweep` will show: {cleanup.left[0]}")


def _run(deps: Deps, run: Run, cases: list[Case]) -> Report:
    deps.runs.create(run.but(created_at=deps.clock()), cases)
    for note in deps.snapshots.get(run.subjects["candidate"].agent_snapshot, Agent).notes:
        say(f"note: {note}", "yellow")
    progress, is_told = Progress(run.team), False

    def publish(kind: str, detail: JsonObject) -> None:
        nonlocal is_told
        if kind == "line-waiting" and not is_told:
            is_told = True
            warn("waiting for a test line. If the run that has it was killed, use `dryline sweep` where that ran")
        progress(kind, detail)

    deps.publish = publish
    try:
        result = drive(deps, run.id)
    finally:
        progress.close()
    for number in holds_of(deps, run):
        complain(f"test line {number} is not yet back on its own config: run `dryline sweep`")
    if left := ScratchRegistry(deps.records).of(run.id):
        complain(f"{counted(len(left), 'scratch object')} may still be at the vendor: run `dryline sweep`")
    return Report.from_store(deps, result)
