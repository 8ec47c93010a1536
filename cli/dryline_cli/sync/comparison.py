"""Three-way comparison of a folder and a store, against what they held when they last agreed."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from dryline.model.values import digest

type Change = Literal["added", "changed", "deleted"]
type Parts = dict[str, Any]
"""Plain data by name: `cases/ID`, `recipes/ID`, `knowledge/FILE` or `team/KEY`."""


@dataclass
class Transfer:
    """What goes from a source to a target, and what stays as it is."""

    changes: dict[str, Change] = field(default_factory=dict)
    newer_in_target: list[str] = field(default_factory=list)
    conflicts: list[str] = field(default_factory=list)
    refused: dict[str, str] = field(default_factory=dict)

    def refuse(self, name: str, why: str) -> None:
        del self.changes[name]
        self.refused[name] = why


def fingerprints(parts: Parts) -> dict[str, str]:
    return {name: digest(json.dumps(data, sort_keys=True)) for name, data in parts.items()}


def compare(source: Mapping[str, str], target: Mapping[str, str], base: Mapping[str, str], *, force: bool) -> Transfer:
    """All three are fingerprints. With `force`, the source wins where both sides changed."""
    transfer = Transfer()
    for name in sorted(source.keys() | target.keys()):
        ours, theirs, agreed = source.get(name), target.get(name), base.get(name)
        if ours == theirs:
            continue
        if ours == agreed:
            transfer.newer_in_target.append(name)
        elif theirs == agreed or force:
            transfer.changes[name] = "deleted" if ours is None else "added" if theirs is None else "changed"
        else:
            transfer.conflicts.append(name)
    return transfer


def new_base(source: Mapping[str, str], base: Mapping[str, str], transfer: Transfer) -> dict[str, str]:
    """What still differs keeps its old base, so that it is judged the same way next time."""
    differing = {*transfer.newer_in_target, *transfer.conflicts, *transfer.refused}
    agreed = {name: each for name, each in source.items() if name not in differing}
    return agreed | {name: base[name] for name in differing if name in base}
