"""Changing the values in a YAML file, and leaving every comment and the rest of its text as typed.

A library that loads and dumps would lay the whole file out anew, and drop the comments near a value that goes.
"""

import json
import re
from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from textwrap import indent
from typing import Any, Literal

import yaml

from dryline.errors import BadInput
from dryline.formats.yaml_text import parse_yaml, to_flow_yaml, to_yaml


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
    """Where each value and comment is in a text that `parse_yaml` reads as a list or mapping."""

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
    """Find the comments. A `#` starts a comment wherever it is not inside a scalar."""
    comment, at = re.compile(r"#(?:.*\S)?"), 0
    for scalar in scalars:
        start = scalar.start_mark.index
        until = text.index("\n", start) if scalar.style in ("|", ">") else start
        yield from ((found.start(), found[0]) for found in comment.finditer(text, at, until))
        at = scalar.end_mark.index
    yield from ((found.start(), found[0]) for found in comment.finditer(text, at))


_ALIKE = 0.3
_REMOVED = object()
_MERGE = "<<"
_COMMA = re.compile(r"^((?:\s|#.*)*+),")
_KINDS = {"list": list, "mapping": dict}
type Step = tuple[int | None, str | None, Any, Any]
"""An entry of the result: its place in the old collection, its key, its old value and its new one."""


def is_same(one: Any, other: Any) -> bool:
    """Whether two values are equal. Unlike `==`, this tells true from 1."""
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


def edit_yaml(text: str, wanted: Any, name: str) -> str:
    """`text`, changed to read as `wanted`. Raises rather than lose a comment or give another value."""
    if is_same(parse_yaml(text, name).data, wanted):
        return text
    tree = YamlTree(text)
    data = parse_yaml(tree.text, name).data
    for quote_lines in (False, True):  # Text written with `|` would swallow an indented comment below it.
        edited = _Editor(tree, quote_lines=quote_lines).document(data, wanted)
        with suppress(BadInput):
            is_right = is_same(parse_yaml(edited, name).data, wanted)
            if is_right and sorted(YamlTree(edited).comments()) == sorted(tree.comments()):
                return edited
    raise BadInput(f"{name} cannot be changed without losing its layout")


