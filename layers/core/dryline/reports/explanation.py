"""Why a trial did not pass, as lines of plain text."""

from collections.abc import Iterator
from typing import NamedTuple

from dryline.model.outcome import Finding, Outcome, Verdicts
from dryline.model.values import brief
from dryline.reports.timeline import timeline_rows

_ROWS_AROUND = 3
_MOST_FINDINGS = 10


class Line(NamedTuple):
    text: str
    tone: str | None = None
    """A finding's status, or `marked` for the failing spot."""


def finding_lines(outcome: Outcome, verdicts: Verdicts) -> Iterator[Line]:
    problems = verdicts.problems
    for finding in problems[:_MOST_FINDINGS]:
        yield from _finding(finding)
    if len(problems) > _MOST_FINDINGS:
        yield Line(f"…and {len(problems) - _MOST_FINDINGS} more")
    explained = {each.entry for each in problems} - {None}
    for note in [each for each in verdicts.notes if each.entry not in explained][:_MOST_FINDINGS]:
        yield Line(f"note: {note.subject}: {brief(note.actual)}", "note")
    if (vendor := outcome.vendor_verdict) and not vendor.binding:
        yield Line(f"{vendor.vendor} says {vendor.verdict}, which decides nothing: {brief(vendor.reason)}", "note")


def _finding(finding: Finding) -> Iterator[Line]:
    turn = "" if finding.turn is None else f" (turn {finding.turn})"
    yield Line(f"{finding.about} {finding.status}: {brief(finding.subject)}{turn}", finding.status)
    if finding.expected and finding.expected != finding.subject:
        yield Line(f"    expected  {brief(finding.expected, 400)}")
    yield Line(f"    actual    {brief(finding.actual, 400)}")


def excerpt_lines(outcome: Outcome, verdicts: Verdicts) -> Iterator[Line]:
    """The conversation around each failing spot, or its end if the fault is that something never happened."""
    rows = timeline_rows(outcome, verdicts.problems[:_MOST_FINDINGS])
    spots = [index for index, row in enumerate(rows) if row.problems] or [len(rows) - 1]
    last_shown = -1
    for index, row in enumerate(rows):
        if any(abs(index - spot) <= _ROWS_AROUND for spot in spots):
            if index > last_shown + 1:
                yield Line("    …")
            last_shown = index
            mark = ">" if row.problems else " "
            yield Line(f"  {mark} {row.who:<7} {brief(row.text, 300)}", "marked" if row.problems else None)


def explanation(outcome: Outcome, verdicts: Verdicts) -> str:
    lines = [*finding_lines(outcome, verdicts), Line(""), *excerpt_lines(outcome, verdicts)]
    return "\n".join(line.text for line in lines).rstrip()
