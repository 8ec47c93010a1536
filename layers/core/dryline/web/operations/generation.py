"""Cases that a model writes from a team's knowledge."""

from typing import ClassVar, Literal

from pydantic import Field

from dryline.authoring.generate.assignment import Assignment
from dryline.authoring.generate.compiler import describe_case
from dryline.authoring.generate.coverage import Covered, coverage
from dryline.authoring.generate.grounds import grounds_of
from dryline.authoring.generate.suite import Compiled, compile_suite, keep_in_store, standing
from dryline.authoring.recipes import recipes_of
from dryline.deps import Deps
from dryline.model.base import Authored, JsonObject, Line, Names, Record, Text
from dryline.model.plan import Plan, Status
from dryline.model.recipe import Recipe
from dryline.store.jobs import Job
from dryline.store.keys import Key
from dryline.store.plans import Plans
from dryline.web.access import needs
from dryline.web.jobs import Work, submit
from dryline.web.operations.cases import save_case
from dryline.web.own_copy import OwnCopy
from dryline.web.paging import PAGE, Cursor, Limit, Page, page_of


class GenerateRequest(Authored):
    recipes: Names = Field(default_factory=list)
    """Ids, or groups such as `core` and `common`. By default, all."""
    again: bool = False
    """Compile even what is current. Edited cases are kept."""


class CompileRequest(GenerateRequest, OwnCopy):
    pass


class DraftRequest(OwnCopy):
    description: Line
    facts: dict[str, Text] = Field(default_factory=dict)
    """About the caller."""
    save: bool = True
    """If false, or if the request brings its own copy of anything, the case is only returned."""


class RecipeStanding(Record):
    recipe: Recipe
    status: Status | Literal["pending"]
    """`pending` if generation would write its case."""
    reason: str
    plan: Plan | None
    """The receipt for the stored case."""


class Coverage(Record):
    rows: list[Covered]


@needs("editor")
def generate_cases(deps: Deps, asker: Key, team: str, request: GenerateRequest) -> Job:
    """Only recipes whose inputs changed are compiled. The job's result lists what came of each."""
    deps.teams.as_written(team)
    return submit(deps, asker, team, _Generate(request=request))


@needs("editor")
def compile_cases(deps: Deps, asker: Key, team: str, request: CompileRequest) -> Job:
    """As generating, but no case is saved. The job's result has the cases under `results`, and their `coverage`."""
    deps.teams.as_written(team)
    return submit(deps, asker, team, _Compile(request=request))


@needs("editor")
def draft_case(deps: Deps, asker: Key, team: str, request: DraftRequest) -> Job:
    """The job's result holds the `case`, the `usage`, and its `version` if it was saved."""
    deps.teams.as_written(team)
    return submit(deps, asker, team, _Draft(request=request))


@needs("viewer")
def list_plans(
    deps: Deps, asker: Key, team: str, *, cursor: Cursor = None, limit: Limit = PAGE
) -> Page[RecipeStanding]:
    """Every recipe that the team can use, core ones included, and how it stands. No model is asked."""
    catalog = deps.teams.catalog(team)
    grounds, plans = grounds_of(deps, catalog), Plans(deps.records, team)

    def standing_of(recipe: Recipe) -> RecipeStanding:
        known, case = standing(deps, catalog, Assignment(recipe, grounds)), catalog.cases.get(recipe.case_id)
        return RecipeStanding(
            recipe=recipe,
            status=known.status if known and known.status != "compiled" else "pending",
            reason=known.reason if known else "",
            plan=plans.find(recipe.id, case.origin.inputs) if case and case.origin else None,
        )

    recipes = [recipe for name, recipe in sorted(recipes_of(catalog).items()) if name > (cursor or "")]
    return page_of(map(standing_of, recipes), limit, lambda each: each.recipe.id)


@needs("viewer")
def get_coverage(deps: Deps, asker: Key, team: str) -> Coverage:
    """Each tool, fee and transfer reason, with the cases that touch it."""
    catalog = deps.teams.catalog(team)
    return Coverage(rows=coverage(grounds_of(deps, catalog), catalog.cases.values()))


class _Generate(Work):
    kind: ClassVar[str] = "generate"
    request: GenerateRequest

    def do(self, deps: Deps, asker: Key, team: str) -> list[JsonObject]:
        results = compile_suite(deps, deps.teams.catalog(team), self.request.recipes, again=self.request.again).results
        keep_in_store(deps, team, results)
        return [
            each.model_dump(include={"recipe", "status", "reason", "usage"}) | {"case": each.case and each.case.id}
            for each in results
        ]


class _Compile(Work):
    kind: ClassVar[str] = "compile"
    request: CompileRequest

    def do(self, deps: Deps, asker: Key, team: str) -> Compiled:
        asked = self.request
        return compile_suite(deps, asked.catalog(deps, asker, team), asked.recipes, again=asked.again)


class _Draft(Work):
    kind: ClassVar[str] = "draft"
    request: DraftRequest

    def do(self, deps: Deps, asker: Key, team: str) -> JsonObject:
        catalog = self.request.catalog(deps, asker, team)
        described = describe_case(deps, catalog, self.request.description, self.request.facts)
        case = described.case
        version = save_case(deps, asker, team, case).version if self.request.save and catalog.is_stored else None
        return {"case": case.as_written(), "version": version, "usage": described.usage}
