"""A finished run on the terminal, with why each failure failed."""

from collections import defaultdict
from collections.abc import Iterable

import typer

from dryline.model.run import CaseResult, TrialRow
from dryline.model.values import brief, counted
from dryline.reports import wording
from dryline.reports.explanation import Line, excerpt_lines, finding_lines
from dryline.reports.report import Report, telling_trial
from dryline.reports.wording import label
from dryline.verdicts.evidence import listed
from dryline_cli.console import COLOURS, say, styled

_MOST_LISTED = 60
_MOST_EXPLAINED = 20
_MOST_TIMELINES = 3
_MOST_REMARKS = 5


def print_summary(report: Report) -> None:
    result = report.result
    say(f"{result.team}, {wording.tested(result)}", bold=True)
    shown = result.cases if len(result.cases) <= _MOST_LISTED else wording.worst_first(result)[:_MOST_LISTED]
    width = max((len(case.id) for case in shown), default=0)
    for case in shown:
        reason = brief(case.reason, 140)
        typer.echo(f"  {styled(f'{label(case):<12}', _colour(case))} {case.id:<{width}}  {styled(reason)}")
    if len(shown) < len(result.cases):
        say(f"  …and {counted(len(result.cases) - len(shown), 'more case')}")
    _explain_cases(report)
    _print_notes(report, [case for case in shown if label(case) == "pass"])
    say()
    say(wording.case_totals(result))
    if result.pass_k:
        say(wording.pass_k_line(result))
    say(f"run {result.run}: {wording.spending(result)}")
    say(f"gate: {wording.gate_line(result)}", COLOURS[result.gate], bold=True)


def _colour(case: CaseResult) -> str:
    return "yellow" if case.known_failure or case.flaky else COLOURS[case.status]


def _explain_cases(report: Report) -> None:
    telling = [(case, row) for case in wording.worst_first(report.result) if (row := telling_trial(case))]
    failed = [(case, row) for case, row in telling if row.status == "fail"]
    for number, (case, row) in enumerate(failed[:_MOST_EXPLAINED]):
        say()
        say(f"{label(case)}: {case.id}{f', {case.title}' if case.title else ''} (trial {row.trial})", bold=True)
        evidence = report.evidence(row.trial)
        _print(finding_lines(*evidence))
        if number < _MOST_TIMELINES:
            say()
            _print(excerpt_lines(*evidence))
    if len(failed) > _MOST_EXPLAINED:
        say(f"\nThe --json and --html reports explain {counted(len(failed) - _MOST_EXPLAINED, 'more failure')}.")
    # One outage usually hits every case, so it is told once.
    alike: dict[str | None, list[TrialRow]] = defaultdict(list)
    for _, row in telling:
        if row.status == "error":
            alike[row.error].append(row)
    for rows in sorted(alike.values(), key=len, reverse=True)[:_MOST_REMARKS]:
        others = f" and {counted(len(rows) - 1, 'more case')}" if len(rows) > 1 else ""
        say(f"\nerror: {rows[0].case}{others} (trial {rows[0].trial})", bold=True)
        _print(finding_lines(*report.evidence(rows[0].trial)))


def _print(lines: Iterable[Line]) -> None:
    for line in lines:
        say(f"  {line.text}", COLOURS.get(line.tone or ""), bold=line.tone == "marked")


def _print_notes(report: Report, passed: list[CaseResult]) -> None:
    """What is odd about the cases that passed, going by one trial of each."""
    cases_with: dict[str, list[str]] = defaultdict(list)
    for case in passed:
        _, verdicts = report.evidence(next(row.trial for row in case.trials if row.status == "pass"))
        for subject in dict.fromkeys(note.subject for note in verdicts.notes):
            cases_with[subject].append(case.id)
    if cases_with:
        say()
    for subject, cases in list(cases_with.items())[:_MOST_REMARKS]:
        say(f"note: {subject} (in {listed(cases)})", COLOURS["note"])
