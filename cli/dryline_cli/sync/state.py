"""A team as its folder has it, as a store has it and as they last agreed, and the comparison of the three."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal

from dryline.deps import Deps
from dryline.driving.backend import Backend
from dryline.errors import NotFound
from dryline.formats.folder import Folder
from dryline.local.backend import LocalBackend
from dryline.local.driver import is_served_at
from dryline.model.base import JsonObject
from dryline.model.case import Case
from dryline.model.recipe import Recipe
from dryline.model.values import digest, json_or_text, to_json
from dryline.operations.access import EDITABLE_SECTIONS
from dryline.operations.base import Operation, every_item
from dryline.operations.cases import list_cases
from dryline.operations.generation import list_knowledge_files, list_team_recipes
from dryline.operations.keys import get_own_key
from dryline.operations.teams import CHANGED_BY_NAME, get_team
from dryline.store.teams import KnowledgeFile

type Change = Literal["added", "changed", "deleted"]
type Parts = dict[str, Any]
"""Plain data by name: `cases/ID`, `recipes/ID`, `knowledge/FILE` or `team/KEY`."""
SETTINGS = "team/"


@dataclass
class SyncPlan:
    """What goes from a source to a target, and what stays as it is."""

    changes: dict[str, Change] = field(default_factory=dict)
    newer_in_target: list[str] = field(default_factory=list)
    conflicts: list[str] = field(default_factory=list)
    refused: dict[str, str] = field(default_factory=dict)

    def refuse(self, name: str, why: str) -> None:
        del self.changes[name]
        self.refused[name] = why


def fingerprints(parts: Parts) -> dict[str, str]:
    return {name: digest(json.dumps(data, sort_keys=True)) for name, data in parts.items()}


def compare(source: Mapping[str, str], target: Mapping[str, str], base: Mapping[str, str], *, force: bool) -> SyncPlan:
    """Plan a sync from three sets of fingerprints. With `force`, the source wins where both sides changed."""
    plan = SyncPlan()
    for name in sorted(source.keys() | target.keys()):
        ours, theirs, agreed = source.get(name), target.get(name), base.get(name)
        if ours == theirs:
            continue
        if ours == agreed:
            plan.newer_in_target.append(name)
        elif theirs == agreed or force:
            plan.changes[name] = "deleted" if ours is None else "added" if theirs is None else "changed"
        else:
            plan.conflicts.append(name)
    return plan


def new_base(source: Mapping[str, str], base: Mapping[str, str], plan: SyncPlan) -> dict[str, str]:
    """The fingerprints to remember. What still differs keeps its old one, so it is judged the same way next time."""
    differing = {*plan.newer_in_target, *plan.conflicts, *plan.refused}
    agreed = {name: each for name, each in source.items() if name not in differing}
    return agreed | {name: base[name] for name in differing if name in base}


def settings_parts(team: JsonObject) -> Parts:
    parts: Parts = {}
    for key, value in team.items():
        if key in CHANGED_BY_NAME:
            parts |= {f"{SETTINGS}{key}/{name}": each for name, each in value.items()}
        elif key != "id":
            parts[SETTINGS + key] = value
    return parts


def path_of(name: str) -> list[str]:
    return name.removeprefix(SETTINGS).split("/")


def as_changes(names: list[str], parts: Parts) -> JsonObject:
    """These parts as the body of a PATCH."""
    changes: JsonObject = {}
    for name in names:
        *section, key = path_of(name)
        (changes.setdefault(section[0], {}) if section else changes)[key] = parts.get(name)
    return changes


class SyncState:
    def __init__(self, deps: Deps, folder: Folder, store: Backend, *, is_new: bool = False) -> None:
        self.folder, self.store = folder, store
        self.team = folder.team.id
        if isinstance(store, LocalBackend):  # Saving a case may read a config, which may need them.
            store.deps.secrets.remember(self.team, folder.inline_secrets)
        self.is_admin = store.call(get_own_key).role == "admin"
        # A config with an `entry` runs only on this machine, so a stack is never given it.
        local = {} if isinstance(store, LocalBackend) else folder.team.entries()
        self.kept_here = [f"configs/{name}" for name in local] + ["default_config"] * (
            folder.team.default_config in local
        )
        self.versions: dict[str, str] = {}
        self.documents = _documents(folder)
        written = {name: each.as_written() for name, each in self.documents.items()}
        self.in_folder = self._comparable(settings_parts(folder.team.as_written()) | written)
        self.in_store = self._comparable(self._store_parts())
        self.folder_prints, self.store_prints = fingerprints(self.in_folder), fingerprints(self.in_store)
        self._records = deps.records
        # `serve` has pushed the folder already, so its store is no stranger when it is reached by its address.
        url = LocalBackend.url if is_served_at(deps, store.url) else store.url
        self._key = f"sync#{digest(url)}", digest(f"{folder.team.id} {folder.path.resolve()}")
        # What a new folder lacks, or a store without the team, was not deleted from it.
        remembered = self._records.get(*self._key) if self.is_stored and not is_new else None
        self.base: dict[str, str] = json_or_text(remembered.body) if remembered else {}

    @property
    def is_stored(self) -> bool:
        return SETTINGS in self.versions

    def remember(self, base: dict[str, str]) -> None:
        unseen = {name: each for name, each in self.base.items() if not self._can_compare(name)}
        self._records.update(*self._key, lambda _: to_json(unseen | base))

    def _store_parts(self) -> Parts:
        try:
            team = self.store.call(get_team, self.team)
        except NotFound:
            return {}
        parts, self.versions[SETTINGS] = settings_parts(team.value), team.version
        lists: dict[str, Operation[..., Any]] = {
            "cases": list_cases,
            "recipes": list_team_recipes,
            "knowledge": list_knowledge_files,
        }
        for kind, listing in lists.items():
            for each in every_item(partial(self.store.call, listing, self.team)):
                name = f"{kind}/{each.value.name if kind == 'knowledge' else each.value.id}"
                parts[name], self.versions[name] = each.value.as_written(), each.version
        return parts

    def _comparable(self, parts: Parts) -> Parts:
        return {name: data for name, data in parts.items() if self._can_compare(name)}

    def _can_compare(self, name: str) -> bool:
        """Whether this key is shown a part of the team. Only an admin's sees all of its settings."""
        if name.removeprefix(SETTINGS) in self.kept_here:
            return False
        return self.is_admin or not name.startswith(SETTINGS) or path_of(name)[0] in EDITABLE_SECTIONS


def _documents(folder: Folder) -> dict[str, Case | Recipe | KnowledgeFile]:
    return {
        **{f"cases/{case.id}": case for case in folder.cases.values()},
        **{f"recipes/{recipe.id}": recipe for recipe in folder.recipes()},
        **{f"knowledge/{name}": KnowledgeFile.holding(name, content) for name, content in folder.knowledge().items()},
    }
