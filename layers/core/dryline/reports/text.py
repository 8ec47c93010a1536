"""A run as lines of plain text, for the terminal and for pytest: its summary, and why each failure failed."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from dryline.checks.evidence import listed
from dryline.model.outcome import Finding, Outcome, Verdicts
from dryline.model.run import CaseResult, RunResult, TrialRow
from dryline.model.values import brief, counted
from dryline.reports import wording
from dryline.reports.causes import causes_of, parting, ways_of_failing
from dryline.reports.wording import timeline_rows
from dryline.terminal import without_control_codes

type ReadEvidence = Callable[[str], tuple[Outcome, Verdicts]]
"""Gives a trial's outcome and verdicts by its id."""

_MOST_LISTED = 60
_MOST_EXPLAINED = 20
_MOST_TIMELINES = 3
_MOST_REMARKS = 5
_ROWS_AROUND = 3
_MOST_FINDINGS = 10
_LONGEST = 2_000


class TextLine(NamedTuple):
    text: str
    tone: str | None = None
    """A status, or `marked` for the failing spot."""
    bold: bool = False
    toned: int | None = None
    """How many characters have the tone, if not all."""


def summary_lines(result: RunResult, evidence: ReadEvidence) -> Iterator[TextLine]:
    """What `dryline run` prints of one run."""
    yield TextLine(f"{result.team}, {wording.tested(result)}", bold=True)
    if result.run:
        shown = result.cases if len(result.cases) <= _MOST_LISTED else wording.worst_first(result)[:_MOST_LISTED]
        width = max((len(case.id) for case in shown), default=0)
        yield from (_case_line(case, width) for case in shown)
        if len(shown) < len(result.cases):
            yield TextLine(f"  …and {counted(len(result.cases) - len(shown), 'more case')}")
        yield from _failures(result, evidence)
        yield from _notes([case for case in shown if wording.label(case) == "pass"], evidence)
        yield TextLine("")
        yield from map(TextLine, filter(None, [wording.case_totals(result), wording.pass_k_line(result)]))
        yield from map(TextLine, wording.left_out(result))
        yield TextLine(f"run {result.run}: {wording.spending(result)}")
    yield TextLine(f"gate: {wording.gate_line(result)}", result.gate, bold=True)


def case_lines(case: CaseResult, evidence: ReadEvidence) -> Iterator[TextLine]:
    """One case: each way in which it failed, with an example."""
    yield _case_line(case, 0)
    ways = ways_of_failing(case)
    for number, rows in enumerate(ways[:_MOST_REMARKS]):
        yield from _failure(case, rows, evidence, with_timeline=number < _MOST_TIMELINES)
    if not ways and (row := wording.explaining_trial(case)):
        yield from _failure(case, [row], evidence, with_timeline=False)


def _case_line(case: CaseResult, width: int) -> TextLine:
    tone = "inconclusive" if case.known_failure or case.flaky else case.status
    return TextLine(f"  {wording.label(case):<12} {case.id:<{width}}  {brief(case.reason, 140)}", tone, toned=14)


def _failure(
    case: CaseResult,
    rows: Sequence[TrialRow],
    evidence: ReadEvidence,
    *,
    with_timeline: bool,
    others: Sequence[str] = (),
) -> Iterator[TextLine]:
    yield TextLine("")
    title, found = f", {case.title}" if case.title else "", evidence(rows[0].trial)
    yield TextLine(f"{wording.label(case)}: {case.id}{title} ({wording.name_of(found[0])})", bold=True)
    if rows[0].status == "fail" and (others or len(rows) < case.tally.trials):
        names = listed(others, 8).replace(";", ",")
        also = f", and so did {counted(len(others), 'more case')}: {names}" if others else ""
        yield TextLine(f"  {len(rows)} of {counted(case.tally.trials, 'trial')} failed in this way{also}")
    if found[0].call and len(rows) > 1:
        calls = [str(evidence(each.trial)[0].call) for each in rows[1:_MOST_LISTED]]
        yield TextLine(f"  Also failed: {', '.join(calls)}{', …' * (len(rows) > _MOST_LISTED)}")
    yield from _indented(finding_lines(*found))
    if with_timeline:
        yield TextLine("")
        yield from _indented(excerpt_lines(*found))
        yield from _indented(_contrast(case, found[0], evidence))


def _contrast(case: CaseResult, failed: Outcome, evidence: ReadEvidence) -> Iterator[TextLine]:
    """What a trial that passed did otherwise, which is often the whole of a flaky case's story."""
    passed = next((row for row in case.trials if row.status == "pass" and not failed.call), None)
    if passed and (parted := parting(evidence(passed.trial)[0], failed)):
        whose = "The baseline's trial" if passed.side == "baseline" else "Trial"
        yield TextLine(f"{whose} {passed.trial} passed. Their tool calls first differ here:")
        for name, row in zip(("passed", "failed"), parted, strict=True):
            yield TextLine(f"    {name}  {brief(row.text, 300) if row else 'no further call'}")


def _failures(result: RunResult, evidence: ReadEvidence) -> Iterator[TextLine]:
    trials = [(case, row) for case in wording.worst_first(result) if (row := wording.explaining_trial(case))]
    causes = causes_of([result])
    for number, cause in enumerate(causes[:_MOST_EXPLAINED]):
        _, case, rows = min(cause.failures, key=lambda each: wording.label(each[1]) != "fail")
        others = [each for each in cause.cases if each != case.id]
        yield from _failure(case, rows, evidence, with_timeline=number < _MOST_TIMELINES, others=others)
    if (more := len(causes) - _MOST_EXPLAINED) > 0:
        yield TextLine(f"\nThe --json and --html reports explain {counted(more, 'more cause')}.")
    # One outage usually hits every case, so it is told once.
    alike: dict[str | None, list[TrialRow]] = defaultdict(list)
    for _, row in trials:
        if row.status == "error":
            alike[row.error].append(row)
    for rows in sorted(alike.values(), key=len, reverse=True)[:_MOST_REMARKS]:
        rest = f" and {counted(len(rows) - 1, 'more case')}" if len(rows) > 1 else ""
        yield TextLine(f"\nerror: {rows[0].case}{rest} (trial {rows[0].trial})", bold=True)
        yield from _indented(finding_lines(*evidence(rows[0].trial)))


