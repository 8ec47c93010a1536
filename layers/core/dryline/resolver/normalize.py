"""When two sets of arguments are the same call."""

from collections.abc import Hashable
from itertools import islice
from typing import Any

from dryline.model.base import JsonObject, Location
from dryline.model.tools import Tool
from dryline.model.values import brief, dotted, leaves, to_json

# Exact names only: `customer_id` and `date` change what a call means.
VOLATILE = frozenset(
    {
        *("request_id", "requestId", "correlation_id", "correlationId", "trace_id", "traceId"),
        *("idempotency_key", "idempotencyKey", "tool_call_id", "toolCallId", "timestamp"),
    }
)

type Fingerprint = frozenset[tuple[Location, Hashable]]


def comparable(leaf: Any) -> Hashable:
    """Python already holds 1 equal to 1.0, but also to True."""
    return (to_json(leaf),) if isinstance(leaf, bool | dict | list) else leaf


def fingerprint(args: JsonObject, tool: Tool, most_values: int | None = None) -> Fingerprint:
    if tool.match_on is None:
        chosen_by_model = {name: value for name, value in args.items() if name not in tool.static}
        found = leaves(_without(chosen_by_model, VOLATILE.union(tool.volatile)))
    else:
        wanted = [tuple(name.split(".")) for name in tool.match_on]
        ignored = VOLATILE.union(tool.volatile).difference(*wanted)
        found = ((path, leaf) for path, leaf in leaves(_without(args, ignored)) if _within(path, wanted))
    return frozenset((path, comparable(leaf)) for path, leaf in islice(found, most_values) if path)


def _within(path: Location, prefixes: list[tuple[str, ...]]) -> bool:
    """`items.sku` takes in the `sku` of every item."""
    names = tuple(step for step in path if isinstance(step, str))
    return any(names[: len(prefix)] == prefix for prefix in prefixes)


def _without(value: Any, names: frozenset[str]) -> Any:
    if isinstance(value, dict):
        return {name: _without(child, names) for name, child in value.items() if name not in names}
    return [_without(child, names) for child in value] if isinstance(value, list) else value


def what_differs(recorded: Fingerprint, sent: Fingerprint) -> str:
    before, now = dict(recorded), dict(sent)

    def show(side: dict[Location, Hashable], path: Location) -> str:
        leaf = side.get(path, ("nothing",))
        return leaf[0] if isinstance(leaf, tuple) else brief(to_json(leaf), 80)

    paths = sorted({path for path, _ in recorded ^ sent}, key=lambda path: [*map(str, path)])
    lines = [f"{brief(dotted(path))}: recorded {show(before, path)}, sent {show(now, path)}" for path in paths[:5]]
    return "; ".join(lines) + (f"; and {len(paths) - 5} more" if len(paths) > 5 else "")
