"""A run's first step: compile the cases that its suite lacks, and plan its first wave of trials."""

from dryline.deps import Deps
from dryline.entry import lambda_handler
from dryline.model.base import JsonObject
from dryline.runs.waves import first_wave


def handle(event: JsonObject, deps: Deps) -> JsonObject:
    return first_wave(deps, event["run"]).model_dump()


handler = lambda_handler(handle)
