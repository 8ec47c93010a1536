"""A team with its cases, from a folder or from the store."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

from pydantic import BaseModel, ValidationError

from dryline.model.base import Location
from dryline.model.case import Case
from dryline.model.errors import BadInput
from dryline.model.plan import Plan, is_edited
from dryline.model.recipe import Recipe
from dryline.model.team import Team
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


def _by_path(case: str | None, where: Location) -> str:
    return ": ".join(filter(None, [f"case {case}" if case else "team", dotted(where)]))


@dataclass
class Catalog:
    team: Team
    cases: Mapping[str, Case]
    place: Callable[[str | None, Location], str] = field(default=_by_path, kw_only=True)
    """Where a value of a case, or of the team, was written."""
    knowledge: Callable[[], Mapping[str, bytes]] = field(default=dict, kw_only=True)
    """Each knowledge file's name and content. Read on demand, since most runs need none."""
    recipes: Callable[[], Sequence[Recipe]] = field(default=tuple, kw_only=True)
    """The company's own, beside the core ones."""
    declined: Callable[[], Sequence[Plan]] = field(default=tuple, kw_only=True)
    """The recipes that the model found not to apply, where they are kept outside the store."""
    is_stored: ClassVar[bool] = True

    def edited(self, case: Case) -> bool:
        """Whether a person wrote or changed this case, so that generation must leave it alone."""
        return is_edited(case)


def validated[M: BaseModel](model: type[M], data: Any, place: Callable[[Location], str]) -> M:
    """`data` as a model, or `BadInput` with the place of each mistake."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        refuse_all(f"{place(where)}: {why}" for where, why in mistakes(error))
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


def refuse_all(problems: Iterable[str]) -> None:
    lines = list(dict.fromkeys(problems))
    if lines:
        more = [f"…and {len(lines) - _MOST_SHOWN} more"] if len(lines) > _MOST_SHOWN else []
        raise BadInput("\n".join(lines[:_MOST_SHOWN] + more))
