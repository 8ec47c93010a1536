"""What `--baseline` and `--failed` make of a job. An earlier run may also be given as a result file."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from dryline.deps import Deps
from dryline.formats.result_file import read_result_file
from dryline.model.base import is_name
from dryline.model.errors import BadInput
from dryline.model.run import Baseline
from dryline.reports.report import Report
from dryline.runs.earlier import baseline_named, baseline_of, only_failed, scores_of
from dryline_cli.running import Job


def against(deps: Deps, job: Job, baseline: str) -> Job:
    team = job.catalog.team
    if baseline not in team.configs and _is_file(baseline):
        return replace(job, baseline=baseline_of(read_result_file(Path(baseline), team.id)))
    return replace(job, baseline=baseline_named(deps, team, baseline, job.request.config))


def rerunning(deps: Deps, jobs: Sequence[Job], earlier: str | None) -> list[Job]:
    """A team with no failure is left out."""
    narrowed = []
    for job in jobs:
        team = job.catalog.team.id
        scores = (
            read_result_file(Path(earlier), team) if earlier and _is_file(earlier) else scores_of(deps, team, earlier)
        )
        if request := only_failed(deps, job.catalog, job.request, scores):
            narrowed.append(replace(job, request=request))
    if not narrowed:
        raise BadInput("every case passed in that run, so there is nothing to run again")
    return narrowed


def run_on_stack(
    deps: Deps, url: str, jobs: Sequence[Job], baseline: str | None, failed_in: str | None
) -> Iterator[Report]:
    """Files are read here. The names of configs and runs are the stack's to look up."""
    from dryline.web.operations.runs import StartRun
    from dryline_cli.remote import Remote
    from dryline_cli.remote_running import run_jobs_remotely

    if failed_in and _is_file(failed_in):
        jobs = rerunning(deps, jobs, failed_in)
    elif failed_in:
        jobs = [replace(job, request=StartRun(**dict(job.request), failed_in=failed_in)) for job in jobs]
    if baseline is not None:
        named = Baseline(label=baseline, config=baseline)
        jobs = [
            replace(job, baseline=named)
            if is_name(baseline) and not _is_file(baseline)
            else against(deps, job, baseline)
            for job in jobs
        ]
    return run_jobs_remotely(Remote.at(url), jobs)


def _is_file(name: str) -> bool:
    return bool(name) and (not is_name(name) or name.endswith(".json") or Path(name).is_file())
