"""Starting, watching and cancelling runs, and those that only judge among them."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field, PlainSerializer, PlainValidator

from dryline.deps import Deps
from dryline.errors import NotFound
from dryline.model.base import JsonObject, Name, Record
from dryline.model.bundle import TeamBundle
from dryline.model.config import Agent
from dryline.model.run import Baseline, Gate, Run, RunRequest, Side, Trigger
from dryline.model.values import text_at
from dryline.model.variant import Variant
from dryline.operations.access import FIRST_KEY, may
from dryline.operations.base import PAGE, Context, Cursor, Limit, Page, operation, page_of
from dryline.operations.overlay import TeamOverlay
from dryline.platforms.base import platform_named
from dryline.platforms.recorded import CallForCase, as_read, call_for_case
from dryline.runs import start
from dryline.runs.baselines import Scores, finished_run, only_failed
from dryline.runs.rejudge import judge_run, start_judging_calls, start_rejudging
from dryline.store.trials import partition
from dryline.threads import map_concurrently

_MOST_COUNTED = 2_000
_FLEET_READERS = 16


class StartRun(RunRequest, TeamOverlay):
    baseline: Name | Baseline | None = Field(
        None, description="A config or a run to compare failing cases with, or the tallies of a result file."
    )
    baseline_variant: Variant | None = Field(
        None, description="What else was different when the baseline config stood."
    )
    failed_in: Name | Scores | None = Field(
        None, description="Only the cases that did not pass in this run, or in this result file."
    )

    def needs_knowledge(self, bundle: TeamBundle) -> bool:
        has_recipes = any(suite.recipes for suite in bundle.team.suites.values())
        return has_recipes or any(case.origin and case.origin.recipe for case in bundle.cases.values())


class RunHeading(Record):
    id: str
    team: str
    config: str
    platform: str
    suite: str | None
    chosen_cases: int = Field(0, description="How many cases were asked for by id.")
    rejudges: str | None
    trigger: Trigger
    reference: str | None
    created_at: float
    finished_at: float | None
    gate: Gate | None
    counts: dict[Gate, int] = Field(description="Cases by status, once finished.")
    flaky: int = Field(0, description="How many of the cases that passed also failed a trial.")
    known_failures: int = Field(0, description="How many of the cases that failed were excused by the baseline.")
    stopped: str | None = Field(None, description="Why it ended early, such as `cancelled by NAME`.")
    tags: list[str] = Field(default_factory=list, description="Those that it was narrowed to.")
    other_mode: list[str] = Field(default_factory=list, description="The cases that `skip_other_modes` left out.")

    @classmethod
    def of(cls, run: Run) -> "RunHeading":
        subject = run.subjects["candidate"]
        known = dict(run) | dict(subject) | {"suite": run.request.suite, "chosen_cases": len(run.request.cases)}
        known["tags"] = run.request.tags
        return RunHeading(**{name: known[name] for name in RunHeading.model_fields})


class RunProgress(RunHeading):
    state: Literal["running", "stopping", "finished"]
    waiting: bool = Field(False, description="Other runs hold all the conversations that the stack allows at once.")
    planned: int = Field(description="Trials so far. It grows while the gate wants more.")
    trials: dict[str, int] = Field(description="By status, while the run goes on.")
    notes: list[str] = Field(
        default_factory=list, description="When the run is started: what the test copy of its config leaves out."
    )


@operation("GET /teams/{team}/runs", role="viewer")
def list_runs(ctx: Context, team: str, *, cursor: Cursor = None, limit: Limit = PAGE) -> Page[RunHeading]:
    """List a team's runs, newest first."""
    if not ctx.in_process:  # A laptop's teams are folders.
        ctx.deps.teams.as_written(team)
    runs = ctx.deps.runs.newest_first(team, ctx.deps.runs.of_team(team, cursor) if cursor else None, limit + 1)
    return page_of(map(RunHeading.of, runs), limit, lambda run: run.id)


@operation("GET /runs", role="viewer")
def list_latest_runs(ctx: Context, *, limit: Annotated[int, Field(ge=1, le=100)] = 20) -> Page[RunHeading]:
    """List the newest runs of all the teams that this key may see."""
    deps = ctx.deps
    teams = [ctx.key.team] if ctx.key.team else sorted({*deps.teams.ids(), *deps.teams_with_runs()})
    lists = map_concurrently(
        lambda team: [*islice(deps.runs.newest_first(team, page=limit), limit)], teams, _FLEET_READERS
    )
    newest = sorted((run for each in lists for run in each), key=lambda run: -run.created_at)
    return Page(items=[*map(RunHeading.of, newest[:limit])])


class Located(Record):
    team: str
    run: str
    trial: str | None = None


@operation("GET /ids/{id}", role="viewer")
def locate(ctx: Context, id: str) -> Located:
    """Find the team of a run, or the team and run of a trial."""
    deps, judged_in = (
        ctx.deps,
        [item.sk.partition("#")[2] for item in ctx.deps.records.query(partition(id), "verdicts#")],
    )
    with suppress(NotFound):
        run = deps.runs.get(max(judged_in, default=id))
        if may(ctx.key, "viewer", run.team):
            return Located(team=run.team, run=run.id, trial=id if judged_in else None)
    raise NotFound(f"there is no run or trial '{id}'. `dryline runs` lists the runs")


