"""Starting, watching and cancelling runs."""

from collections import Counter
from typing import Literal

from dryline.deps import Deps
from dryline.model.base import Name, Record
from dryline.model.errors import BadInput, Outage
from dryline.model.run import Baseline, Gate, Run, RunRequest, Trigger
from dryline.model.team import Team
from dryline.runs.earlier import baseline_named, only_failed, scores_of
from dryline.runs.start import plan_run
from dryline.store.keys import Key
from dryline.web.access import needs
from dryline.web.own_copy import OwnCopy
from dryline.web.paging import PAGE, Cursor, Limit, Page, page_of

_MOST_COUNTED = 2_000


class StartRun(RunRequest, OwnCopy):
    baseline: Name | Baseline | None = None
    """A config or a run to compare failing cases with, or the tallies of a result file."""
    failed_in: Name | None = None
    """Only the cases that did not pass in this run."""


class RunHeading(Record):
    id: str
    team: str
    config: str
    platform: str
    suite: str | None
    chosen_cases: int = 0
    """How many cases were asked for by id."""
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
        known = dict(run) | dict(subject) | {"suite": run.request.suite, "chosen_cases": len(run.request.cases)}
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
    catalog, asked = request.catalog(deps, asker, team), _plain_request(request)
    if request.failed_in:
        narrowed = only_failed(deps, catalog, asked, scores_of(deps, team, request.failed_in))
        if narrowed is None:
            raise BadInput("every case passed in that run, so there is nothing to run again")
        asked = narrowed
    run, cases = plan_run(deps, catalog, asked, _baseline(deps, catalog.team, request.baseline, asked), public_url)
    deps.runs.create(run, cases)
    try:
        deps.execute(run.id)
    except Outage:
        # It may have started all the same, and the asker, who is told that it failed, will start another.
        deps.runs.stop(run.id, "the run could not be started")
        raise
    return _progress(deps, run)


def _plain_request(request: StartRun) -> RunRequest:
    if request.failed_in and (request.cases or request.tags):
        raise BadInput("failed_in chooses the cases itself, so it takes no cases or tags")
    return RunRequest(**{name: getattr(request, name) for name in RunRequest.model_fields})


def _baseline(deps: Deps, team: Team, given: str | Baseline | None, asked: RunRequest) -> Baseline | None:
    if isinstance(given, Baseline) and not given.config:
        return given  # Its tallies are all that is read, so its run may be from another machine.
    name = given.config if isinstance(given, Baseline) else given
    return baseline_named(deps, team, name, asked.config) if name else None


@needs("viewer")
def get_run(deps: Deps, asker: Key, team: str, run: str, *, estimate: bool = False) -> RunProgress:
    """Poll this until `state` is `finished`. With `estimate`, a large run tells only how many trials have `started`."""
    return _progress(deps, deps.runs.of_team(team, run), estimate=estimate)


@needs("editor")
def cancel_run(deps: Deps, asker: Key, team: str, run: str) -> RunProgress:
    """No more trials start. Those under way finish and are kept, and the gate cannot pass."""
    found = deps.runs.of_team(team, run)
    if found.finished_at is None:
        deps.runs.stop(run, f"cancelled by {asker.name}")
    return _progress(deps, found, estimate=True)


def _progress(deps: Deps, run: Run, *, estimate: bool = False) -> RunProgress:
    heading = dict(RunHeading.of(run))
    if run.finished_at is not None:
        return RunProgress(**heading, state="finished", planned=run.planned, trials={})
    trials: dict[str, int]
    if estimate and run.planned > _MOST_COUNTED:
        trials = {"started": deps.runs.roughly_started(run)}
    else:
        trials = dict(Counter(row.status for row in deps.runs.rows(run.id)))
    state: Literal["running", "stopping"] = "stopping" if deps.runs.stopped(run.id) else "running"
    return RunProgress(**heading, state=state, waiting=run.waiting, planned=run.planned, trials=trials)
