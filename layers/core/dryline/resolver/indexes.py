"""Finding the recordings and mocks that fit a call, without trying each in turn."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import Any

from dryline.model.base import JsonObject
from dryline.model.ledger import ToolCall
from dryline.model.matching import is_matcher, matches
from dryline.model.mocks import Mock, Recording
from dryline.model.team import Team
from dryline.resolver.normalize import Fingerprint, comparable, fingerprint, what_differs

type Path = tuple[str, ...]

_MOST_EXTRA_VALUES = 10_000


class Recordings:
    def __init__(self, recordings: Sequence[Recording], team: Team) -> None:
        self._recordings = recordings
        self._team = team
        self._positions: dict[str, dict[Fingerprint, list[int]]] = defaultdict(lambda: defaultdict(list))
        for position, each in enumerate(recordings):
            self._positions[each.tool][fingerprint(each.args, team.tool(each.tool))].append(position)
        self._largest = max((len(each) for recorded in self._positions.values() for each in recorded), default=0)

    def _sent(self, call: ToolCall) -> Fingerprint:
        """A call far larger than every recording matches none, so the rest of it is not worth the memory."""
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
