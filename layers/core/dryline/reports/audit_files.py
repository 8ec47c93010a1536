"""An audit as JSON, JUnit XML, Markdown and HTML."""

from collections.abc import Iterator, Sequence
from itertools import islice
from xml.etree.ElementTree import Element, SubElement, tostring

from dryline.model.audit import Cause, heading_of
from dryline.model.values import counted, to_json
from dryline.reports.audit import AuditReport, call_and_time, gaps, headline, overall, rates, remarks
from dryline.reports.changes import conversation
from dryline.reports.json_report import with_list
from dryline.reports.junit import junit_file
from dryline.reports.markdown import escaped, fenced, within_a_comment

MOST_SHOWN = 200
"""Findings of one cause, in any report but JSON."""


def audit_json(reports: Sequence[AuditReport]) -> Iterator[str]:
    audits = [
        each.audit.model_dump(mode="json") | {"gate": each.gate, "unreadable_calls": each.unreadable}
        for each in reports
    ]
    head = {"gate": overall(reports), "calls": sum(each.calls for each in reports), "audits": audits}
    findings = (
        [to_json({"team": each.audit.team} | finding.model_dump(mode="json"))]
        for each in reports
        for finding in each.findings
    )
    yield from with_list(head, "findings", findings)
    yield "\n"


def _listed(report: AuditReport, cause: Cause, most: int) -> str:
    first, *others = islice(report.findings_of(cause), most)
    more = [f"…and {cause.calls - most:,} more"] * (cause.calls > most)
    also = ["", "Also:", *map(call_and_time, others)] * bool(others)
    return "\n".join([call_and_time(first), *conversation(first.lines), *also, *more])


def audit_junit(reports: Sequence[AuditReport]) -> Iterator[str]:
    def suite(report: AuditReport) -> str:
        audit, missed = report.audit, gaps(report)
        counts = {"tests": len(audit.causes) + 1, "failures": len(audit.causes), "errors": int(bool(missed))}
        made = Element("testsuite", {name: str(number) for name, number in counts.items()}, name=audit.team)
        for cause in audit.causes:
            test = SubElement(made, "testcase", classname=f"{audit.team}.{cause.kind}", name=cause.cause)
            SubElement(test, "failure", message=counted(cause.calls, "call")).text = _listed(report, cause, MOST_SHOWN)
        whole = SubElement(made, "testcase", classname=audit.team, name="every call was audited")
        if missed:
            SubElement(whole, "error", message=missed[0]).text = "\n".join(missed)
        return tostring(made, "unicode")

    return junit_file(map(suite, reports))


def audit_markdown(reports: Sequence[AuditReport]) -> Iterator[str]:
    def blocks(report: AuditReport) -> Iterator[str]:
        audit = report.audit
        yield f"### {escaped(audit.team)}, {headline(audit)}"
        if rows := [f"| {' | '.join(row)} |" for row in rates(audit)]:
            yield "\n".join(["| Kind | Calls | Rate | Earlier |", "|---|--:|--:|--:|", *rows])
        yield from (escaped(each) for each in gaps(report))
        for cause in audit.causes:
            yield f"**{heading_of(cause.kind).capitalize()}, {counted(cause.calls, 'call')}:** {escaped(cause.cause)}"
            yield fenced(_listed(report, cause, 20))
        yield from (escaped(each) for each in remarks(audit))

    yield f"## Dryline: {overall(reports)}\n\n"
    yield from within_a_comment(
        block for each in sorted(reports, key=lambda each: each.gate == "pass") for block in blocks(each)
    )


def audit_html(reports: Sequence[AuditReport]) -> Iterator[str]:
    from dryline.reports.html import page  # Jinja is slow to import.

    return page("audit_report.html", reports=reports, gate=overall(reports), most=MOST_SHOWN)
