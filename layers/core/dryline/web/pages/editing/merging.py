"""Putting two people's edits of one document together. None stands for a value that is absent."""

import json
from difflib import SequenceMatcher
from typing import Any

from dryline.model.base import Location

type Clash = tuple[Location, Any]
"""A place that both changed, and what the other person made of it."""


def _key(value: Any) -> str:
    return json.dumps(value, sort_keys=True)  # Unlike ==, this tells true from 1.


def same(one: Any, other: Any) -> bool:
    return _key(one) == _key(other)


def keeping(exact: Any, shown: Any, edited: Any) -> Any:
    """`edited`, but whatever still reads as it was `shown` is put back `exact`, since a form cannot hold every text."""
    if same(shown, edited):
        return exact
    if all(isinstance(each, dict) for each in (exact, shown, edited)):
        kept = {key: keeping(exact.get(key), shown.get(key), value) for key, value in edited.items()}
        return {key: value for key, value in kept.items() if value is not None or edited[key] is None}
    if all(isinstance(each, list) for each in (exact, shown, edited)) and len(exact) == len(shown):
        originals = dict(zip(map(_key, shown), exact, strict=True))
        return [originals.get(_key(row), row) for row in edited]
    return edited


def merge(base: Any, mine: Any, theirs: Any, clashes: list[Clash], where: Location = ()) -> Any:
    """Where both changed one value it is mine, and where both changed one row both rows stay. Each is a clash."""
    if same(mine, base) or same(mine, theirs):
        return theirs
    if same(theirs, base):
        return mine
    kinds = {type(each) for each in (base, mine, theirs) if each is not None}
    if kinds == {dict}:
        base, mine, theirs = base or {}, mine or {}, theirs or {}
        merged = {
            key: merge(base.get(key), mine.get(key), theirs.get(key), clashes, (*where, key)) for key in theirs | mine
        }
        return {key: value for key, value in merged.items() if value is not None}
    if kinds == {list}:
        return _merge_rows(base or [], mine or [], theirs or [], clashes, where)
    clashes.append((where, theirs))
    return mine


def _merge_rows(
    base: list[Any], mine: list[Any], theirs: list[Any], clashes: list[Clash], where: Location
) -> list[Any]:
    edits = {(start, end, _key(rows)): rows for each in (theirs, mine) for start, end, rows in _edits(base, each)}
    merged: list[Any] = []
    reached = 0
    for (start, end, _), rows in sorted(edits.items(), key=lambda edit: edit[0][:2]):
        if start < reached:
            clashes.append((where, theirs))
        merged += base[reached:start] + rows
        reached = max(reached, end)
    return merged + base[reached:]


def _edits(base: list[Any], edited: list[Any]) -> list[tuple[int, int, list[Any]]]:
    steps = SequenceMatcher(None, [*map(_key, base)], [*map(_key, edited)], autojunk=False).get_opcodes()
    return [(start, end, edited[first:last]) for verb, start, end, first, last in steps if verb != "equal"]
