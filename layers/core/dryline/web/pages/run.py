"""Run: live progress, then each case's verdicts and what changed."""

from collections import Counter
from dataclasses import dataclass

from dryline.formats.http import Response
from dryline.model.outcome import Finding
from dryline.model.run import CaseResult, TrialRow
from dryline.model.validation import parsed
from dryline.operations.base import past
from dryline.operations.experiments import BlameRequest, blame_edit
from dryline.operations.jobs import submit
from dryline.operations.results import get_changes, get_report
from dryline.operations.runs import JudgeAgain, cancel_run, get_run, judge_again, list_runs
from dryline.reports import wording
from dryline.reports.html import html_report
from dryline.reports.report import Report
from dryline.reports.wording import explaining_trial
from dryline.threads import map_concurrently
from dryline.web.pages.request import PageRequest, download
from dryline.web.pages.team import settings_of
from dryline.web.pages.words import plain

_CASES_SHOWN = 25
_RUNS_OFFERED = 20
_READERS = 16


@dataclass(frozen=True)
class CaseRow:
    case: CaseResult
    trial: TrialRow | None
    """The one to read first."""
    problem: Finding | None
    did: Counter[str]
    said: Counter[str]


def show(page: PageRequest, run: str) -> Response:
    progress, settings = get_run(*page.scope, run, estimate=True), settings_of(page)
    timezone = settings["timezone"]
    if progress.state != "finished":
        return page.show("running.html", run=progress, timezone=timezone)
    report, only = get_report(*page.scope, run), page.query.get("only")
    cases = [case for case in wording.worst_first(report.result) if not only or wording.label(case) == only]
    cases = past(cases, page.query.get("after"), lambda case: case.id)
    earlier = [each for each in list_runs(*page.scope, cursor=run, limit=_RUNS_OFFERED).items if each.gate]
    changes = get_changes(*page.scope, run, against=page.query.get("against"))
    undecided = (case for case in report.result.cases if case.status == "inconclusive")
    return page.show(
        "run.html",
        run=progress,
        timezone=timezone,
        result=report.result,
        lines=map_concurrently(lambda case: _line(report, case), cases[:_CASES_SHOWN], _READERS),
        cases_left=len(cases[_CASES_SHOWN:]),
        changes=changes,
        outages=Counter(filter(None, map(_outage_of, undecided))),
        to_blame=changes.config if {changes.config, progress.config} <= settings["configs"].keys() else None,
        earlier=earlier,
    )


def _outage_of(case: CaseResult) -> str | None:
    return next((plain(row.error) for row in reversed(case.trials) if row.error), None)


def _line(report: Report, case: CaseResult) -> CaseRow:
    explaining, ours = explaining_trial(case), [row for row in case.trials if row.side == "candidate"]
    problems = report.evidence(explaining.trial)[1].problems if explaining else []
    return CaseRow(
        case=case,
        trial=explaining or next(iter(ours), None),
        problem=next(iter(problems), None),
        did=Counter(row.did for row in ours if row.did),
        said=Counter(row.said for row in ours if row.said),
    )


def cancel(page: PageRequest, run: str) -> Response:
    cancel_run(*page.scope, run)
    return page.go("runs", run)


def judge(page: PageRequest, run: str) -> Response:
    return page.go("jobs", submit(judge_again, *page.scope, run, JudgeAgain()).id)


def blame(page: PageRequest, run: str) -> Response:
    asked = {"case": page.typed("case"), "baseline": page.typed("baseline"), "config": get_run(*page.scope, run).config}
    request = parsed(BlameRequest.model_validate, asked | {"plan_only": True})
    return page.go("jobs", submit(blame_edit, *page.scope, request).id, **asked)


def download_report(page: PageRequest, run: str) -> Response:
    report = html_report([get_report(*page.scope, run)], {page.team: page.team_title})
    return download(f"{page.team}-{run}.html", "".join(report).encode())
