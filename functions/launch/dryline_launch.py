"""Holds the conversations of one shard."""

from dryline.deps import Deps
from dryline.entry import lambda_handler
from dryline.model.base import JsonObject
from dryline.runs.launch import launch_shard


def handle(event: JsonObject, deps: Deps) -> JsonObject:
    launch_shard(deps, event["run"], event["shard"])
    return {}


handler = lambda_handler(handle)
