"""A team as its folder has it, as a store has it, and as they had it when they last agreed."""

from dryline.deps import Deps
from dryline.formats.folder import Folder
from dryline.model.case import Case
from dryline.model.errors import NotFound
from dryline.model.recipe import Recipe
from dryline.model.values import digest, json_or_text, to_json
from dryline.store.knowledge_file import KnowledgeFile
from dryline.web.privileges import EDITABLE_SECTIONS
from dryline_cli.remote import Remote
from dryline_cli.sync.comparison import Parts, fingerprints
from dryline_cli.sync.settings import SETTINGS, path_of, settings_parts

LISTS = {"cases": "cases", "recipes": "recipes", "knowledge": "knowledge/files"}
"""Each kind of document, with its path in the API."""


class Pair:
    def __init__(self, deps: Deps, folder: Folder, store: Remote, *, is_new: bool = False) -> None:
        self.folder, self.store = folder, store
        self.path = f"/teams/{folder.team.id}"
        self.is_admin = store.call("GET", "/me")["role"] == "admin"
        self.versions: dict[str, str] = {}
        self.in_folder = self._comparable(_folder_parts(folder))
        self.in_store = self._comparable(self._store_parts())
        self.folder_prints, self.store_prints = fingerprints(self.in_folder), fingerprints(self.in_store)
        self._records = deps.records
        self._key = f"sync#{digest(store.url)}", digest(f"{folder.team.id} {folder.path.resolve()}")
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
            team = self.store.call("GET", self.path)
        except NotFound:
            return {}
        parts, self.versions[SETTINGS] = settings_parts(team["value"]), team["version"]
        for kind, path in LISTS.items():
            for each in self.store.listed(f"{self.path}/{path}"):
                name = f"{kind}/{each['value']['name' if kind == 'knowledge' else 'id']}"
                parts[name], self.versions[name] = each["value"], each["version"]
        return parts

    def _comparable(self, parts: Parts) -> Parts:
        return {name: data for name, data in parts.items() if self._can_compare(name)}

    def _can_compare(self, name: str) -> bool:
        """Other keys see only some of a team's settings."""
        return self.is_admin or not name.startswith(SETTINGS) or path_of(name)[0] in EDITABLE_SECTIONS


def _folder_parts(folder: Folder) -> Parts:
    documents: dict[str, Case | Recipe | KnowledgeFile] = {
        **{f"cases/{case.id}": case for case in folder.cases.values()},
        **{f"recipes/{recipe.id}": recipe for recipe in folder.recipes()},
        **{f"knowledge/{name}": KnowledgeFile.holding(name, content) for name, content in folder.knowledge().items()},
    }
    return settings_parts(folder.team.as_written()) | {name: each.as_written() for name, each in documents.items()}
