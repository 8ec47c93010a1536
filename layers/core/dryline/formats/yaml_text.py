"""YAML in which values stay as typed: only what JSON would call a number, a boolean or null is one."""

import math
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NoReturn

import yaml

from dryline.errors import BadInput
from dryline.formats.files import read_text
from dryline.model import limits
from dryline.model.base import Location, TypedNumber
from dryline.model.values import dotted, parse_json

_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,30})(\.[0-9]+(?:[eE][-+]?[0-9]+)?)?")
# Aliases can make a small file stand for a huge one. A value counts as its text and a separator.
_MOST_CHARACTERS = 2 * limits.FILE_BYTES


@dataclass(frozen=True)
class Document:
    name: str
    text: str
    data: Any

    def place(self, where: Location) -> str:
        """File, line and key. For a key that is missing, the line is its parent's."""
        return f"{self.name}:{self._find(where)[0]}" + (f": {dotted(where)}" if where else "")

    def depth_of(self, where: Location) -> int:
        """How many steps of `where` this document has."""
        return self._find(where)[1]

    def _find(self, where: Location) -> tuple[int, int]:
        spot = self._top
        for depth, step in enumerate(where):
            if str(step) not in spot.below:
                return spot.line, depth
            spot = spot.below[str(step)]
        return spot.line, len(where)

    @cached_property
    def _top(self) -> "_Spot":
        node = yaml.compose(self.text, yaml.CBaseLoader)
        return _Spot(node, node)


class _Spot:
    """A value and the line on which it is named. A file is parsed once, however many mistakes it has."""

    def __init__(self, named_at: Any, node: Any) -> None:
        self.line: int = named_at.start_mark.line + 1 if named_at else 1
        self._node = node

    @cached_property
    def below(self) -> dict[str, "_Spot"]:
        if isinstance(self._node, yaml.MappingNode):
            return {key.value: _Spot(key, value) for key, value in self._node.value}
        items = self._node.value if isinstance(self._node, yaml.SequenceNode) else []
        return {str(index): _Spot(item, item) for index, item in enumerate(items)}


def read_yaml(path: Path) -> Document:
    return parse_yaml(read_text(path), str(path))


def read_data(path: Path) -> Any:
    """Read a JSON or YAML file, by its name."""
    return parse_json(read_text(path), str(path)) if path.suffix.lower() == ".json" else read_yaml(path).data


def parse_yaml(text: str, name: str) -> Document:
    try:
        return Document(name, text, _Builder(yaml.parse(text, yaml.CBaseLoader), name).document())
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        line = mark.line + 1 if mark else 1
        hint, typed = "", "".join(text.split("\n")[line - 1 : line])
        if odd := re.search(r"^ *\xa0|^[\w -]*[:-]\xa0", text, re.MULTILINE):
            # The parser takes it for text, and so stumbles only on a later line.
            number = text.count("\n", 0, odd.start()) + 1
            hint = f". Line {number} has a no-break space: type a plain one"
        elif "\t" in typed:
            hint = ". Indent with spaces, not tabs"
        elif "${" in typed or "mapping values" in str(error.problem):
            hint = ". Put text that holds ': ' or '${' in quotes"
        raise BadInput(f"{name}:{line}: not valid YAML: {error.problem}{hint}") from None
    except yaml.YAMLError as error:
        raise BadInput(f"{name}: not valid YAML: {str(error).splitlines()[0]}") from None


