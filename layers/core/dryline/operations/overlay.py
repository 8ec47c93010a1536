"""A request that brings its own copy of a team, as a folder does, and changes nothing stored."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from typing import ClassVar, Self

from pydantic import Field, PrivateAttr

from dryline.deps import Deps
from dryline.model import limits
from dryline.model.base import InputModel, JsonObject, Location, Name
from dryline.model.bundle import TeamBundle
from dryline.model.case import Case
from dryline.model.recipe import Plan, Recipe, is_edited
from dryline.model.secrets import REFERENCE
from dryline.model.team import Team
from dryline.model.validation import raise_field_errors, raise_problems
from dryline.model.values import json_or_text, leaves, to_json
from dryline.operations.access import NO_CODE, check_team_change, refuse_new_code
from dryline.operations.base import Context
from dryline.operations.cases import check_vendor_id
from dryline.operations.teams import changed
from dryline.store.teams import KnowledgeFile

_NEVER_SENT = {"id", "webhook_secret", "notify_url", "notify_secret", "schedules"}
_MARK = re.compile(r'<<(\[(?:null|"[^"]*")[^<>\n]*\])>>')


class TeamOverlay(InputModel):
    """The part of a request that changes the stored team for that request alone."""

    reads: ClassVar[tuple[str, ...]] = ("cases", "knowledge")
    """What the operation needs of a team beside its settings, and so what a client sends."""
    _bundle: TeamBundle | None = PrivateAttr(None)

    team_changes: JsonObject = Field(
        default_factory=dict,
        description="Such as a candidate under `configs`. Roles apply as when a team is changed.",
    )
    own_cases: list[Case] | None = Field(
        None, max_length=limits.CASES_PER_RUN, description="In place of the stored cases."
    )
    edited_cases: list[Name] = Field(
        default_factory=list,
        description="Generated cases that a person has changed without changing a value, as by a comment.",
    )
    own_knowledge: list[KnowledgeFile] | None = Field(None, description="In place of the stored files.")
    own_recipes: list[Recipe] | None = Field(None, description="In place of the team's and the global ones.")
    declined: list[Plan] = Field(
        default_factory=list,
        description="The recipes that the model has found not to apply, as in a folder's `skipped.json`.",
    )
    mark_places: bool = Field(
        False,
        description='Errors give a place as `<<["CASE", "checks", 0]>>`, with null for the team.',
    )

    def using(self, bundle: TeamBundle) -> Self:
        """The request for a client's own team. In process that is used as it is, and need not be stored."""
        request = self.model_copy()
        request._bundle = bundle
        return request

    @property
    def own_bundle(self) -> TeamBundle | None:
        return self._bundle

    @property
    def changes_anything(self) -> bool:
        return bool(self._bundle or self.model_dump(include=set(TeamOverlay.model_fields), exclude_defaults=True))

    def bundle(self, ctx: Context, team: str) -> TeamBundle:
        """The team that the request is for."""
        deps = ctx.deps
        if self._bundle:
            deps.secrets.remember(team, self._bundle.inline_secrets)
            return self._bundle
        before = deps.teams.as_written(team)
        # Schedules play no part here, and may name a suite that this copy lacks.
        after = changed(before, self.team_changes | {"schedules": None})
        check_team_change(ctx.key, before, after.replace(configs=before.configs | after.configs))
        refuse_new_code(before, after)
        if not self.changes_anything:
            return deps.teams.bundle(team) if self.reads else TeamBundle(deps.teams.get(team), {}, is_stored=True)
        stored = deps.teams.cases(team) if "cases" in self.reads else ()
        bundle = TeamBundle(
            deps.teams.with_global_defaults(after),
            {case.id: case for case in (stored if self.own_cases is None else _checked(ctx, team, self.own_cases))},
            knowledge=cache(lambda: self._knowledge(deps, team)),
            recipes=cache(lambda: deps.teams.recipes(team) if self.own_recipes is None else self.own_recipes),
            declined=lambda: self.declined,
            edited_cases=set(self.edited_cases),
        )
        return replace(bundle, place=_marked) if self.mark_places else bundle

    def needs_knowledge(self, bundle: TeamBundle) -> bool:
        return "knowledge" in self.reads

    def fields_for(self, bundle: TeamBundle, stored: JsonObject) -> JsonObject:
        """The overlay that makes the `stored` team into `bundle`, to be sent to a stack."""
        if (local := bundle.team.entries()) and hasattr(self, "config"):
            asked = [bundle.team.config_name(self.config), getattr(self, "baseline", None)]
            raise_problems(f"{bundle.place(None, ('configs', name))}: {NO_CODE}" for name in local if name in asked)
        # What the bundle lacks is sent as null, so that no config, mock, tool or suite comes back from the store.
        written = dict.fromkeys(Team.model_fields) | bundle.team.without_code().as_written()
        changes = {key: value for key, value in written.items() if key not in _NEVER_SENT}
        for section in ("configs", "tools", "suites"):
            changes[section] = dict.fromkeys(stored.get(section, {})) | (changes[section] or {})
        refuse_typed_credentials(bundle, changes)
        cases, knows = bundle.cases.values() if "cases" in self.reads else (), self.needs_knowledge(bundle)
        return {
            "team_changes": changes,
            "own_cases": [case.as_written() for case in cases],
            "edited_cases": [case.id for case in cases if not is_edited(case) and bundle.edited(case)],
            "own_knowledge": [KnowledgeFile.holding(*file).as_written() for file in bundle.knowledge().items()]
            if knows
            else [],
            "own_recipes": [recipe.as_written() for recipe in bundle.recipes()] if knows else [],
            "declined": bundle.declined() if knows else [],
            "mark_places": True,
        }

    def _knowledge(self, deps: Deps, team: str) -> Mapping[str, bytes]:
        if self.own_knowledge is None:
            return deps.teams.knowledge(team)
        return {file.name: file.content for file in self.own_knowledge}


def _marked(case: str | None, where: Location) -> str:
    return f"<<{to_json([case, *where])}>>"


def with_places(text: str, bundle: TeamBundle) -> str:
    """`text` with each marked place as `bundle` names it."""

    def named(mark: re.Match[str]) -> str:
        match json_or_text(mark[1]):
            case [case, *where] if case is None or case in bundle.cases:
                return bundle.place(case, tuple(where))
        return mark[0]

    return _MARK.sub(named, text)


def _checked(ctx: Context, team: str, cases: list[Case]) -> list[Case]:
    repeated = [name for name, times in Counter(case.id for case in cases).items() if times > 1]
    raise_field_errors((("own_cases",), f"two cases have the id {name}") for name in repeated)
    for case in cases:
        check_vendor_id(ctx, team, case)
    return cases


def refuse_typed_credentials(bundle: TeamBundle, sent: JsonObject) -> None:
    """Refuse to send a stack a setting whose credential lives only in this process."""
    raise_problems(
        f"{bundle.place(None, where)}: a typed-in credential is never sent to a stack. "
        "Write ${NAME} here, and put the secret NAME in Parameter Store"
        for where, value in leaves(sent)
        if isinstance(value, str) and bundle.inline_secrets.keys() & set(REFERENCE.findall(value))
    )
