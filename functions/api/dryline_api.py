"""Serves the HTTP API, and does the jobs that it defers."""

from dryline.deps import Deps
from dryline.entry import answers_http, lambda_handler
from dryline.model.base import JsonObject
from dryline.web.api import serve
from dryline.web.jobs import do_job


@answers_http
def handle(event: JsonObject, deps: Deps) -> JsonObject:
    return do_job(deps, event) if "job" in event else serve(deps, event)


handler = lambda_handler(handle)