class _Builder:
    """Builds from the parser's events, where depth and size can be checked before they do harm."""

    def __init__(self, events: Iterator[Any], name: str) -> None:
        self._events = events
        self._name = name
        self._anchors: dict[str, tuple[Any, int, int]] = {}
        self._size = 0
        self._deepest = 0

    def document(self) -> Any:
        data = None
        for event in self._events:
            if isinstance(event, yaml.DocumentStartEvent):
                found = self._value(next(self._events), 0)
                if data is not None and found is not None:
                    self._refuse(event, "a second document starts here: keep one to a file")
                data = found if data is None else data
        return data

    def _value(self, event: Any, depth: int) -> Any:
        size_before, deepest_before = self._size, self._deepest
        self._deepest = depth
        self._size += 1 + (len(event.value) if isinstance(event, yaml.ScalarEvent) else 0)
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                self._refuse(event, f"*{event.anchor} names no anchor. Put text that starts with '*' in quotes")
            value, size, height = self._anchors[event.anchor]
            self._size += size
            self._deepest += height
        if self._deepest > limits.NESTING:
            self._refuse(event, f"nested more than {limits.NESTING} levels deep")
        if self._size > _MOST_CHARACTERS:
            self._refuse(event, f"the file expands to more than {_MOST_CHARACTERS // 2**20} MB")
        if isinstance(event, yaml.ScalarEvent):
            value = event.value if event.style or event.tag else _scalar(event.value)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self._value(each, depth + 1) for each in self._until(yaml.SequenceEndEvent)]
        elif isinstance(event, yaml.MappingStartEvent):
            value = self._mapping(depth + 1)
        if event.anchor and not isinstance(event, yaml.AliasEvent):
            self._anchors[event.anchor] = (value, self._size - size_before, self._deepest - depth)
        self._deepest = max(self._deepest, deepest_before)
        return value

    def _mapping(self, depth: int) -> dict[str, Any]:
        found: dict[str, Any] = {}
        merges = False
        for key in self._until(yaml.MappingEndEvent):
            if not isinstance(key, yaml.ScalarEvent):
                self._refuse(key, "a key must be text. Put text that starts with '{' or '[' in quotes")
            if key.value in found:
                self._refuse(key, f"'{key.value}' appears twice")
            self._size += len(key.value)
            merges = merges or (key.value == "<<" and not key.style)
            found[key.value] = self._value(next(self._events), depth)
        if merges and isinstance(merged := found.get("<<"), dict | list):
            del found["<<"]
            weakest_first = [*reversed(merged if isinstance(merged, list) else [merged]), found]
            found = {key: value for each in weakest_first if isinstance(each, dict) for key, value in each.items()}
        return found

    def _until(self, end: type) -> Iterator[Any]:
        while not isinstance(event := next(self._events), end):
            yield event

    def _refuse(self, event: Any, why: str) -> NoReturn:
        raise BadInput(f"{self._name}:{event.start_mark.line + 1}: {why}")


def _scalar(text: str) -> Any:
    if len(text) < 6 and text.lower() in _WORDS:
        return _WORDS[text.lower()]
    if number := _NUMBER.fullmatch(text):
        return int(text) if number[1] is None else TypedNumber(text) if math.isfinite(float(text)) else text
    return text


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_str(self, data: str) -> yaml.ScalarNode:
        style = "|" if "\n" in data else None if isinstance(_scalar(data), str) else "'"
        # Only an escape keeps these line breaks from being read back as a plain one.
        return self.represent_scalar(
            "tag:yaml.org,2002:str", data, '"' if re.search("[\x85\u2028\u2029]", data) else style
        )

    def represent_typed_number(self, data: TypedNumber) -> yaml.ScalarNode:
        return self.represent_scalar("tag:yaml.org,2002:float", data.spelling)


_Dumper.add_representer(str, _Dumper.represent_str)
_Dumper.add_representer(TypedNumber, _Dumper.represent_typed_number)


def to_yaml(data: Any, *, compact: bool = False, wrap: bool = True) -> str:
    """Text that `parse_yaml` reads back as `data`. `compact` puts the innermost lists and objects on one line."""
    return _dump(data, None if compact else False, 110 if wrap else sys.maxsize)


def to_flow_yaml(data: Any) -> str:
    """`data` on one line, as it may stand between brackets."""
    return _dump([data], True, sys.maxsize).strip()[1:-1]


def _dump(data: Any, flow: bool | None, width: int) -> str:
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, default_flow_style=flow, width=width)
