"""A new case from a description or from a real call. Each is a job, which ends in the case editor."""

import re
from pathlib import PurePosixPath

from dryline.errors import BadInput, DrylineError
from dryline.formats.files import decode
from dryline.formats.http import Response
from dryline.model.validation import parsed
from dryline.model.values import parse_json
from dryline.operations.access import require
from dryline.operations.generation import DraftRequest, draft_case
from dryline.operations.jobs import get_job, submit
from dryline.operations.pin import PinRequest, pin_call
from dryline.web.pages.request import PageRequest
from dryline.web.pages.team import settings_of


def name_from(words: str) -> str:
    return "-".join(re.findall(r"\w+", words.lower()))[:60].rstrip("-")


def ask_for_description(page: PageRequest, refusal: DrylineError | None = None) -> Response:
    require(page.key, "editor", page.team)
    return page.show("draft.html", refusal)


def draft(page: PageRequest) -> Response:
    description = page.typed("description")
    try:
        job = submit(draft_case, *page.scope, parsed(DraftRequest.model_validate, {"description": description}))
    except DrylineError as refusal:
        return ask_for_description(page, refusal)
    return page.go("jobs", job.id, description=description)  # So that it is still there if the job fails.


def ask_for_call(page: PageRequest, refusal: DrylineError | None = None) -> Response:
    require(page.key, "editor", page.team)
    return page.show("import.html", refusal, settings=settings_of(page))


def import_call(page: PageRequest) -> Response:
    upload, typed = page.posted.upload, {name: page.typed(name) for name in ("name", "call_id", "config", "scripted")}
    try:
        if bool(upload) == bool(typed["call_id"]):
            raise BadInput(
                "choose a file or give a call's id, but not both" if upload else "choose a file or give a call's id"
            )
        request = {
            "case": name_from(typed["name"] or (PurePosixPath(upload.name).stem if upload else typed["call_id"])),
            "call": parse_json(decode(upload.content, upload.name), upload.name) if upload else None,
            "call_id": typed["call_id"] or None,
            "config": typed["config"] or None,
            "scripted": bool(typed["scripted"]),
        }
        return page.go("jobs", submit(pin_call, *page.scope, parsed(PinRequest.model_validate, request)).id, **typed)
    except DrylineError as refusal:
        return ask_for_call(page, refusal)


def show_job(page: PageRequest, job: str) -> Response:
    found = get_job(*page.scope, job)
    if found.state != "done" or found.kind == "generate":
        return page.show("job.html", job=found)
    if found.kind in ("pin", "draft"):
        return page.go("cases", found.result["case"]["id"], job=job)
    return page.go("runs", found.result["id"])
