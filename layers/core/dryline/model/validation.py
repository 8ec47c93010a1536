"""Turning what pydantic refuses into plain messages that name the place and the cause."""

from collections.abc import Callable, Iterable
from typing import Any

from pydantic import BaseModel, ValidationError

from dryline.errors import BadInput
from dryline.model.base import Location
from dryline.model.values import brief, counted, dotted

_MOST_SHOWN = 30


_PLAINER = {
    "missing": "this is required",
    "model_type": "expected keys and values",
    "dict_type": "expected keys and values",
    "list_type": "expected a list",
    "string_type": "expected text; if it holds ': ', put it in quotes",
    "string_too_short": "this cannot be empty",
}


def validated[M: BaseModel](model: type[M], data: Any, place: Callable[[Location], str]) -> M:
    """`data` as a model, or `BadInput` with the place of each mistake."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        raise_problems(f"{place(where)}: {why}" for where, why in mistakes(error))
        raise


def mistakes(error: ValidationError) -> list[tuple[Location, str]]:
    """One plain sentence for each place that pydantic objects to."""
    found: dict[Location, str] = {}
    for each in error.errors(include_url=False):
        # Pydantic adds steps of its own for dictionary keys and for the members of a union.
        where = tuple(step for step in each["loc"] if not (isinstance(step, str) and _is_pydantic_step(step)))
        why = _PLAINER.get(each["type"]) or each["msg"].removeprefix("Value error, ").replace(
            "Input should", "this should"
        )
        if each["type"] == "too_short":
            why = f"this needs at least {counted(each['ctx']['min_length'], 'item')}"
        if each["type"] == "literal_error":
            why += f", not {brief(each['input'], 60)}"
        found.setdefault(where, why)
    return list(found.items())


def _is_pydantic_step(step: str) -> bool:
    return "[" in step or step in ("bool", "str", "constrained-str")


def raise_problems(problems: Iterable[str]) -> None:
    lines = list(dict.fromkeys(problems))
    if lines:
        more = [f"…and {len(lines) - _MOST_SHOWN} more"] if len(lines) > _MOST_SHOWN else []
        raise BadInput("\n".join(lines[:_MOST_SHOWN] + more))


class FieldErrors(BadInput):
    def __init__(self, message: str, found: list[tuple[Location, str]]) -> None:
        super().__init__(message)
        self.found = found


def raise_field_errors(found: Iterable[tuple[Location, str]]) -> None:
    listed = list(found)
    try:
        raise_problems(f"{dotted(where) or 'the request'}: {why}" for where, why in listed)
    except BadInput as error:
        raise FieldErrors(str(error), listed) from None


def parsed[D, T](validate: Callable[[D], T], data: D, within: Location = ()) -> T:
    """Validate, as in `parsed(Case.model_validate, data)`, and raise `FieldErrors` for any mistakes."""
    try:
        return validate(data)
    except ValidationError as error:
        raise_field_errors(((*within, *where), why) for where, why in mistakes(error))
        raise
