"""Waiting for a job, then going on to what it made."""

from dryline.formats.http import Response
from dryline.web.operations.jobs import get_job
from dryline.web.pages.visit import Visit


def show(visit: Visit, job: str) -> Response:
    found = get_job(*visit.scope, job)
    if found.state != "done" or found.kind == "generate":
        return visit.show("job.html", job=found)
    if found.kind in ("pin", "draft"):
        return visit.go("cases", found.result["case"]["id"], job=job)
    return visit.go("runs", found.result["id"])
