"""Stored teams, with their cases, knowledge files, recipes and compiled plans."""

from base64 import b64decode, b64encode
from collections.abc import Callable, Iterator
from functools import cache, lru_cache

from pydantic import Field

from dryline.errors import NotFound, Outage
from dryline.model.base import InputModel, Location
from dryline.model.bundle import TeamBundle
from dryline.model.case import Case
from dryline.model.mocks import Mock
from dryline.model.recipe import Plan, Recipe, short_hash
from dryline.model.team import Team
from dryline.model.values import digest
from dryline.store.case_index import CaseIndex, CaseLine
from dryline.store.records import Records
from dryline.store.versions import Versioned, VersionedCollection, versioned

# Global defaults stand beside the teams, so whatever may read a team may read them. No id sorts before this.
_PAST_THE_DEFAULTS = "$"
_DEFAULTS = "default mocks"


class KnowledgeFile(InputModel):
    name: str = Field(
        min_length=1, max_length=200, description="Its path within `knowledge/`. The ending says how it is read."
    )
    text: str | None = None
    base64: str | None = Field(None, description="In place of `text`, for a file that is not UTF-8 text.")

    @classmethod
    def holding(cls, name: str, content: bytes) -> "KnowledgeFile":
        try:
            return cls.model_construct(name=name, text=content.decode())
        except UnicodeDecodeError:
            return cls.model_construct(name=name, base64=b64encode(content).decode())

    @property
    def content(self) -> bytes:
        return self.text.encode() if self.text is not None else b64decode(self.base64 or "", validate=True)

    @staticmethod
    def key(name: str) -> str:
        """A file's key, since its name may hold what a key or a cursor cannot."""
        return digest(name)

    def problems(self) -> Iterator[tuple[Location, str]]:
        # `dryline pull` writes a file of this name.
        parts = self.name.split("/")
        if not self.name.isprintable() or set(self.name) & set("\\:") or any(each[:1] in ".~" for each in parts):
            yield (
                ("name",),
                "give a path within knowledge/, with no '\\' or ':', and no part that starts with '.' or '~'",
            )
        if (self.text is None) == (self.base64 is None):
            yield (), "give either 'text' or 'base64'"
        try:
            self.content  # noqa: B018
        except ValueError:
            yield ("base64",), "this is not base64"


class DefaultMocks(InputModel):
    mocks: list[Mock] = Field(default_factory=list)


@lru_cache(maxsize=64)
def _team(body: str) -> Team:
    """Parse a team once for each text, since that compiles its tools' schemas."""
    return Team.model_validate_json(body)


class Teams:
    def __init__(self, records: Records) -> None:
        self._records = records
        self._defaults = VersionedCollection(records, DefaultMocks, "teams", "#", "the company", "the global list")

    def save(self, team: Team) -> None:
        self.change(team.id, lambda _: team)

    def change(self, team: str, change: Callable[[Team | None], Team]) -> Team:
        """Apply `change` to the team as written, again if someone else wrote in between."""
        body = self._records.update("teams", team, lambda body: change(_team(body) if body else None).to_json()).body
        self._copy_to_spare(team, body)
        return _team(body)

    def _copy_to_spare(self, team: str, body: str) -> None:
        """Copy a team to the blobs. Two edits can get there in either order, so the last makes sure of being newest."""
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
        return team.replace(global_mocks=[*team.global_mocks, *mocks]) if mocks else team

    def after(self, team: str | None = None) -> Iterator[Team]:
        """The teams after an id, as written and in order."""
        return (_team(item.body) for item in self._records.query("teams", after=max(team or "", _PAST_THE_DEFAULTS)))

    def ids(self) -> list[str]:
        return [item.sk for item in self._records.query("teams", after=_PAST_THE_DEFAULTS)]

    def bundle(self, team: str) -> TeamBundle:
        return TeamBundle(
            self.get(team),
            self.case_collection(team).by_key(),
            knowledge=cache(lambda: self.knowledge(team)),
            recipes=cache(lambda: self.recipes(team)),
            is_stored=True,
        )

    def spare_copy(self, team: str) -> Team:
        """A team's copy in the blobs, so that real calls can be routed while the table is down."""
        body = self._records.blobs.get(f"teams/{team}")
        if body is None:
            raise Outage("the store cannot be reached")
        return _team(body)

    def global_defaults(self) -> Versioned[DefaultMocks]:
        return self._defaults.find(_DEFAULTS) or versioned(DefaultMocks())

    def save_global_defaults(self, defaults: DefaultMocks, version: str) -> Versioned[DefaultMocks]:
        never_saved = version == versioned(DefaultMocks()).version and self._defaults.find(_DEFAULTS) is None
        return self._defaults.save(_DEFAULTS, defaults, None if never_saved else version)

    def case_collection(self, team: str) -> VersionedCollection[Case]:
        outdate = CaseIndex(self._records, team).outdate
        return VersionedCollection(self._records, Case, f"team#{team}", "case#", team, "case", after_write=outdate)

    def case_lines(self, team: str) -> dict[str, CaseLine]:
        return CaseIndex(self._records, team).lines()

    def save_case(self, team: str, case: Case) -> None:
        self.case_collection(team).overwrite(case.id, case)

    def case(self, team: str, case: str) -> Case:
        return self.case_collection(team).get(case).value

    def cases(self, team: str) -> Iterator[Case]:
        return self.case_collection(team).values()

    def knowledge_collection(self, team: str) -> VersionedCollection[KnowledgeFile]:
        return VersionedCollection(
            self._records, KnowledgeFile, f"team#{team}", "knowledge#", team, "knowledge file", KnowledgeFile.key
        )

    def knowledge(self, team: str) -> dict[str, bytes]:
        return {file.name: file.content for file in self.knowledge_collection(team).values()}

    def recipe_collection(self, team: str | None) -> VersionedCollection[Recipe]:
        """A team's recipes or, with no team, those of every team."""
        return VersionedCollection(
            self._records, Recipe, f"team#{team or ''}", "recipe#", team or "the company", "recipe"
        )

    def recipes(self, team: str) -> list[Recipe]:
        """The recipes that a team can use. Its own replace the company's of the same id."""
        return list(
            {each.id: each for owner in (None, team) for each in self.recipe_collection(owner).values()}.values()
        )


class Plans:
    def __init__(self, records: Records, team: str) -> None:
        self._records = records
        self._partition = f"plans#{team}"

    def save(self, plan: Plan) -> None:
        self._records.update(self._partition, _plan_key(plan.recipe, plan.inputs), lambda _: plan.to_json())

    def find(self, recipe: str, inputs: dict[str, str]) -> Plan | None:
        item = self._records.get(self._partition, _plan_key(recipe, inputs))
        return Plan.model_validate_json(item.body) if item else None


def _plan_key(recipe: str, inputs: dict[str, str]) -> str:
    return f"{recipe}#{short_hash(inputs)}"
