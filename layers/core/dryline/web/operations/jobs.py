"""Watching a job."""

from dryline.deps import Deps
from dryline.store.jobs import Job, Jobs
from dryline.store.keys import Key
from dryline.web.access import needs
from dryline.web.jobs import NO_TEAM


@needs("viewer")
def get_job(deps: Deps, asker: Key, team: str, job: str) -> Job:
    """Poll this until `state` is `done`, with a `result`, or `failed`, with an `error`."""
    return Jobs(deps.records).of_team(team, job, deps.clock())


@needs("admin")
def get_admin_job(deps: Deps, asker: Key, job: str) -> Job:
    """A job that belongs to no team."""
    return Jobs(deps.records).of_team(NO_TEAM, job, deps.clock())
