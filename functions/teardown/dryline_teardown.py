"""Closes a run, whether it finished or failed."""

from dryline.deps import Deps
from dryline.entry import lambda_handler
from dryline.model.base import JsonObject
from dryline.runs.teardown import tear_down


def handle(event: JsonObject, deps: Deps) -> JsonObject:
    failure = event.get("failure")
    result = tear_down(deps, event["run"], f"a step of the run failed: {failure['Error']}" if failure else None)
    return {"run": result.run, "gate": result.gate}


handler = lambda_handler(handle)
