"""A run's first step: compile the cases that its suite lacks, and plan its first wave of trials."""

from dryline.deps import Deps
from dryline.entry import lambda_handler
from dryline.model.base import JsonObject
from dryline.runs.generation import compile_for_run
from dryline.runs.waves import next_wave


def handle(event: JsonObject, deps: Deps) -> JsonObject:
    compile_for_run(deps, event["run"])
    return next_wave(deps, event["run"]).model_dump()


handler = lambda_handler(handle)
