"""Everything that the API function is given: API requests, page requests and deferred jobs."""

from dryline.deps import Deps
from dryline.dispatch.routes import answers_http
from dryline.model.base import JsonObject
from dryline.operations.jobs import do_job
from dryline.web.api import serve


@answers_http
def handle(event: JsonObject, deps: Deps) -> JsonObject:
    if "job" in event:
        return do_job(deps, event)
    if event["rawPath"].startswith("/api/"):
        return serve(deps, event)
    from dryline.web.pages.site import serve_page  # An instance that serves only the API never loads it.

    return serve_page(deps, event)
