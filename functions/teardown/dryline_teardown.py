"""Closes a run however it ended, and tells its team."""

from dryline.deps import Deps
from dryline.entry import lambda_handler
from dryline.errors import Outage
from dryline.model.base import JsonObject
from dryline.runs.notify import notify
from dryline.runs.teardown import sweep, tear_down


def handle(event: JsonObject, deps: Deps) -> JsonObject:
    failure = event.get("failure")
    result = tear_down(deps, event["run"], f"a step of the run failed: {failure['Error']}" if failure else None)
    return {"run": result.run, "gate": result.gate}


def handle_sweep(event: JsonObject, deps: Deps) -> JsonObject:
    """On the event of an execution that ended badly, which no `Catch` sees, and on a schedule."""
    cleanup = sweep(deps, event["detail"]["name"] if event.get("source") == "aws.states" else None)
    if cleanup.failed:
        raise Outage(f"{len(cleanup.failed)} runs could not be torn down")
    return {"closed": cleanup.closed, "removed": len(cleanup.removed)}


def handle_notify(event: JsonObject, deps: Deps) -> JsonObject:
    return {"notified": notify(deps, event["detail-type"], event["detail"])}


handler = lambda_handler(handle)
sweep_handler = lambda_handler(handle_sweep)
notify_handler = lambda_handler(handle_notify)
