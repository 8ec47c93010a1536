"""Takes in a wave's results, and plans the next wave if the gate wants one. Its webhooks take in calls' reports."""

from dryline.deps import Deps
from dryline.entry import answers_http, lambda_handler
from dryline.formats.http import Request
from dryline.intercept.post_call import route_webhook
from dryline.model.base import JsonObject
from dryline.runs.waves import next_wave


def handle(event: JsonObject, deps: Deps) -> JsonObject:
    return next_wave(deps, event["run"]).model_dump()


@answers_http
def handle_webhook(event: JsonObject, deps: Deps) -> JsonObject:
    return route_webhook(deps, Request.from_event(event)).to_event()


handler = lambda_handler(handle)
webhook_handler = lambda_handler(handle_webhook)
