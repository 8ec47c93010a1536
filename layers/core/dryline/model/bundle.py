"""A team with its cases, from a folder or from the store."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from dryline.errors import BadInput
from dryline.model.base import Location
from dryline.model.case import Case
from dryline.model.recipe import Plan, Recipe, is_edited
from dryline.model.team import Team
from dryline.model.values import dotted


def _by_path(case: str | None, where: Location) -> str:
    return ": ".join(filter(None, [f"case {case}" if case else "team", dotted(where)]))


@dataclass(eq=False)
class TeamBundle:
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
    edited_cases: Collection[str] = field(default=(), kw_only=True)
    """Generated cases that a person has changed in a way that their values do not show."""
    inline_secrets: Mapping[str, str] = field(default_factory=dict, kw_only=True, repr=False)
    """The credentials that were typed into the team, by the names that stand for them in it."""
    is_stored: bool = field(default=False, kw_only=True)
    """Whether this is the store's own team, so that cases compiled or drafted for it are saved there."""

    def edited(self, case: Case) -> bool:
        """Whether a person wrote or changed this case, so that generation must leave it alone."""
        return case.id in self.edited_cases or is_edited(case)

    def with_cases(self, cases: Sequence[Case]) -> Self:
        """A copy that also has these cases, in place of any with the same ids."""
        added = {case.id: case for case in cases}
        if len(added) < len(cases):
            raise BadInput(f"two cases have the id {Counter(case.id for case in cases).most_common(1)[0][0]}")
        if not added:
            return self

        def place(case: str | None, where: Location) -> str:
            return (_by_path if case in added else self.place)(case, where)

        return replace(self, cases={**self.cases, **added}, place=place, edited_cases={*self.edited_cases, *added})
