"""Starts runs and audits on schedules and events, and holds the conversations of one shard."""

from dryline.audit.schedule import audit_on_schedule
from dryline.deps import Deps
from dryline.entry import lambda_handler
from dryline.model.base import JsonObject
from dryline.runs.triggers import run_on_publication, run_on_schedule
from dryline.runs.worker import launch_shard


def handle(event: JsonObject, deps: Deps) -> JsonObject:
    launch_shard(deps, event["run"], event["shard"])
    return {}


def handle_trigger(event: JsonObject, deps: Deps) -> JsonObject:
    if "audit" in event:
        return {"audit": audit_on_schedule(deps, event)}
    start = run_on_schedule if "schedule" in event else run_on_publication
    return {"run": start(deps, event)}


handler = lambda_handler(handle)
trigger_handler = lambda_handler(handle_trigger)
