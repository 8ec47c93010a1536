"""How teams and their cases stand, and each case's history."""

from collections import Counter
from itertools import chain, islice

from pydantic import Field

from dryline.deps import Deps
from dryline.model.base import Record
from dryline.model.run import Run, Side, TrialRow
from dryline.model.team import Team
from dryline.operations.base import PAGE, Context, Cursor, Limit, Page, operation, page_of
from dryline.operations.runs import RunHeading
from dryline.operations.teams import teams_of
from dryline.runs.status import (
    WORST_FIRST,
    CaseState,
    CaseStatus,
    ConfigStatus,
    Standing,
    case_statuses,
    latest_on,
    state_of,
    summed_up,
)
from dryline.store.case_index import CaseLine
from dryline.threads import map_concurrently

_TREND_RUNS, _HISTORY_RUNS, _RUNS_SEARCHED = 10, 20, 100
_MOST_CANDIDATES, _MOST_LISTED = 8, 20
_READERS = 16


class CaseStanding(Record):
    id: str
    title: str
    state: CaseState
    passes: int = 0
    failures: int = 0
    run: str | None = Field(None, description="Of the latest result. With `untested`, the case was edited afterwards.")
    at: int | None = None
    since: int | None = Field(None, description="When it first had this result, in an unbroken row.")

    @classmethod
    def of(cls, case: CaseStatus) -> "CaseStanding":
        latest = case.latest._asdict() if case.latest else {}
        known = {name: value for name, value in latest.items() if name in cls.model_fields}
        return CaseStanding(id=case.id, title=case.line.title, state=case.state, **known)


class TeamStatus(ConfigStatus):
    team: str
    warnings: list[str] = Field(description="Why this may be out of date, such as a schedule that did not start.")
    worst: list[CaseStanding] = Field(description="The first twenty cases that do not simply pass.")
    candidates: list[ConfigStatus] = Field(description="The other configs that have been run. They decide nothing.")


class TeamStanding(ConfigStatus):
    team: str
    title: str
    warnings: list[str]
    runs: list[RunHeading] = Field(description="The latest ten runs of the live config, newest first.")
    running: list[str]


class Fleet(Record):
    counts: dict[Standing, int]
    teams: list[TeamStanding] = Field(description="The failing ones first.")


def _worst_first(cases: list[CaseStatus]) -> list[CaseStatus]:
    return sorted(cases, key=lambda case: WORST_FIRST.index(case.state))


def _warnings(deps: Deps, team: Team) -> list[str]:
    found = [f"the team's files {why}. Ask an engineer"] if (why := deps.folder_problems.get(team.id)) else []
    refusal = deps.runs.refusal(team.id) if team.schedules else None
    return [*found, f"the last scheduled run did not start: {refusal}"] if refusal else found


def team_status(deps: Deps, team: Team, lines: dict[str, CaseLine]) -> TeamStatus:
    live = [*case_statuses(deps, team, team.live_config, lines)]
    others = [name for name in team.configs if name != team.live_config][-_MOST_CANDIDATES:]
    candidates = (summed_up(name, [*case_statuses(deps, team, name, lines)]) for name in others)
    worst = _worst_first([case for case in live if case.state != "pass"])[:_MOST_LISTED]
    return TeamStatus(
        **dict(summed_up(team.live_config, live)),
        team=team.id,
        warnings=_warnings(deps, team),
        worst=[*map(CaseStanding.of, worst)],
        candidates=[each for each in candidates if each.newest],
    )


@operation("GET /teams/{team}/status", role="viewer")
def get_status(ctx: Context, team: str) -> TeamStatus:
    """Each case's latest result on the live config, summed up."""
    return team_status(ctx.deps, ctx.deps.teams.as_written(team), ctx.deps.teams.case_lines(team))


