"""The teams and cases that a stack, or `dryline serve`, works from."""

from collections.abc import Callable, Iterator
from functools import cache, lru_cache

from pydantic import Field

from dryline.model.base import Authored
from dryline.model.case import Case
from dryline.model.catalog import Catalog
from dryline.model.errors import NotFound, Outage
from dryline.model.mocks import Mock
from dryline.model.recipe import Recipe
from dryline.model.team import Team
from dryline.store.knowledge_file import KnowledgeFile
from dryline.store.records import Records
from dryline.store.shelves import Shelf, Versioned, versioned

# Global defaults stand beside the teams, so whatever may read a team may read them. No id sorts before this.
_PAST_THE_DEFAULTS = "$"
_DEFAULTS = "default mocks"


class DefaultMocks(Authored):
    mocks: list[Mock] = Field(default_factory=list)


@lru_cache(maxsize=64)
def _team(body: str) -> Team:
    """Checking a team compiles its tools' schemas, which costs more than reading it."""
    return Team.model_validate_json(body)


class Teams:
    def __init__(self, records: Records) -> None:
        self._records = records
        self._defaults = Shelf(records, DefaultMocks, "teams", "#", "the company", "the global list")

    def save(self, team: Team) -> None:
        self.change(team.id, lambda _: team)

    def change(self, team: str, change: Callable[[Team | None], Team]) -> Team:
        """Apply `change` to the team as written, again if someone else wrote in between."""
        body = self._records.update("teams", team, lambda body: change(_team(body) if body else None).to_json()).body
        self._copy_to_spare(team, body)
        return _team(body)

    def _copy_to_spare(self, team: str, body: str) -> None:
        """Two edits can reach the blobs in either order, so whoever writes there last makes sure of being newest."""
        while True:
            self._records.blobs.put(f"teams/{team}", body)
            latest = self._records.get("teams", team)
            if latest is None or latest.body == body:
                return
            body = latest.body

    def as_written(self, team: str) -> Team:
        item = self._records.get("teams", team)
        if item is None:
            raise NotFound(f"there is no team '{team}'")
        return _team(item.body)

    def get(self, team: str) -> Team:
        return self.with_global_defaults(self.as_written(team))

    def with_global_defaults(self, team: Team) -> Team:
        mocks = self.global_defaults().value.mocks
        return team.but(global_mocks=[*team.global_mocks, *mocks]) if mocks else team

    def after(self, team: str | None = None) -> Iterator[Team]:
        """As written, in the order of their ids."""
        return (_team(item.body) for item in self._records.query("teams", after=max(team or "", _PAST_THE_DEFAULTS)))

    def ids(self) -> list[str]:
        return [item.sk for item in self._records.query("teams", after=_PAST_THE_DEFAULTS)]

    def catalog(self, team: str) -> Catalog:
        return Catalog(
            self.get(team),
            self.case_shelf(team).by_key(),
            knowledge=cache(lambda: self.knowledge(team)),
            recipes=cache(lambda: self.recipes(team)),
        )

    def spare_copy(self, team: str) -> Team:
        """From the blobs, so that real calls can be routed while the table is down."""
        body = self._records.blobs.get(f"teams/{team}")
        if body is None:
            raise Outage("the store cannot be reached")
        return _team(body)

    def global_defaults(self) -> Versioned[DefaultMocks]:
        return self._defaults.find(_DEFAULTS) or versioned(DefaultMocks())

    def save_global_defaults(self, defaults: DefaultMocks, version: str) -> Versioned[DefaultMocks]:
        never_saved = version == versioned(DefaultMocks()).version and self._defaults.find(_DEFAULTS) is None
        return self._defaults.save(_DEFAULTS, defaults, None if never_saved else version)

    def case_shelf(self, team: str) -> Shelf[Case]:
        return Shelf(self._records, Case, f"team#{team}", "case#", team, "case")

    def save_case(self, team: str, case: Case) -> None:
        self.case_shelf(team).overwrite(case.id, case)

    def case(self, team: str, case: str) -> Case:
        return self.case_shelf(team).get(case).value

    def cases(self, team: str) -> Iterator[Case]:
        return self.case_shelf(team).values()

    def knowledge_shelf(self, team: str) -> Shelf[KnowledgeFile]:
        return Shelf(
            self._records, KnowledgeFile, f"team#{team}", "knowledge#", team, "knowledge file", KnowledgeFile.key
        )

    def knowledge(self, team: str) -> dict[str, bytes]:
        return {file.name: file.content for file in self.knowledge_shelf(team).values()}

    def recipe_shelf(self, team: str | None) -> Shelf[Recipe]:
        """With no team, the recipes of every team."""
        return Shelf(self._records, Recipe, f"team#{team or ''}", "recipe#", team or "the company", "recipe")

    def recipes(self, team: str) -> list[Recipe]:
        """The team's own replace the company's of the same id."""
        return list({each.id: each for owner in (None, team) for each in self.recipe_shelf(owner).values()}.values())
