"""Serves the HTTP API."""

from dryline.deps import Deps
from dryline.entry import answers_http, lambda_handler
from dryline.model.base import JsonObject
from dryline.web.api import serve


@answers_http
def handle(event: JsonObject, deps: Deps) -> JsonObject:
    return serve(deps, event)


handler = lambda_handler(handle)
