"""Copying a vendor's settings by an allow-list that holds at every depth."""

from collections.abc import Callable
from enum import Enum, auto
from typing import Any

from dryline.model.base import JsonObject
from dryline.model.values import leaves


class Rule(Enum):
    PLAIN = auto()
    """Copy text, a number, a switch, or a list of them."""
    DATA = auto()
    """Copy any JSON: the user's own values, which the vendor does not act on."""
    SKIP = auto()
    """Leave it out with no note: other code reads it, or it has no bearing on a conversation."""
    SERVER = auto()
    """Leave out the whole object, which cannot work without this address."""


type Fields = dict[str, Rule | Fields]
"""The rule for each field of an object, or of each object in a list."""

_ANY_NAME = "*"
_LEFT_OUT = object()


def fields(plain: str = "", /, *, skip: str = "", **nested: Rule | Fields) -> Fields:
    """An allow-list. `plain` and `skip` are names, separated by spaces."""
    return {**dict.fromkeys(plain.split(), Rule.PLAIN), **dict.fromkeys(skip.split(), Rule.SKIP), **nested}


def by_name(each: Rule | Fields) -> Fields:
    """The allow-list of an object whose keys the user chooses."""
    return {_ANY_NAME: each}


def copy_allowed(source: JsonObject, allowed: Fields, left_out: Callable[[str], None]) -> JsonObject:
    """Copy what is listed. `left_out` is given the path of any other field that holds something."""

    def copy(value: Any, rule: Rule | Fields | None, path: str) -> Any:
        if rule is Rule.DATA:
            return value
        if rule is Rule.PLAIN or isinstance(rule, dict):
            if isinstance(value, list):
                return [kept for each in value if (kept := copy(each, rule, path)) is not _LEFT_OUT]
            if not isinstance(value, dict):
                return value
            if isinstance(rule, dict) and not any(rule.get(key) is Rule.SERVER and value[key] for key in value):
                kept = {key: copy(value[key], rule.get(key, rule.get(_ANY_NAME)), f"{path}.{key}") for key in value}
                return {key: each for key, each in kept.items() if each is not _LEFT_OUT}
        if rule is not Rule.SKIP and any(leaf for _, leaf in leaves(value)):
            left_out(path.removeprefix("."))
        return _LEFT_OUT

    whole = copy(source, allowed, "")
    return {} if whole is _LEFT_OUT else {key: value for key, value in whole.items() if value is not None}
