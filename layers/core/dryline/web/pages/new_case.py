"""A new case from a description or from a real call. Each is a job, which ends in the case editor."""

import re
from pathlib import PurePosixPath

from dryline.formats.files import decode
from dryline.formats.http import Response
from dryline.model.errors import BadInput, DrylineError
from dryline.model.values import parse_json
from dryline.web.access import require
from dryline.web.mistakes import parsed
from dryline.web.operations.generation import DraftRequest, draft_case
from dryline.web.operations.pin import PinRequest, pin_call
from dryline.web.pages.team import settings_of
from dryline.web.pages.visit import Visit


def name_from(words: str) -> str:
    return "-".join(re.findall(r"\w+", words.lower()))[:60].rstrip("-")


def ask_for_description(visit: Visit, refusal: DrylineError | None = None) -> Response:
    require(visit.asker, "editor", visit.team)
    return visit.show("draft.html", refusal)


def draft(visit: Visit) -> Response:
    description = visit.typed("description")
    try:
        job = draft_case(*visit.scope, parsed(DraftRequest.model_validate, {"description": description}))
    except DrylineError as refusal:
        return ask_for_description(visit, refusal)
    return visit.go("jobs", job.id, description=description)  # So that it is still there if the job fails.


def ask_for_call(visit: Visit, refusal: DrylineError | None = None) -> Response:
    require(visit.asker, "editor", visit.team)
    return visit.show("import.html", refusal, settings=settings_of(visit))


def import_call(visit: Visit) -> Response:
    upload, typed = visit.posted.upload, {name: visit.typed(name) for name in ("name", "call_id", "config", "scripted")}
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
        return visit.go("jobs", pin_call(*visit.scope, parsed(PinRequest.model_validate, request)).id, **typed)
    except DrylineError as refusal:
        return ask_for_call(visit, refusal)