@operation(None, role="viewer")
def find_cases(ctx: Context, team: str) -> list[CaseStatus]:
    """Every case, the worst first, for a caller in this process."""
    deps, settings = ctx.deps, ctx.deps.teams.as_written(team)
    return _worst_first([*case_statuses(deps, settings, settings.live_config, deps.teams.case_lines(team))])


@operation("GET /teams/{team}/status/cases", role="viewer")
def list_case_statuses(ctx: Context, team: str, *, cursor: Cursor = None, limit: Limit = PAGE) -> Page[CaseStanding]:
    """Each case's latest result on the live config, by id."""
    cases = sorted(case for case in find_cases(ctx, team) if case.id > (cursor or ""))
    return page_of(map(CaseStanding.of, cases), limit, lambda case: case.id)


@operation("GET /fleet", role="viewer")
def get_fleet(ctx: Context) -> Fleet:
    """The status of every team that this key may see, at a few store requests a team."""
    deps = ctx.deps

    def standing(team: Team) -> TeamStanding:
        live = team.live_config
        latest = [*islice(deps.runs.newest_first(team.id, page=2 * _TREND_RUNS), 2 * _TREND_RUNS)]
        finished = [run for run in latest if run.gate and run.subjects["candidate"].config == live and not run.rejudges]
        return TeamStanding(
            **dict(summed_up(live, [*case_statuses(deps, team, live, deps.teams.case_lines(team.id))])),
            team=team.id,
            title=team.title,
            warnings=_warnings(deps, team),
            runs=[*map(RunHeading.of, finished[:_TREND_RUNS])],
            running=[run.id for run in latest if not run.gate],
        )

    teams = map_concurrently(standing, teams_of(ctx), _READERS)
    teams.sort(key=lambda each: (WORST_FIRST.index(each.gate), "flaky" not in each.cases))
    return Fleet(counts=Counter(each.gate for each in teams), teams=teams)


class PastResult(Record):
    run: RunHeading
    passes: int
    failures: int
    errors: int
    trial: str = Field(description="The one to read first.")
    baseline: str | None = Field(
        None, description="The config that had these trials as the run's baseline, if any did."
    )
    as_it_is: bool = Field(description="Whether the case has not been edited since.")


class CaseHistory(CaseStanding):
    results: list[PastResult] = Field(description="On any config, newest first, from the last twenty runs that could.")


@operation("GET /teams/{team}/cases/{case}/history", role="viewer")
def get_case_history(ctx: Context, team: str, case: str) -> CaseHistory:
    """A case's latest result on the live config, and how it did in recent runs."""
    deps, settings = ctx.deps, ctx.deps.teams.as_written(team)
    line, latest = CaseLine.of(deps.teams.case(team, case)), latest_on(deps, settings, settings.live_config).get(case)

    def results_in(run: Run) -> list[PastResult]:
        rows = deps.runs.rows(run.id, case)
        return [result(run, side, own) for side in run.subjects if (own := [row for row in rows if row.side == side])]

    def result(run: Run, side: Side, rows: list[TrialRow]) -> PastResult:
        counts = Counter(row.status for row in rows)
        return PastResult(
            run=RunHeading.of(run),
            passes=counts["pass"],
            failures=counts["fail"],
            errors=counts["error"],
            trial=min(rows, key=lambda row: (row.status != "fail", row.status != "pass")).trial,
            baseline=run.subjects[side].config if side == "baseline" else None,
            as_it_is=rows[0].version == line.version,
        )

    recent = islice(deps.runs.newest_first(team, page=_RUNS_SEARCHED), _RUNS_SEARCHED)
    could = (run for run in recent if run.gate and (not run.request.cases or case in run.request.cases))
    results = map_concurrently(results_in, [*islice(could, _HISTORY_RUNS)], _READERS)
    standing = CaseStanding.of(CaseStatus(case, state_of(line.version, latest), line, latest))
    return CaseHistory(**dict(standing), results=[*chain.from_iterable(results)])
