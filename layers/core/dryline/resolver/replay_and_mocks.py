"""Finding the recordings and mocks that fit a call, and when two sets of arguments are the same call."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import islice
from typing import Any

from dryline.model.base import JsonObject, Location
from dryline.model.matching import is_matcher, matches
from dryline.model.mocks import Mock, Recording
from dryline.model.team import Team
from dryline.model.tools import Tool
from dryline.model.trial import ToolCall
from dryline.model.values import brief, dotted, leaves, to_json

type Fingerprint = frozenset[tuple[Location, Hashable]]
type Path = tuple[str, ...]
_MOST_EXTRA_VALUES = 10_000


# Exact names only: `customer_id` and `date` change what a call means.
VOLATILE = frozenset(
    {
        *("request_id", "requestId", "correlation_id", "correlationId", "trace_id", "traceId"),
        *("idempotency_key", "idempotencyKey", "tool_call_id", "toolCallId", "timestamp"),
    }
)


def comparable(leaf: Any) -> Hashable:
    """A value that compares as JSON does. Python holds 1 equal to 1.0, but also to True."""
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
    """Whether a path is at or below another. `items.sku` takes in the `sku` of every item."""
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


class Recordings:
    def __init__(self, recordings: Sequence[Recording], team: Team) -> None:
        self._recordings = recordings
        self._team = team
        self._positions: dict[str, dict[Fingerprint, list[int]]] = defaultdict(lambda: defaultdict(list))
        for position, each in enumerate(recordings):
            self._positions[each.tool][fingerprint(each.args, team.tool(each.tool))].append(position)
        self._largest = max((len(each) for recorded in self._positions.values() for each in recorded), default=0)

    def _sent(self, call: ToolCall) -> Fingerprint:
        """A call's arguments, as far as they could match: one far larger than every recording matches none."""
        return fingerprint(call.args, self._team.tool(call.tool), self._largest + _MOST_EXTRA_VALUES)

    def matching(self, call: ToolCall) -> Iterator[tuple[int, Recording]]:
        if recorded := self._positions.get(call.tool):
            for position in recorded.get(self._sent(call), ()):
                yield position + 1, self._recordings[position]

    def explain_miss(self, call: ToolCall) -> str | None:
        if not self._recordings:
            return None
        if not (recorded := self._positions.get(call.tool)):
            return f"{call.tool} was never recorded"
        sent = self._sent(call)
        if sent in recorded:
            return f"every recording of this call was already used (the last was recording {recorded[sent][-1] + 1})"
        nearest = min(recorded, key=lambda each: len(each ^ sent))
        return f"the nearest is recording {recorded[nearest][0] + 1}: {what_differs(nearest, sent)}"


class Mocks:
    """Mocks grouped by the literal values in their `when`, so that a lookup tries only those that could match."""

    def __init__(self, mocks: Sequence[Mock], team: Team) -> None:
        self._mocks = mocks
        self._locale = team.locale
        self._positions: dict[str, dict[tuple[Path, ...], dict[tuple[Hashable, ...], list[int]]]] = {}
        for position, mock in enumerate(mocks):
            literals = dict(sorted(_literals(mock.when, ())))
            by_values = self._positions.setdefault(mock.tool, {}).setdefault(tuple(literals), {})
            by_values.setdefault(tuple(literals.values()), []).append(position)

    def matching(self, call: ToolCall) -> Iterator[tuple[int, Mock]]:
        positions = [
            position
            for paths, by_values in self._positions.get(call.tool, {}).items()
            for position in by_values.get(tuple(_at(call.args, path) for path in paths), ())
        ]
        for position in sorted(positions):
            if matches(self._mocks[position].when, call.args, self._locale):
                yield position + 1, self._mocks[position]


def _literals(pattern: JsonObject, path: Path) -> Iterator[tuple[Path, Hashable]]:
    for name, value in pattern.items():
        if not isinstance(value, dict | list):
            yield (*path, name), comparable(value)
        elif isinstance(value, dict) and not is_matcher(value):
            yield from _literals(value, (*path, name))


def _at(value: Any, path: Path) -> Hashable:
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return comparable(value)
