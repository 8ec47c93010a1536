"""A request that brings its own copy of a team, as a folder does, and changes nothing stored."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache

from pydantic import Field

from dryline.deps import Deps
from dryline.model import limits
from dryline.model.base import Authored, JsonObject, Location, Name
from dryline.model.case import Case
from dryline.model.catalog import Catalog
from dryline.model.plan import Plan
from dryline.model.recipe import Recipe
from dryline.model.values import json_or_text, to_json
from dryline.store.keys import Key
from dryline.store.knowledge_file import KnowledgeFile
from dryline.web.mistakes import refuse_mistakes
from dryline.web.operations.cases import check_vendor_id
from dryline.web.operations.teams import changed
from dryline.web.privileges import check_team_change

_MARK = re.compile(r'<<(\[(?:null|"[^"]*")[^<>\n]*\])>>')


class OwnCopy(Authored):
    team_changes: JsonObject = Field(default_factory=dict)
    """For this request alone, such as a candidate under `configs`. Roles apply as when a team is changed."""
    own_cases: list[Case] | None = Field(None, max_length=limits.CASES_PER_RUN)
    """For this request alone, in place of the stored cases."""
    edited_cases: list[Name] = Field(default_factory=list)
    """Generated cases that a person has changed in a way that their values do not show, such as by a comment."""
    own_knowledge: list[KnowledgeFile] | None = None
    """For this request alone, in place of the stored files."""
    own_recipes: list[Recipe] | None = None
    """For this request alone, in place of the team's and the global ones."""
    declined: list[Plan] = Field(default_factory=list)
    """The recipes that the model has found not to apply, as in a folder's `skipped.json`."""
    mark_places: bool = False
    """Errors give a place as `<<["CASE", "checks", 0]>>`, or with null for the team, so a client can name its file."""

    def own_copy(self) -> "OwnCopy":
        """Without the rest of the request."""
        return OwnCopy.model_construct(**{name: getattr(self, name) for name in OwnCopy.model_fields})

    def catalog(self, deps: Deps, asker: Key, team: str) -> Catalog:
        before = deps.teams.as_written(team)
        # Schedules play no part here, and may name a suite that this copy lacks.
        after = changed(before, self.team_changes | {"schedules": None})
        check_team_change(asker, before, after)
        if not self.own_copy().as_written():
            return deps.teams.catalog(team)
        cases = deps.teams.cases(team) if self.own_cases is None else _checked(deps, asker, team, self.own_cases)
        catalog = _Unstored(
            deps.teams.with_global_defaults(after),
            {case.id: case for case in cases},
            set(self.edited_cases),
            knowledge=cache(lambda: self._knowledge(deps, team)),
            recipes=cache(lambda: deps.teams.recipes(team) if self.own_recipes is None else self.own_recipes),
            declined=lambda: self.declined,
        )
        return replace(catalog, place=_marked) if self.mark_places else catalog

    def _knowledge(self, deps: Deps, team: str) -> Mapping[str, bytes]:
        if self.own_knowledge is None:
            return deps.teams.knowledge(team)
        return {file.name: file.content for file in self.own_knowledge}


@dataclass
class _Unstored(Catalog):
    edited_cases: set[str]
    is_stored = False  # So that cases compiled for it do not replace the stored team's.

    def edited(self, case: Case) -> bool:
        return case.id in self.edited_cases or super().edited(case)


def _marked(case: str | None, where: Location) -> str:
    return f"<<{to_json([case, *where])}>>"


def with_places(text: str, catalog: Catalog) -> str:
    """`text` with each marked place as `catalog` names it."""

    def named(mark: re.Match[str]) -> str:
        match json_or_text(mark[1]):
            case [case, *where] if case is None or case in catalog.cases:
                return catalog.place(case, tuple(where))
        return mark[0]

    return _MARK.sub(named, text)


def _checked(deps: Deps, asker: Key, team: str, cases: list[Case]) -> list[Case]:
    repeated = [name for name, times in Counter(case.id for case in cases).items() if times > 1]
    refuse_mistakes((("own_cases",), f"two cases have the id {name}") for name in repeated)
    for case in cases:
        check_vendor_id(deps, asker, team, case)
    return cases
