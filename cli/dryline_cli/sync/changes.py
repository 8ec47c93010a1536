"""Carrying a change in plain data over to the same data as a person wrote it."""

import json
import re
from collections import defaultdict, deque
from typing import Any

_ALIKE = 0.3


def is_same(one: Any, other: Any) -> bool:
    """Unlike `==`, this tells true from 1."""
    return bool(one == other) and _text(one) == _text(other)


def _text(value: Any) -> str:
    return json.dumps(value, sort_keys=True)


def with_change(written: Any, old: Any, new: Any) -> Any:
    """`written`, which reads as `old`, changed to read as `new`. Its shorthands and spelt-out defaults stay."""
    if is_same(old, new):
        return written
    if all(isinstance(each, dict) for each in (written, old, new)):
        kept = {key: value for key, value in written.items() if key in new or key not in old}
        return kept | {
            key: with_change(written[key], old[key], value) if key in written and key in old else value
            for key, value in new.items()
            if key not in old or not is_same(old[key], value)
        }
    if all(isinstance(each, list) for each in (written, old, new)) and len(written) == len(old):
        pairs = zip(origins(old, new), new, strict=True)
        return [item if at is None else with_change(written[at], old[at], item) for at, item in pairs]
    return new


def origins(old: list[Any], new: list[Any]) -> list[int | None]:
    """For each new item, the index of the old one that it is, or is an edit of. None for one that was added."""
    places: dict[str, deque[int]] = defaultdict(deque)
    for at, item in enumerate(old):
        places[_text(item)].append(at)
    found = [same.popleft() if (same := places[_text(item)]) else None for item in new]
    gone = {at: _words(old[at]) for left in places.values() for at in left}
    added = {index: _words(new[index]) for index, at in enumerate(found) if at is None}
    pairs = [
        (-likeness, abs(at - index), index, at)
        for index, ours in added.items()
        for at, theirs in gone.items()
        if (likeness := len(ours & theirs) / (len(ours | theirs) or 1)) >= _ALIKE or at == index
    ]
    for *_, index, at in sorted(pairs):
        if found[index] is None and at in gone:
            found[index] = at
            del gone[at]
    return found


def _words(value: Any) -> set[str]:
    return set(re.findall(r"\w+", _text(value)))
