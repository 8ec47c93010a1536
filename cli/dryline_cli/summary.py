"""A finished run on the terminal, with why each failure failed."""

from collections import Counter

import typer

from dryline.model.outcome import Attempt, Finding, Handoff, Outcome, Speech, Verdicts
from dryline.model.run import CaseResult, RunResult
from dryline.model.values import brief, counted
from dryline.reports.report import Report, telling_trial
from dryline.verdicts.calls import calls_of
from dryline_cli.console import COLOURS, say, styled

_MOST_LISTED = 60
_MOST_EXPLAINED = 20
_MOST_TIMELINES = 3
_EVENTS_AROUND = 3


def print_summary(report: Report) -> None:
    result = report.result
    say(f"{result.team}, config {result.config} on {result.platform}", bold=True)
    listed = [case for case in result.cases if len(result.cases) <= _MOST_LISTED or _label(case) != "pass"]
    width = max((len(case.id) for case in listed[:_MOST_LISTED]), default=0)
    for case in listed[:_MOST_LISTED]:
        reason = brief(case.reason, 110)
        typer.echo(f"  {styled(f'{_label(case):<12}', _colour(case))} {case.id:<{width}}  {styled(reason)}")
    if len(listed) < len(result.cases) or len(listed) > _MOST_LISTED:
        say(f"  …and {counted(len(result.cases) - len(listed[:_MOST_LISTED]), 'more case')}")
    _explain_cases(report)
    say()
    _print_totals(result)


def _label(case: CaseResult) -> str:
    return "known fail" if case.known_failure else "flaky pass" if case.flaky else case.status


def _colour(case: CaseResult) -> str:
    return "yellow" if case.known_failure or case.flaky else COLOURS[case.status]


def _explain_cases(report: Report) -> None:
    worst_first = sorted(report.result.cases, key=lambda case: (case.status != "fail", case.known_failure, case.flaky))
    telling = [(case, row) for case in worst_first if (row := telling_trial(case))]
    failed = [(case, row) for case, row in telling if row.status == "fail"]
    for number, (case, row) in enumerate(failed[:_MOST_EXPLAINED]):
        say()
        say(f"{_label(case)}: {case.id}{f', {case.title}' if case.title else ''} (trial {row.trial})", bold=True)
        _explain_trial(*report.evidence(row.trial), with_timeline=number < _MOST_TIMELINES)
    if len(failed) > _MOST_EXPLAINED:
        say(f"\n{len(failed) - _MOST_EXPLAINED} more failures are explained in the --json and --html reports.")
    # One outage usually hits every case, so it is told once.
    for error, cases in Counter(row.error for _, row in telling if row.status == "error").most_common(5):
        say(f"\nerror in {counted(cases, 'case')}: {error}", COLOURS["error"])


def _explain_trial(outcome: Outcome, verdicts: Verdicts, *, with_timeline: bool) -> None:
    for finding in verdicts.problems:
        _print_finding(finding)
    explained = {each.entry for each in verdicts.problems}
    for note in (each for each in verdicts.findings if each.status == "note" and each.entry not in explained):
        say(f"  note: {note.subject}: {brief(note.actual)}", COLOURS["note"])
    if vendor := outcome.vendor_verdict:
        say(f"  {vendor.vendor} says {vendor.verdict}, which decides nothing: {brief(vendor.reason)}", COLOURS["note"])
    if with_timeline:
        _print_timeline(outcome, {each.event for each in verdicts.problems if each.event is not None})


def _print_finding(finding: Finding) -> None:
    turn = "" if finding.turn is None else f" (turn {finding.turn})"
    say(f"  {finding.about} {finding.status}: {brief(finding.subject)}{turn}", COLOURS[finding.status])
    if finding.expected and finding.expected != finding.subject:
        say(f"      expected  {brief(finding.expected, 400)}")
    say(f"      actual    {brief(finding.actual, 400)}")


def _print_timeline(outcome: Outcome, marked: set[int]) -> None:
    calls = {call.event_index: call for call in calls_of(outcome)}
    spots = marked or {len(outcome.timeline) - 1}
    last_shown = -1
    say()
    for index, event in enumerate(outcome.timeline):
        if all(abs(index - spot) > _EVENTS_AROUND for spot in spots):
            continue
        if index > last_shown + 1:
            say("      …")
        last_shown = index
        who: str
        match event:
            case Speech():
                who, what = event.role, event.text
            case Attempt():
                who, what = "tool", str(calls[index])
            case Handoff():
                who, what = "handoff", f"to {event.to}"
        say(f"    {'>' if index in marked else ' '} {who:<7} {brief(what, 300)}", bold=index in marked)


def _print_totals(result: RunResult) -> None:
    labels = Counter(map(_label, result.cases))
    trials, usage = sum(len(case.trials) for case in result.cases), result.usage
    facts = [f"{counted(trials, 'trial')} in {result.seconds:.1f} s"]
    if usage.requests:
        facts.append(counted(usage.requests, "model request"))
    if tokens := usage.input_tokens + usage.output_tokens:
        facts.append(counted(tokens, "token"))
    if usage.cost:
        facts.append(f"{'at least ' if usage.unpriced else ''}${usage.cost:.2f}")
    say(f"{counted(len(result.cases), 'case')}: {', '.join(f'{n} {label}' for label, n in labels.most_common())}")
    if result.pass_k:
        say("  ".join(f"pass^{k} {value:.3f}" for k, value in result.pass_k.items()))
    say(f"run {result.run}: {'; '.join(facts)}")
    because = f" ({'; '.join(result.reasons)})" if result.reasons else ""
    say(f"gate: {result.gate}{because}", COLOURS[result.gate], bold=True)
