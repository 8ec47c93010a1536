"""Serves the HTTP API and the web page, and does the jobs that it defers."""

from dryline.deps import Deps
from dryline.entry import answers_http, lambda_handler
from dryline.model.base import JsonObject
from dryline.web.api import serve
from dryline.web.jobs import do_job


@answers_http
def handle(event: JsonObject, deps: Deps) -> JsonObject:
    if "job" in event:
        return do_job(deps, event)
    if event["rawPath"].startswith("/api/"):
        return serve(deps, event)
    from dryline.web.pages.site import serve_page  # An instance that serves only the API never loads it.

    return serve_page(deps, event)


handler = lambda_handler(handle)
