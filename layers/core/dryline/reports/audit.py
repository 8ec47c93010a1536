"""An audit's result, and its words for the terminal and every report."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Self

from dryline.model.audit import WORST_FIRST, Audit, AuditFinding, Cause, ProblemKind, heading_of
from dryline.model.run import Gate
from dryline.model.values import counted
from dryline.platforms.call_files import CallPlace
from dryline.reports.changes import conversation
from dryline.reports.text import TextLine, as_plain_text
from dryline.reports.wording import tallied, usage_facts, worst_gate

_MOST_CAUSES = 12
_MOST_EXAMPLES = 4
_MOST_CALLS = 8
_MOST_UNREADABLE = 10


@dataclass
class AuditReport:
    """One team's audit. Its findings are read when they are asked for."""

    audit: Audit
    findings_of: Callable[[Cause], Iterator[AuditFinding]]
    unreadable: list[str] = field(default_factory=list)
    """Each call that could not be read, with why. The first thousand."""
    places: dict[str, CallPlace] = field(default_factory=dict, repr=False)
    """By `call_key`: where each call with a finding is, if it is in a file."""
    unnamed: dict[str, str] = field(default_factory=dict, repr=False)
    """By `call_key`: the `reference` of each of those that has no id."""

    @classmethod
    def not_held(cls, team: str, why: str) -> Self:
        return cls(Audit(id="", team=team, created_at=0, notes=[why]), lambda cause: iter(()))

    @property
    def calls(self) -> int:
        return self.audit.calls

    @property
    def gate(self) -> Gate:
        return self.audit.gate

    @property
    def findings(self) -> Iterator[AuditFinding]:
        """The most harmful first, and those of one cause together."""
        return (finding for cause in self.audit.causes for finding in self.findings_of(cause))

    def __str__(self) -> str:
        return as_plain_text(audit_lines(self))


def overall(reports: Sequence[AuditReport]) -> Gate:
    return worst_gate(report.gate for report in reports)


def headline(audit: Audit) -> str:
    if not audit.id:
        return "not audited"
    return f"{counted(audit.calls, 'call')}, {_findings(audit)}"


def _findings(audit: Audit) -> str:
    return counted(sum(each.calls for each in audit.causes), "finding")


def rates(audit: Audit) -> list[tuple[str, str, str, str]]:
    """For each kind found now or before: its name, its calls, their share, and the share in earlier audits."""

    def share(counts: Mapping[ProblemKind, int], kind: ProblemKind, calls: int) -> str:
        return f"{counts.get(kind, 0) / calls:.2%}" if calls else "-"

    now, before = audit.counts, audit.earlier_counts
    return [
        (
            heading_of(kind),
            f"{now.get(kind, 0):,}",
            share(now, kind, audit.calls),
            share(before, kind, audit.earlier_calls),
        )
        for kind in WORST_FIRST
        if kind in now or kind in before
    ]


def call_and_time(finding: AuditFinding) -> str:
    return finding.call + (f" at {finding.at:%Y-%m-%d %H:%M}" if finding.at else "")


def gaps(report: AuditReport) -> list[str]:
    """What was not looked at, and so keeps an audit from being clean."""
    audit = report.audit
    found = [f"not read: {why}" for why in report.unreadable[:_MOST_UNREADABLE]]
    found += [f"…and {more:,} more not read"] if (more := audit.unreadable - len(found)) > 0 else []
    found += [f"{counted(calls, 'call')} not judged: {why}" for why, calls in audit.unjudged.items()]
    if not audit.id:
        return audit.notes
    return found + ["there were no calls, and an empty audit proves nothing"] * (not audit.calls and not found)


def remarks(audit: Audit) -> list[str]:
    found = [*audit.notes] if audit.id else []
    found += [f"left out {counted(audit.test_calls, 'test call')} of Dryline's own"] * bool(audit.test_calls)
    found += [f"left out {counted(len(audit.unfinished_calls), 'call')} still going on"] * bool(audit.unfinished_calls)
    found += [f"included {counted(audit.undated, 'call')} with no date, which may be older"] * bool(audit.undated)
    found += ["; ".join([f"the judge read {counted(audit.judged, 'call')}", *usage_facts(audit.usage)])] * bool(
        audit.judged
    )
    return found + [f"replaced with stand-ins: {tallied(audit.replaced)}"] * bool(audit.replaced)


def audit_lines(report: AuditReport) -> Iterator[TextLine]:
    audit = report.audit
    yield TextLine(f"{audit.team}: {headline(audit)}", bold=True)
    if rows := rates(audit):
        yield from (
            TextLine("  {:<20}{:>7}{:>9}{:>9}".format(*row)) for row in [("", "calls", "rate", "earlier"), *rows]
        )
    for number, cause in enumerate(audit.causes[:_MOST_CAUSES]):
        first, *others = islice(report.findings_of(cause), _MOST_CALLS)
        yield TextLine(f"\n{heading_of(cause.kind)}, {counted(cause.calls, 'call')}: {cause.cause}", "fail", bold=True)
        yield TextLine(f"  {call_and_time(first)}")
        for line, text in zip(first.lines, conversation(first.lines), strict=True) if number < _MOST_EXAMPLES else ():
            yield TextLine(f"  {text}", "marked" if line.marked else None, line.marked)
        if others:
            more = f", and {cause.calls - _MOST_CALLS:,} more" * (cause.calls > _MOST_CALLS)
            yield TextLine(f"  also {', '.join(each.call for each in others)}{more}")
    if len(audit.causes) > _MOST_CAUSES:
        yield TextLine(
            f"\n…and {counted(len(audit.causes) - _MOST_CAUSES, 'more cause')}, in the --json and --html reports"
        )
    yield TextLine("")
    yield from (TextLine(f"note: {each}", "note") for each in remarks(audit))
    yield from (TextLine(each, "inconclusive") for each in gaps(report))
    verdict = _findings(audit) if audit.gate == "fail" else VERDICTS[audit.gate]
    yield TextLine(f"audit {audit.id}: {verdict}".replace(" :", ":"), audit.gate, bold=True)


VERDICTS: dict[Gate, str] = {"pass": "nothing found", "fail": "problems found", "inconclusive": "inconclusive"}
