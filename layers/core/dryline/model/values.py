"""JSON values and labels: reading, writing and showing them."""

import json
import re
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator
from functools import lru_cache
from hashlib import sha256
from typing import Any

import pydantic_core

from dryline.errors import BadInput
from dryline.model import limits
from dryline.model.base import JsonObject, Location


def parse_json(text: str | bytes, what: str, *, allow_nan: bool = False) -> Any:
    text = text.removeprefix("\ufeff") if isinstance(text, str) else text.removeprefix(BOM_UTF8)
    try:
        value = pydantic_core.from_json(text, allow_inf_nan=allow_nan)
    except ValueError as error:
        if "recursion limit" not in str(error):
            raise BadInput(f"{what} is not valid JSON: {error}") from None
    else:
        opened = text.count("{") + text.count("[") if isinstance(text, str) else text.count(b"{") + text.count(b"[")
        if opened <= limits.NESTING or not _deeper_than(value, limits.NESTING):
            return value
    raise BadInput(f"{what} is nested more than {limits.NESTING} levels deep")


def _deeper_than(value: Any, depth: int) -> bool:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(depth):
        if not level:
            break
        level = [
            child
            for each in level
            for child in (each.values() if type(each) is dict else each)
            if type(child) is dict or type(child) is list  # Several times quicker than isinstance, for every value.
        ]
    return bool(level)


def json_or_text(text: str) -> Any:
    """A tool's result as data where it is JSON, else as the text that it is."""
    try:
        # Python's own encoder writes NaN, and an `error` beside one must still be seen. Alone, it is a word.
        return parse_json(text, "the result", allow_nan=text.lstrip("\ufeff \t\r\n").startswith(("{", "[")))
    except BadInput:
        return text


def to_json(value: Any) -> str:
    return pydantic_core.to_json(value, inf_nan_mode="null").decode()


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else to_json(value)


def brief(value: Any, width: int = 200) -> str:
    """One short line for a message."""
    text = " ".join(value.split()) if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text if len(text) <= width else text[: width - 1] + "…"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def digest(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:32]


def leaves(value: Any, path: Location = ()) -> Iterator[tuple[Location, Any]]:
    """Every scalar and empty container in `value`, with its path."""
    if isinstance(value, dict | list) and value:
        for key, child in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(child, (*path, key))
    else:
        yield path, value


def dotted(path: Location) -> str:
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path).removeprefix(".")


def map_text(value: Any, change: Callable[[str, str], str], key: str = "") -> Any:
    """A copy of `value` with each string put through `change`, which is also given the nearest key above it."""
    if isinstance(value, dict):
        return {name: map_text(child, change, name) for name, child in value.items()}
    if isinstance(value, list):
        return [map_text(child, change, key) for child in value]
    return change(value, key) if isinstance(value, str) else value


def object_at(value: Any, *path: str) -> JsonObject:
    """The object at `path`, or an empty one: vendors leave out, and null, whatever they like."""
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def text_at(value: Any, *path: str) -> str | None:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return (value or None) if type(value) is str else str(value) if isinstance(value, str | int) else None


_WORD = re.compile(r"[^\W_]+")
_WITHIN_CAMEL_CASE = re.compile(r"(?=[A-Z])(?<=[a-z])")


@lru_cache(maxsize=1024)
def words_of(label: str) -> str:
    """A label's words, which are the same for `ServiceArea`, `service_area` and `Service area`."""
    return " ".join(_WORD.findall(_WITHIN_CAMEL_CASE.sub(" ", label))).lower()


@lru_cache(maxsize=4096)
def mentions(label: str, pattern: str) -> bool:
    return _whole_words(pattern).search(words_of(label)) is not None


@lru_cache(maxsize=1024)
def _whole_words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{pattern})\b")
