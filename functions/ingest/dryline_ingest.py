"""Takes in a wave's results, and plans the next wave if the gate wants one. Its webhooks take in calls' reports."""

from dryline.deps import Deps
from dryline.entry import lambda_handler
from dryline.model.base import JsonObject
from dryline.runs.waves import next_wave
from dryline.voice.webhooks import handle_webhook


def handle(event: JsonObject, deps: Deps) -> JsonObject:
    return next_wave(deps, event["run"]).model_dump()


handler = lambda_handler(handle)
webhook_handler = lambda_handler(handle_webhook)
