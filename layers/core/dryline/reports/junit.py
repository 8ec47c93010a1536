"""The `--junit` file: a test suite for each team, and a test for each case."""

import re
from collections.abc import Iterable, Iterator, Sequence
from xml.etree.ElementTree import Element, SubElement, tostring
from xml.sax.saxutils import quoteattr

from dryline.model.run import CaseResult, RunResult
from dryline.reports.report import Report
from dryline.reports.text import explanation
from dryline.reports.wording import OTHER_MODE, explaining_trial, label, label_counts

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_TAGS = {"fail": "failure", "inconclusive": "error", "known fail": "skipped"}


def junit_report(reports: Sequence[Report]) -> Iterator[str]:
    return junit_file(piece for report in reports for piece in _suite(report))


def junit_file(pieces: Iterable[str]) -> Iterator[str]:
    yield '<?xml version="1.0" encoding="UTF-8"?>\n<testsuites name="dryline">\n'
    yield from (_NOT_XML.sub("\ufffd", piece) + "\n" for piece in pieces)
    yield "</testsuites>\n"


def _suite(report: Report) -> Iterator[str]:
    result, counts = report.result, label_counts(report.result)
    # A run can be incomplete although each of its cases passed, and a CI page must not show that as green.
    incomplete = result.gate == "inconclusive" and not counts["inconclusive"]
    totals = {
        "name": result.team,
        "tests": len(result.cases) + len(result.other_mode) + incomplete,
        "failures": counts["fail"],
        "errors": counts["inconclusive"] + incomplete,
        "skipped": counts["known fail"] + len(result.other_mode),
        "time": f"{result.seconds:.3f}",
    }
    yield f"<testsuite {' '.join(f'{name}={quoteattr(str(value))}' for name, value in totals.items())}>"
    properties = Element("properties")
    for name in ("run", "config", "platform", "gate", "retried_errors"):
        SubElement(properties, "property", name=name, value=str(getattr(result, name)))
    yield tostring(properties, "unicode")
    for case in result.cases:
        yield tostring(_case(report, case), "unicode")
    for name in result.other_mode:
        test = Element("testcase", classname=result.team, name=name)
        SubElement(test, "skipped", message=OTHER_MODE)
        yield tostring(test, "unicode")
    if incomplete:
        yield tostring(_incomplete(result), "unicode")
    yield "</testsuite>"


def _case(report: Report, case: CaseResult) -> Element:
    test = Element("testcase", classname=report.result.team, name=case.id)
    row = explaining_trial(case)
    detail = f"{case.reason}\ntrial {row.trial}\n{explanation(*report.evidence(row.trial))}" if row else None
    if tag := _TAGS.get(label(case)):
        SubElement(test, tag, message=case.reason).text = detail
    elif detail:
        SubElement(test, "system-out").text = f"flaky: {detail}"
    elif case.retried_errors:
        SubElement(test, "system-out").text = case.reason
    return test


def _incomplete(result: RunResult) -> Element:
    test = Element("testcase", classname=result.team, name="the run is complete")
    SubElement(test, "error", message="; ".join(result.reasons))
    return test
