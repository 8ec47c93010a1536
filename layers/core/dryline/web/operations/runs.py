"""Starting, watching and cancelling runs."""

from collections import Counter
from dataclasses import replace
from typing import Literal

from pydantic import Field

from dryline.deps import Deps
from dryline.model import limits
from dryline.model.base import JsonObject, Record
from dryline.model.case import Case
from dryline.model.catalog import Catalog
from dryline.model.errors import Outage
from dryline.model.run import Baseline, Gate, Run, RunRequest, Trigger
from dryline.runs.start import plan_run
from dryline.store.keys import Key
from dryline.web.access import needs
from dryline.web.mistakes import refuse_mistakes
from dryline.web.operations.cases import check_vendor_id
from dryline.web.operations.teams import changed
from dryline.web.paging import PAGE, Cursor, Limit, Page, page_of
from dryline.web.privileges import check_team_change


class StartRun(RunRequest):
    baseline: Baseline | None = None
    team_changes: JsonObject = Field(default_factory=dict)
    """For this run alone, such as a candidate under `configs`. Roles apply as when a team is changed."""
    own_cases: list[Case] | None = Field(None, max_length=limits.CASES_PER_RUN)
    """For this run alone, in place of the stored cases."""


class RunHeading(Record):
    id: str
    team: str
    config: str
    platform: str
    suite: str | None
    rejudges: str | None
    trigger: Trigger
    reference: str | None
    created_at: float
    finished_at: float | None
    gate: Gate | None
    counts: dict[Gate, int]
    """Cases by status, once finished."""

    @classmethod
    def of(cls, run: Run) -> "RunHeading":
        subject = run.subjects["candidate"]
        known = dict(run) | dict(subject) | {"suite": run.request.suite}
        return RunHeading(**{name: known[name] for name in RunHeading.model_fields})


class RunProgress(RunHeading):
    state: Literal["running", "stopping", "finished"]
    waiting: bool = False
    """Other runs hold all the conversations that the stack allows at once."""
    planned: int
    """Trials so far. It grows while the gate wants more."""
    trials: dict[str, int]
    """By status, while the run goes on."""


@needs("viewer")
def list_runs(deps: Deps, asker: Key, team: str, *, cursor: Cursor = None, limit: Limit = PAGE) -> Page[RunHeading]:
    """Newest first."""
    deps.teams.as_written(team)
    runs = deps.runs.newest_first(team, deps.runs.of_team(team, cursor) if cursor else None, limit + 1)
    return page_of(map(RunHeading.of, runs), limit, lambda run: run.id)


@needs("editor")
def start_run(deps: Deps, asker: Key, team: str, request: StartRun, public_url: str) -> RunProgress:
    """Whatever can be refused is refused now, before anything is spent."""
    asked = RunRequest.model_validate(request.model_dump(include=set(RunRequest.model_fields)))
    if request.baseline and request.baseline.run:
        deps.runs.of_team(team, request.baseline.run)
    run, cases = plan_run(deps, _catalog(deps, asker, team, request), asked, request.baseline, public_url)
    deps.runs.create(run, cases)
    try:
        deps.execute(run.id)
    except Outage:
        # It may have started all the same, and the asker, who is told that it failed, will start another.
        deps.runs.stop(run.id, "the run could not be started")
        raise
    return _progress(deps, run)


def _catalog(deps: Deps, asker: Key, team: str, request: StartRun) -> Catalog:
    before = deps.teams.as_written(team)
    # Schedules play no part in a run, and may name a suite that this copy lacks.
    after = changed(before, request.team_changes | {"schedules": None})
    check_team_change(asker, before, after)
    catalog = replace(deps.teams.catalog(team), team=deps.teams.with_global_defaults(after))
    if request.own_cases is None:
        return catalog
    repeated = [name for name, times in Counter(case.id for case in request.own_cases).items() if times > 1]
    refuse_mistakes((("own_cases",), f"two cases have the id {name}") for name in repeated)
    for case in request.own_cases:
        check_vendor_id(deps, asker, team, case)
    return replace(catalog, cases={case.id: case for case in request.own_cases})


@needs("viewer")
def get_run(deps: Deps, asker: Key, team: str, run: str) -> RunProgress:
    """Poll this until `state` is `finished`."""
    return _progress(deps, deps.runs.of_team(team, run))


@needs("editor")
def cancel_run(deps: Deps, asker: Key, team: str, run: str) -> RunProgress:
    """No more trials start. Those under way finish and are kept, and the gate cannot pass."""
    found = deps.runs.of_team(team, run)
    if found.finished_at is None:
        deps.runs.stop(run, f"cancelled by {asker.name}")
    return _progress(deps, found)


def _progress(deps: Deps, run: Run) -> RunProgress:
    heading = dict(RunHeading.of(run))
    if run.finished_at is not None:
        return RunProgress(**heading, state="finished", planned=run.planned, trials={})
    trials: dict[str, int] = dict(Counter(row.status for row in deps.runs.rows(run.id)))
    state: Literal["running", "stopping"] = "stopping" if deps.runs.stopped(run.id) else "running"
    return RunProgress(**heading, state=state, waiting=run.waiting, planned=run.planned, trials=trials)
