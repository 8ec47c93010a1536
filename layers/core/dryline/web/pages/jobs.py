"""Waiting for a job, and what comes of each kind."""

from dataclasses import replace

from dryline.errors import BadInput
from dryline.formats.http import Response
from dryline.model.experiment import Blame
from dryline.model.validation import parsed
from dryline.model.values import json_or_text, to_json
from dryline.operations.audits import AuditRequest, audit_calls
from dryline.operations.experiments import BlameRequest, blame_edit
from dryline.operations.generation import review_coverage
from dryline.operations.jobs import Job, get_job, submit
from dryline.web.pages.request import PageRequest


def show(page: PageRequest, job: str) -> Response:
    found = get_job(*page.scope, job)
    match found.kind if found.state == "done" else None:
        case "pin" | "draft":
            return page.go("cases", found.result["case"]["id"], job=job)
        case "judge-again" | "judge-calls":
            return page.go("runs", found.result["id"])
        case "audit" if found.result["finished_at"]:
            return page.go("audits", found.result["id"])
        case "blame":
            return page.show("blame.html", blame=Blame.model_validate(found.result))
        case "coverage":
            return page.show("coverage.html", **found.result)
    return page.show("job.html", job=found)


def go_on(page: PageRequest, job: str) -> Response:
    """Take up a search that was only planned, or work that one job had too little time for."""
    found = get_job(*page.scope, job)
    match found.kind if found.state == "done" else None:
        case "blame":
            asked = {name: page.query.get(name, "") for name in ("case", "config", "baseline")}
            request = parsed(BlameRequest.model_validate, asked | {"so_far": found.result})
            return page.go("jobs", submit(blame_edit, *page.scope, request).id, **asked)
        case "audit":
            rest = AuditRequest(since="24h", audit=found.result["id"])  # It keeps the span that it began with.
            return page.go("jobs", submit(audit_calls, *page.scope, rest).id)
    raise BadInput("there is nothing to go on with")


def start_coverage(page: PageRequest) -> Response:
    return page.go("jobs", submit(review_coverage, *page.scope).id)


def keep_what_was_typed(page: PageRequest, job: Job, **typed: str) -> None:
    """So that the form can be filled in again if the job fails. An address is too short for it."""
    page.deps.records.create(f"job#{job.id}", "typed", to_json(typed))


def with_what_was_typed(page: PageRequest) -> PageRequest:
    job = page.query.get("job")
    item = job and page.deps.records.get(f"job#{get_job(*page.scope, job).id}", "typed")
    return replace(page, query=page.query | json_or_text(item.body)) if item else page