def _notes(passed: list[CaseResult], evidence: ReadEvidence) -> Iterator[TextLine]:
    """What is odd about the cases that passed, going by one trial of each."""
    cases_with: dict[str, list[str]] = defaultdict(list)
    for case in passed:
        _, verdicts = evidence(next(row.trial for row in case.trials if row.status == "pass"))
        for subject in dict.fromkeys(note.subject for note in verdicts.notes):
            cases_with[subject].append(case.id)
    if cases_with:
        yield TextLine("")
    for subject, cases in list(cases_with.items())[:_MOST_REMARKS]:
        yield TextLine(f"note: {subject} (in {listed(cases)})", "note")


def _indented(lines: Iterable[TextLine]) -> Iterator[TextLine]:
    return (line._replace(text=f"  {line.text}") for line in lines)


def as_plain_text(lines: Iterable[TextLine]) -> str:
    return "\n".join(without_control_codes(line.text) for line in lines)


def finding_lines(outcome: Outcome, verdicts: Verdicts) -> Iterator[TextLine]:
    problems = verdicts.problems
    for finding in problems[:_MOST_FINDINGS]:
        yield from _finding(finding)
    if len(problems) > _MOST_FINDINGS:
        yield TextLine(f"…and {len(problems) - _MOST_FINDINGS} more")
    explained = {each.entry for each in problems} - {None}
    for note in [each for each in verdicts.notes if each.entry not in explained][:_MOST_FINDINGS]:
        yield TextLine(f"note: {note.subject}: {brief(note.actual)}", "note")
    if (vendor := outcome.vendor_verdict) and not vendor.binding:
        yield TextLine(f"{vendor.vendor} says {vendor.verdict}, which decides nothing: {brief(vendor.reason)}", "note")


def _finding(finding: Finding) -> Iterator[TextLine]:
    turn = "" if finding.turn is None else f" (turn {finding.turn})"
    yield TextLine(f"{finding.about} {finding.status}: {brief(finding.subject)}{turn}", finding.status)
    if finding.expected and finding.expected != finding.subject:
        yield TextLine(f"    expected  {brief(finding.expected, 400)}")
    yield TextLine(f"    actual    {brief(finding.actual, 400)}")


def excerpt_lines(outcome: Outcome, verdicts: Verdicts) -> Iterator[TextLine]:
    """The conversation around each failing spot, or its end if the fault is that something never happened."""
    rows = timeline_rows(outcome, verdicts.problems[:_MOST_FINDINGS])
    spots = [index for index, row in enumerate(rows) if row.problems] or [len(rows) - 1]
    last_shown = -1
    for index, row in enumerate(rows):
        if any(abs(index - spot) <= _ROWS_AROUND for spot in spots):
            if index > last_shown + 1:
                yield TextLine("    …")
            last_shown = index
            mark = ">" if row.problems else " "
            yield TextLine(
                f"  {mark} {row.who:<7} {brief(row.text, 300)}", "marked" if row.problems else None, bool(row.problems)
            )


def explanation(outcome: Outcome, verdicts: Verdicts) -> str:
    lines = [*finding_lines(outcome, verdicts), TextLine(""), *excerpt_lines(outcome, verdicts)]
    lines[:0] = [TextLine(wording.name_of(outcome))] if outcome.call else []
    return "\n".join(line.text for line in lines).rstrip()


def trial_lines(outcome: Outcome, verdicts: Verdicts) -> Iterator[TextLine]:
    """What `dryline show` prints of a trial: all of it."""
    on = f"config {outcome.config} on {outcome.platform}" if outcome.config else outcome.platform
    yield TextLine(
        f"{verdicts.status}: {outcome.team}, {outcome.case}, {on} ({wording.name_of(outcome)})", verdicts.status, True
    )
    yield TextLine("")
    for row in (*wording.history_rows(outcome), *timeline_rows(outcome, verdicts.problems)):
        yield from row_lines(row)
    if ending := outcome.error or outcome.end_reason:
        yield TextLine(f"  {'cut short' if outcome.error else 'ended'}: {ending}", "note")
    yield TextLine("")
    for finding in verdicts.findings:
        yield from (
            _finding(finding)
            if finding.status != "pass"
            else [TextLine(f"{finding.about} pass: {brief(finding.subject)}", "pass")]
        )


def row_lines(row: wording.Row) -> Iterator[TextLine]:
    mark, tone = (">", "marked") if row.problems else (" ", None)
    call = row.call
    text = f"{call.tool} {brief(call.args, _LONGEST)}" if call else brief(row.text, _LONGEST)
    yield TextLine(f"{mark} {row.who:<7} {text}", tone, bool(row.problems))
    if call:
        entry = call.entry
        answer = (
            f"{'ok' if entry.ok else 'failed'} ({entry.why}): {brief(entry.result, _LONGEST)}" if entry else call.fate
        )
        yield TextLine(f"          {answer}", "note")
        yield from [TextLine(f"          no recording fitted: {entry.miss}", "note")] if entry and entry.miss else ()