class _Editor:
    def __init__(self, tree: YamlTree, *, quote_lines: bool) -> None:
        self._tree, self._text, self._quote_lines = tree, tree.text, quote_lines
        self._is_json = re.match(r'\s*\{\s*"', tree.text) is not None
        self._anchors: dict[str | None, Any] = {}  # What each stands for in the text written so far.

    def document(self, old: Any, new: Any) -> str:
        return self._spliced(0, len(self._text), self._tree.root, old, new) or ""

    def _spliced(self, start: int, end: int, node: Node, old: Any, new: Any, *, in_flow: bool = False) -> str | None:
        """This stretch of text with `node` changed where it stands. None if the new value needs another shape."""
        first, last, same = node.start, node.end, is_same(old, new)
        if node.kind == "alias":
            fits = node.anchor in self._anchors and is_same(self._anchors[node.anchor], new)
            return self._text[start:end] if fits else None
        if same and not re.search("[&*]", self._text[first:last]):
            return self._text[start:end]
        if node.entries and isinstance(new, _KINDS[node.kind]) and (new or not node.is_block):
            first, last, middle = (self._block if node.is_block else self._flow)(node, old, new)
        elif same:
            middle = self._text[first:last]
        elif node.kind == "scalar" and first < last and node.style not in ("|", ">") and _is_one_line(new):
            middle = self._scalar(node, new, in_flow=in_flow)
        else:
            return None
        self._anchors[node.anchor] = new
        return self._text[start:first] + middle + self._text[last:end]

    def _steps(self, node: Node, old: Any, new: Any) -> Iterator[Step]:
        if node.kind == "list":
            found = origins(old, new)
            removed = sorted(set(range(len(old))) - set(found), reverse=True)
            for at, item in zip(found, new, strict=True):
                while removed and at is not None and removed[-1] < at:
                    yield removed.pop(), None, None, _REMOVED
                yield at, None, None if at is None else old[at], item
            yield from ((at, None, None, _REMOVED) for at in reversed(removed))
            return
        given: dict[str | None, Any] = {}
        for at, entry in enumerate(node.entries):
            if entry.key == _MERGE and _MERGE not in old:
                aliases = [each.value for each in entry.value.entries] or [entry.value]
                sources = [self._anchors.get(each.anchor) if each.kind == "alias" else None for each in aliases]
                if all(isinstance(each, dict) and each.keys() <= new.keys() for each in sources):
                    given = {key: value for each in reversed(sources) for key, value in (each or {}).items()} | given
                    merged = sources if entry.value.entries else sources[0]
                    yield at, _MERGE, merged, merged
                    continue
            given[entry.key] = new.get(entry.key, _REMOVED)
            yield at, entry.key, old.get(entry.key), given[entry.key]
        for key, value in new.items():
            if key not in given or not is_same(given[key], value):
                yield None, key, None, value

    def _block(self, node: Node, old: Any, new: Any) -> tuple[int, int, str]:
        """The lines of a list or mapping without brackets. An entry moves with the comments above and inside it."""
        tree, text, head = self._tree, self._text, node.entries[0].start
        first = tree.line_start(head)
        opening, margin = text[first:head], " " * (head - first)  # The first entry may share its line with a dash.
        while first and opening == margin and text.startswith(f"{margin}#", tree.line_start(first - 1)):
            first = tree.line_start(first - 1)
        ends = [self._end_of(entry, margin) for entry in node.entries]
        lines = []
        for at, key, before, after in self._steps(node, old, new):
            if at is None:
                lines.append(indent(self._new_lines(key, after, None if key else node.entries[-1].value), margin))
            else:
                above = text[ends[at - 1] if at else first : tree.line_start(node.entries[at].start)]
                own = self._entry_lines(node.entries[at], ends[at], margin, before, after)
                lines.append(above + own if own or above.strip() else "")
        return first, ends[-1], _opening_with(opening, "".join(lines))

    def _end_of(self, entry: Entry, margin: str) -> int:
        """The end of its last line, and of the comments that are indented below it."""
        end, comment = self._tree.line_end(entry.value.end) + 1, re.compile(rf"{margin} +#.*\n")
        while found := comment.match(self._text, end):
            end = found.end()
        return end

    def _entry_lines(self, entry: Entry, end: int, margin: str, old: Any, new: Any) -> str:
        start, first_line_end = self._tree.line_start(entry.start), self._tree.line_end(entry.start)
        if new is not _REMOVED and (lines := self._spliced(start, end, entry.value, old, new)):
            return _opening_with(margin, lines)
        beside, inside = self._tree.comments(start, first_line_end), self._tree.comments(first_line_end, end)
        if new is _REMOVED:
            return "".join(f"{margin}{comment}\n" for comment in beside + inside)
        line, _, rest = self._new_lines(entry.key, new, entry.value).partition("\n")
        if beside:
            typed = self._text[start:first_line_end].rstrip().removesuffix(beside[0])
            line += (typed[len(typed.rstrip()) :] or " ") + beside[0]
        return "".join(f"{margin}{comment}\n" for comment in inside) + indent(f"{line}\n{rest}", margin)

    def _new_lines(self, key: str | None, value: Any, like: Node | None) -> str:
        if self._quote_lines or (like and like.entries and not like.is_block and not _is_one_line(value)):
            return f"{'-' if key is None else f'{self._inline(key)}:'} {self._inline(value)}\n"
        return to_yaml([value] if key is None else {key: value}, wrap=False)

    def _flow(self, node: Node, old: Any, new: Any) -> tuple[int, int, str]:
        """What is between the brackets of a list or mapping. An entry keeps the comments that follow it."""
        text, first, last = self._text, node.entries[0].start, node.end - 1
        stops = [*(entry.start for entry in node.entries[1:]), last]
        gaps = [text[entry.value.end : stop] for entry, stop in zip(node.entries, stops, strict=True)]
        remarks = [_COMMA.sub(r"\1", gap, count=1).rstrip(" \t\n") for gap in gaps]
        *spaces, closing = [gap[len(gap.rstrip()) :] for gap in gaps]
        new_line = "\n" + " " * (first - self._tree.line_start(first))
        usual = spaces[0] if spaces else new_line if "\n" in text[node.start : first] else " "
        steps = list(self._steps(node, old, new))
        pieces, to_come = [], sum(after is not _REMOVED for *_, after in steps)
        for at, key, before, after in steps:
            entry = None if at is None else node.entries[at]
            own = None
            if entry and after is not _REMOVED:
                own = self._spliced(entry.start, entry.value.end, entry.value, before, after, in_flow=True)
            if entry and own is None:
                pieces += [comment + new_line for comment in self._tree.comments(entry.start, entry.value.end)]
            remark = "" if at is None else remarks[at]
            if after is _REMOVED:
                pieces += [remark.lstrip() + new_line] * bool(remark)
                continue
            to_come -= 1
            space = closing if not to_come else usual if at is None or at == len(spaces) else spaces[at]
            pieces += [
                own or (self._inline(after) if key is None else f"{self._inline(key)}: {self._inline(after)}"),
                "," * bool(to_come or _COMMA.match(gaps[-1])),
                remark + (new_line if remark and "\n" not in space else space),
            ]
        return first, last, re.sub(r"^(?=#)", " " * (not text[first - 1].isspace()), "".join(pieces))

    def _scalar(self, node: Node, value: Any, *, in_flow: bool) -> str:
        """A scalar's new text, in the quotes that it had."""
        if isinstance(value, str) and value.isprintable() and node.style:
            typed = json.dumps(value, ensure_ascii=False) if node.style == '"' else f"'{value.replace("'", "''")}'"
        else:
            typed = self._inline(value) if in_flow else to_yaml([value], wrap=False)[2:-1]
        return f"&{node.anchor} {typed}" if node.anchor else typed

    def _inline(self, value: Any) -> str:
        as_json = json.dumps(value, ensure_ascii=False)
        return as_json if self._is_json and as_json.isprintable() else to_flow_yaml(value)


def _is_one_line(value: Any) -> bool:
    return "\n" not in value if isinstance(value, str) else not (isinstance(value, dict | list) and value)


def _opening_with(opening: str, lines: str) -> str:
    """`lines`, with this in place of the start of the first one that is no comment."""
    return re.sub(rf"(?m)^(?![ \t]*(?:#|$)).{{{len(opening)}}}", lambda _: opening, lines, count=1)
