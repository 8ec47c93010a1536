"""Audits of real calls: their trend, their findings, and a test from a finding."""

from dryline.errors import DrylineError
from dryline.formats.http import Response
from dryline.model.audit import WORST_FIRST, AuditFinding, Cause
from dryline.model.base import is_name
from dryline.model.validation import parsed
from dryline.operations.audits import AuditRequest, audit_calls, get_audit, get_finding, list_audits, list_findings
from dryline.operations.base import Page
from dryline.operations.jobs import submit
from dryline.operations.pin import PinRequest, pin_call
from dryline.platforms.base import agent_ids
from dryline.reports.audit import AuditReport, gaps
from dryline.threads import map_concurrently
from dryline.web.pages.cases import free_name
from dryline.web.pages.request import PageRequest
from dryline.web.pages.team import settings_of

_AUDITS_SHOWN, _CAUSES_SHOWN, _EXAMPLES, _CALLS_SHOWN = 30, 20, 3, 25


def show_all(page: PageRequest, refusal: DrylineError | None = None) -> Response:
    audits = list_audits(*page.scope, cursor=page.query.get("after"), limit=_AUDITS_SHOWN)
    return page.show("audits.html", refusal, listed=audits, kinds=WORST_FIRST, settings=settings_of(page))


def start(page: PageRequest) -> Response:
    try:
        request = parsed(AuditRequest.model_validate, {"since": page.typed("since")})
        return page.go("jobs", submit(audit_calls, *page.scope, request).id)
    except DrylineError as refusal:
        return show_all(page, refusal)


def show(page: PageRequest, audit: str) -> Response:
    found, only, after = get_audit(*page.scope, audit), page.query.get("cause"), page.query.get("after")
    causes = [cause for cause in found.causes if only in (None, cause.id)]
    if not only and after in (ids := [cause.id for cause in causes]):
        causes = causes[ids.index(after) + 1 :]

    def findings(cause: Cause) -> Page[AuditFinding]:
        limit = _CALLS_SHOWN if only else _EXAMPLES
        return list_findings(*page.scope, audit, cause=cause.id, cursor=only and after, limit=limit)

    shown = causes[:_CAUSES_SHOWN]
    pages = map_concurrently(findings, shown, _CAUSES_SHOWN)
    return page.show(
        "findings.html",
        audit=found,
        gaps=gaps(AuditReport(found, lambda cause: iter(()))),
        causes=[*zip(shown, pages, strict=True)],
        cases=page.deps.teams.case_lines(page.team),
        next=pages[0].next if only and pages else shown[-1].id if causes[_CAUSES_SHOWN:] else None,
        settings=settings_of(page),
    )


def make_case(page: PageRequest, audit: str) -> Response:
    finding = get_finding(*page.scope, audit, page.typed("finding"))
    name = free_name(finding.case_name, page.deps.teams.case_lines(page.team))
    asked = {"case": name, "call_id": finding.call, "config": page.written.audit.config, "rubric": finding.rubric}
    is_from_files = get_audit(*page.scope, audit).until is None
    if is_from_files and not (is_name(finding.call) and agent_ids(page.written)):
        return page.go("import", name=name, audit=audit, finding=page.typed("finding"))
    job = submit(pin_call, *page.scope, parsed(PinRequest.model_validate, asked))
    return page.go("jobs", job.id, call_id=finding.call, name=name)
