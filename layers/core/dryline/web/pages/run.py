"""Run: live progress, then each case's verdicts and what changed."""

from collections import Counter
from dataclasses import dataclass

from dryline.formats.http import Response
from dryline.model.outcome import Finding
from dryline.model.run import CaseResult, TrialRow
from dryline.reports import wording
from dryline.reports.report import Report, telling_trial
from dryline.threads import map_concurrently
from dryline.web.operations.changes import get_changes
from dryline.web.operations.judging import judge_again
from dryline.web.operations.results import get_report
from dryline.web.operations.runs import cancel_run, get_run, list_runs
from dryline.web.own_copy import OwnCopy
from dryline.web.pages.team import settings_of
from dryline.web.pages.visit import Visit
from dryline.web.paging import past

_CASES_SHOWN = 25
_RUNS_OFFERED = 20
_READERS = 16


@dataclass(frozen=True)
class Line:
    case: CaseResult
    trial: TrialRow | None
    """The one to read first."""
    problem: Finding | None
    did: Counter[str]
    said: Counter[str]


def show(visit: Visit, run: str) -> Response:
    progress, timezone = get_run(*visit.scope, run, estimate=True), settings_of(visit)["timezone"]
    if progress.state != "finished":
        return visit.show("running.html", run=progress, timezone=timezone)
    report, only = get_report(*visit.scope, run), visit.query.get("only")
    cases = [case for case in wording.worst_first(report.result) if not only or wording.label(case) == only]
    cases = past(cases, visit.query.get("after"), lambda case: case.id)
    earlier = [each for each in list_runs(*visit.scope, cursor=run, limit=_RUNS_OFFERED).items if each.gate]
    return visit.show(
        "run.html",
        run=progress,
        timezone=timezone,
        result=report.result,
        lines=map_concurrently(lambda case: _line(report, case), cases[:_CASES_SHOWN], _READERS),
        cases_left=len(cases[_CASES_SHOWN:]),
        changes=get_changes(*visit.scope, run, against=visit.query.get("against")),
        earlier=earlier,
    )


def _line(report: Report, case: CaseResult) -> Line:
    telling, ours = telling_trial(case), [row for row in case.trials if row.side == "candidate"]
    problems = report.evidence(telling.trial)[1].problems if telling else []
    return Line(
        case=case,
        trial=telling or next(iter(ours), None),
        problem=next(iter(problems), None),
        did=Counter(row.did for row in ours if row.did),
        said=Counter(row.said for row in ours if row.said),
    )


def cancel(visit: Visit, run: str) -> Response:
    cancel_run(*visit.scope, run)
    return visit.go("runs", run)


def judge(visit: Visit, run: str) -> Response:
    return visit.go("jobs", judge_again(*visit.scope, run, OwnCopy()).id)