@operation("POST /teams/{team}/runs", role="editor", status=202)
def start_run(ctx: Context, team: str, request: StartRun) -> RunProgress:
    """Start a run. Whatever can be refused is refused now, before anything is spent."""
    deps, bundle, asked = ctx.deps, request.bundle(ctx, team), request.plain()
    if request.failed_in:
        asked = only_failed(deps, team, asked, request.failed_in)
        if bundle.is_stored:  # Some may have been deleted since.
            asked = asked.replace(cases=[case for case in asked.cases if case in bundle.cases] or asked.cases)
    variants: dict[Side, Variant] = {"baseline": request.baseline_variant} if request.baseline_variant else {}
    run = start.start_run(deps, bundle, asked, request.baseline, ctx.public_url, variants)
    notes = deps.snapshots.get(run.subjects["candidate"].agent_snapshot, Agent).notes
    if asked.changed and platform_named(run.subjects["candidate"].platform).runs_unseen_code:
        notes = [*notes, "every case is run, since Dryline cannot tell whether the agent's own code has changed"]
    return RunProgress(**dict(RunHeading.of(run)), state="running", planned=0, trials={}, notes=notes)


@operation("GET /teams/{team}/runs/{run}", role="viewer")
def get_run(ctx: Context, team: str, run: str, *, estimate: bool = False) -> RunProgress:
    """Get a run, to poll until it is `finished`. With `estimate`, a large one tells only how many have `started`."""
    return _progress(ctx.deps, ctx.deps.runs.of_team(team, run), estimate=estimate)


@operation("POST /teams/{team}/runs/{run}/cancel", role="editor", status=202)
def cancel_run(ctx: Context, team: str, run: str) -> RunProgress:
    """Cancel a run. Trials under way finish and are kept, no more start, and the gate cannot pass."""
    found = ctx.deps.runs.of_team(team, run)
    if found.finished_at is None:
        ctx.deps.runs.stop(run, f"cancelled by {'an admin' if ctx.key == FIRST_KEY else ctx.key.name}")
    return _progress(ctx.deps, found, estimate=True)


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
    return RunProgress(
        **heading, state=state, waiting=run.waiting, planned=max(run.planned, sum(trials.values())), trials=trials
    )


Concurrency = Annotated[int, Field(ge=1, le=400, description="Trials judged at once.")]


def _read_calls(calls: Any) -> Iterable[CallForCase]:
    if isinstance(calls, Iterator):  # A client's file, which is read a line at a time.
        return calls
    if not isinstance(calls, list):
        raise ValueError("expected a list")
    return [call_for_case(each, text_at(each, "where") or f"calls[{index}]") for index, each in enumerate(calls)]


def _write_calls(calls: Iterable[CallForCase]) -> list[JsonObject]:
    return [{"case": each.case, "call": as_read(each.call), "where": each.where} for each in calls]


class JudgeAgain(TeamOverlay):
    reads: ClassVar[tuple[str, ...]] = ("cases",)


class JudgeCalls(JudgeAgain):
    reads = ("cases", "knowledge")

    calls: Annotated[
        Any, PlainValidator(_read_calls, json_schema_input_type=list[JsonObject]), PlainSerializer(_write_calls)
    ] = Field(description='Each is `{"case": ID, "call": …}`. It may have a `where`, by which errors name it.')
    config: Name | None = None
    suite: Name | None = None
    keep_personal_data: bool = False
    concurrency: Concurrency = 20


def _require_finished(ctx: Context, team: str, run: str, *_: object, **__: object) -> None:
    finished_run(ctx.deps, team, run)


@operation("POST /teams/{team}/runs/{run}/judge", role="editor", job="judge-again", precheck=_require_finished)
def judge_again(ctx: Context, team: str, run: str, request: JudgeAgain, *, concurrency: Concurrency = 20) -> RunHeading:
    """Judge a finished run's conversations again, as a new run. The earlier verdicts are kept."""
    return _judged(ctx.deps, start_rejudging(ctx.deps, request.bundle(ctx, team), run, concurrency))


@operation("POST /teams/{team}/judge-calls", role="editor", job="judge-calls")
def judge_calls(ctx: Context, team: str, request: JudgeCalls) -> RunHeading:
    """Judge recorded calls, as a new run. They are stored as outcomes, with stand-ins for personal data."""
    asked = RunRequest(config=request.config, suite=request.suite, concurrency=request.concurrency)
    bundle, keep = request.bundle(ctx, team), request.keep_personal_data
    return _judged(ctx.deps, start_judging_calls(ctx.deps, bundle, request.calls, asked, keep_personal_data=keep))


def _judged(deps: Deps, run: Run) -> RunHeading:
    judge_run(deps, run.id)
    return RunHeading.of(deps.runs.get(run.id))
