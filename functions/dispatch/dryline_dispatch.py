"""Answers tool calls, for trials and on the standing routes."""

from dryline import loading

with loading():  # A caller is on the line during a cold start.
    from dryline.deps import Deps
    from dryline.entry import answers_http, lambda_handler
    from dryline.formats.http import Request
    from dryline.intercept.routes import route
    from dryline.model.base import JsonObject


@answers_http
def handle(event: JsonObject, deps: Deps) -> JsonObject:
    return route(deps, Request.from_event(event)).to_event()


handler = lambda_handler(handle)
