"""Where each value and comment of a YAML file is in its text."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

import yaml


@dataclass
class Node:
    kind: Literal["scalar", "alias", "list", "mapping"]
    start: int
    end: int
    """Just after its last character: what follows it on that line is not part of it."""
    anchor: str | None
    """The name that it defines, or that an alias refers to."""
    style: str = ""
    """A scalar's quote, `|` or `>`, and the bracket of a list or mapping that has one."""
    entries: list["Entry"] = field(default_factory=list)

    @property
    def is_block(self) -> bool:
        return bool(self.entries) and not self.style


@dataclass
class Entry:
    key: str | None
    """None in a list."""
    start: int
    """Of its key or dash, or else of its value."""
    value: Node


class YamlTree:
    """`text` must be one that `parse_yaml` reads as a list or mapping."""

    def __init__(self, text: str) -> None:
        self.text = text = re.sub(r"\r\n?", "\n", text).removesuffix("\n") + "\n"
        tokens: list[Any] = list(yaml.scan(text, yaml.CBaseLoader))
        self._dashes = [each.start_mark.index for each in tokens if each.id == "-"]
        self._comments = list(_comments(text, [each for each in tokens if isinstance(each, yaml.ScalarToken)]))
        self._events: Iterator[Any] = yaml.parse(text, yaml.CBaseLoader)
        self.root = self._node(next(each for each in self._events if isinstance(each, yaml.CollectionStartEvent)))

    def comments(self, start: int = 0, end: int | None = None) -> list[str]:
        first, last = (bisect_left(self._comments, (at, "")) for at in (start, len(self.text) if end is None else end))
        return [comment for _, comment in self._comments[first:last]]

    def line_start(self, at: int) -> int:
        return self.text.rfind("\n", 0, at) + 1

    def line_end(self, at: int) -> int:
        return self.text.index("\n", at)

    def _node(self, event: Any) -> Node:
        start, end = event.start_mark.index, event.end_mark.index
        if isinstance(event, yaml.AliasEvent):
            return Node("alias", start, end, event.anchor)
        if isinstance(event, yaml.ScalarEvent):
            if event.style in ("|", ">"):  # It runs on over empty lines, which count only with a `+`.
                typed = self.text[start:end]
                end = end - 1 if re.match(r"[^#\n]*\+", typed) else start + len(typed.rstrip("\n"))
            return Node("scalar", start, end, event.anchor, event.style or "")
        is_list = isinstance(event, yaml.SequenceStartEvent)
        entries = []
        while not _is_end(first := next(self._events)):
            at = first.start_mark.index
            if is_list and not event.flow_style:
                at = self._dashes[bisect_left(self._dashes, at) - 1]
            entries.append(
                Entry(None if is_list else first.value, at, self._node(first if is_list else next(self._events)))
            )
        kind: Literal["list", "mapping"] = "list" if is_list else "mapping"
        if not event.flow_style:
            return Node(kind, start, entries[-1].value.end, event.anchor, "", entries)
        if start == end or self.text[end - 1] not in "[{":  # A pair with no braces, as in `[a: b]`, is one piece.
            return Node("scalar", start, entries[-1].value.end, None)
        return Node(kind, start, first.end_mark.index, event.anchor, self.text[end - 1], entries)


def _is_end(event: object) -> bool:
    return isinstance(event, yaml.CollectionEndEvent)


def _comments(text: str, scalars: list[Any]) -> Iterator[tuple[int, str]]:
    """A `#` starts a comment wherever it is not inside a scalar."""
    comment, at = re.compile(r"#(?:.*\S)?"), 0
    for scalar in scalars:
        start = scalar.start_mark.index
        until = text.index("\n", start) if scalar.style in ("|", ">") else start
        yield from ((found.start(), found[0]) for found in comment.finditer(text, at, until))
        at = scalar.end_mark.index
    yield from ((found.start(), found[0]) for found in comment.finditer(text, at))
