"""Patterns over arguments: a subset at every depth, with regex, phone and instant matchers."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Annotated, Any

from pydantic import AfterValidator
from pydantic_core import SchemaError, SchemaValidator, core_schema

from dryline.model.base import JsonObject, Location, refuse
from dryline.model.locale import Locale
from dryline.model.values import as_text, brief, dotted, leaves, to_json

MATCHERS = frozenset({"regex", "phone", "instant"})
_ABSENT = object()


@lru_cache(maxsize=4096)
def compiled(pattern: str) -> SchemaValidator:
    """Compile a regular expression. Raises `ValueError` with the reason."""
    try:
        return SchemaValidator(core_schema.str_schema(pattern=pattern, regex_engine="rust-regex"))
    except SchemaError as error:
        raise ValueError(str(error).splitlines()[-1].rpartition("rror: ")[2]) from None


def found_in(pattern: str, text: str) -> bool:
    return compiled(pattern).isinstance_python(text)


def is_matcher(pattern: Any) -> bool:
    return isinstance(pattern, dict) and len(pattern) == 1 and next(iter(pattern)) in MATCHERS


def matches(pattern: Any, value: Any, locale: Locale) -> bool:
    return next(_mismatches(pattern, value, locale, ()), None) is None


def differences(pattern: Any, value: Any, locale: Locale) -> list[str]:
    """Each way in which `value` misses `pattern`, in words."""
    return [
        f"{dotted(path) or 'the value'} was {'missing' if got is _ABSENT else brief(to_json(got), 80)}, "
        f"not {brief(to_json(wanted), 80)}"
        for path, wanted, got in _mismatches(pattern, value, locale, ())
    ]


def _mismatches(pattern: Any, value: Any, locale: Locale, path: Location) -> Iterator[tuple[Location, Any, Any]]:
    # Objects come first, so that an argument which happens to be called `phone` is not taken for a matcher.
    if isinstance(pattern, dict) and isinstance(value, dict):
        for key, wanted in pattern.items():
            yield from _mismatches(wanted, value.get(key, _ABSENT), locale, (*path, key))
    elif isinstance(pattern, list) and isinstance(value, list) and len(pattern) == len(value):
        for index, (wanted, got) in enumerate(zip(pattern, value, strict=True)):
            yield from _mismatches(wanted, got, locale, (*path, index))
    elif not _satisfies(pattern, value, locale):
        yield path, pattern, value


def _satisfies(pattern: Any, value: Any, locale: Locale) -> bool:
    if not is_matcher(pattern):
        return bool(pattern == value) and isinstance(pattern, bool) == isinstance(value, bool)
    if not isinstance(value, str | int | float):
        return False
    [(kind, operand)] = pattern.items()
    wanted, got = as_text(operand), as_text(value)
    if kind == "regex":
        return found_in(wanted, got)
    if kind == "phone":
        return locale.same_phone(wanted, got)
    return (moment := locale.instant(got)) is not None and moment == locale.instant(wanted)


def checked_pattern[T](pattern: T) -> T:
    for path, operand in leaves(pattern):
        if path[-1:] == ("regex",):
            try:
                compiled(as_text(operand))
            except ValueError as error:
                refuse([(path, f"not a regular expression: {error}")])
        if path[-1:] == ("instant",) and isinstance(operand, str) and Locale().instant(operand) is None:
            refuse([(path, f"{operand!r} is not a time such as 2027-07-04T21:30")])
    return pattern


Pattern = Annotated[JsonObject, AfterValidator(checked_pattern)]
