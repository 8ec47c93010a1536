"""What `--baseline` and `--failed` make of a job. On a laptop, an earlier run may also be a result file."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from dryline.deps import Deps
from dryline.formats.result_file import read_result_file
from dryline.model.base import is_name
from dryline.model.errors import BadInput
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
        if job.request.cases or job.request.tags:
            raise BadInput("--failed chooses the cases itself, so it takes no --case or --tag")
        scores = (
            read_result_file(Path(earlier), team) if earlier and _is_file(earlier) else scores_of(deps, team, earlier)
        )
        if request := only_failed(deps, job.catalog, job.request, scores):
            narrowed.append(replace(job, request=request))
    if not narrowed:
        raise BadInput("every case passed in that run, so there is nothing to run again")
    return narrowed


def _is_file(name: str) -> bool:
    return bool(name) and (not is_name(name) or name.endswith(".json") or Path(name).is_file())
