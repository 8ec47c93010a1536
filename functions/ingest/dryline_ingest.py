"""Takes in a wave's results, and plans the next wave if the gate wants one."""

from dryline.deps import Deps
from dryline.entry import lambda_handler
from dryline.model.base import JsonObject
from dryline.runs.waves import next_wave


def handle(event: JsonObject, deps: Deps) -> JsonObject:
    return next_wave(deps, event["run"]).model_dump()


handler = lambda_handler(handle)
