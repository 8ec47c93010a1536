"""What `dryline check` and `dryline doctor` find, with this stack's secrets."""

from collections.abc import Callable
from typing import ClassVar

from dryline.deps import Deps
from dryline.model.base import Name
from dryline.model.catalog import Catalog
from dryline.model.errors import Outage
from dryline.model.run import RunResult
from dryline.runs.checkup import Checkup, check_up
from dryline.runs.doctor import PROBE_REQUEST, Diagnosis, diagnose
from dryline.runs.start import plan_run
from dryline.store.jobs import Job
from dryline.store.keys import Key
from dryline.store.scratch import ScratchRegistry
from dryline.web.access import needs
from dryline.web.jobs import Work, submit
from dryline.web.own_copy import OwnCopy

_PROBE_SECONDS = 720  # With the rest, within Lambda's 15 minutes.
_TEARDOWN_SECONDS = 60


class OfConfig(OwnCopy):
    config: Name | None = None


@needs("editor")
def check_team(deps: Deps, asker: Key, team: str, request: OfConfig) -> Job:
    """No model is asked. The job's result lists the `tools`, `notes`, `missing_secrets` and `mistakes`."""
    deps.teams.as_written(team)
    return submit(deps, asker, team, _Check(request=request))


@needs("editor")
def examine_assumptions(deps: Deps, asker: Key, team: str, request: OfConfig, public_url: str) -> Job:
    """Holds a short conversation with a probe agent, and calls one read. The job's result lists the `assumptions`."""
    deps.teams.as_written(team)
    return submit(deps, asker, team, _Doctor(request=request, public_url=public_url))


class _Check(Work):
    kind: ClassVar[str] = "check"
    request: OfConfig

    def do(self, deps: Deps, asker: Key, team: str) -> Checkup:
        return check_up(deps, self.request.catalog(deps, asker, team), self.request.config)


class _Doctor(Work):
    kind: ClassVar[str] = "doctor"
    request: OfConfig
    public_url: str

    def do(self, deps: Deps, asker: Key, team: str) -> Diagnosis:
        catalog = self.request.catalog(deps, asker, team)
        return diagnose(deps, catalog, self.request.config, lambda probe: _run_probe(deps, probe, self.public_url))


def _run_probe(deps: Deps, probe: Catalog, public_url: str) -> RunResult:
    run, cases = plan_run(deps, probe, PROBE_REQUEST, None, public_url)
    deps.runs.create(run, cases)
    deps.execute(run.id)
    _wait_until(deps, lambda: deps.runs.result(run.id) is not None, _PROBE_SECONDS)
    result = deps.runs.result(run.id)
    if result is None:
        why = f"the probe did not finish within {_PROBE_SECONDS // 60} minutes"
        deps.runs.stop(run.id, why)
        raise Outage(f"run {run.id}: {why}")
    # Teardown stores the result first, and deletes afterwards.
    _wait_until(deps, lambda: not ScratchRegistry(deps.records).of(run.id), _TEARDOWN_SECONDS)
    return result


def _wait_until(deps: Deps, holds: Callable[[], bool], seconds: float) -> None:
    deadline = deps.clock() + seconds
    while not holds() and deps.clock() < deadline:
        if deps.stopping.wait(0.25):
            raise Outage("the server stopped before the probe had finished")
