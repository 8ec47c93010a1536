"""Generating cases, and the knowledge files and recipes that they are generated from."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Literal

from pydantic import Field

from dryline.authoring.generate.compiler import Compiled, compile_suite, describe_case, keep_in_store, known_result
from dryline.authoring.generate.coverage import Covered, coverage
from dryline.authoring.generate.inputs import GenerationInputs, generation_inputs
from dryline.authoring.generate.prompt import RecipePrompt
from dryline.authoring.recipes import core_recipes, recipes_of
from dryline.deps import Deps
from dryline.formats.knowledge import read_knowledge
from dryline.model.base import InputModel, JsonObject, Names, NonEmptyText, Record, Text
from dryline.model.bundle import TeamBundle
from dryline.model.knowledge import Knowledge
from dryline.model.locale import Locale
from dryline.model.recipe import Described, Plan, Recipe, Status
from dryline.operations.base import PAGE, Context, Cursor, Limit, Page, operation, page_of
from dryline.operations.cases import save_case
from dryline.operations.overlay import TeamOverlay
from dryline.operations.upkeep import mend_suites
from dryline.store.teams import KnowledgeFile, Plans
from dryline.store.versions import Versioned


@operation("GET /teams/{team}/knowledge", role="viewer")
def get_knowledge(ctx: Context, team: str) -> Knowledge:
    """What generation is told, sorted into its seven blocks."""
    return understood(ctx.deps, ctx.deps.teams.knowledge(team), ctx.deps.teams.as_written(team).locale)


class _Readings:
    """A cache of knowledge: large files take a second to read, and their page is shown again and again."""

    def __init__(self, deps: Deps) -> None:
        self.of = lru_cache(maxsize=4)(lambda files, locale: read_knowledge(dict(files), locale))


def understood(deps: Deps, files: Mapping[str, bytes], locale: Locale) -> Knowledge:
    return deps.shared(_Readings).of(frozenset(files.items()), locale)


@operation("GET /teams/{team}/knowledge/files", role="viewer")
def list_knowledge_files(
    ctx: Context, team: str, *, cursor: Cursor = None, limit: Limit = PAGE
) -> Page[Versioned[KnowledgeFile]]:
    ctx.deps.teams.as_written(team)
    files = ctx.deps.teams.knowledge_collection(team).after(cursor, limit + 1)
    return page_of(files, limit, lambda each: KnowledgeFile.key(each.value.name))


@operation("PUT /teams/{team}/knowledge/files", role="editor")
def save_knowledge_file(
    ctx: Context, team: str, file: KnowledgeFile, *, version: str | None = None
) -> Versioned[KnowledgeFile]:
    """Add a file, or with `version` replace it. One that cannot be read is refused."""
    read_knowledge({file.name: file.content}, ctx.deps.teams.as_written(team).locale)
    return ctx.deps.teams.knowledge_collection(team).save(
        file.name, KnowledgeFile.holding(file.name, file.content), version
    )


@operation("DELETE /teams/{team}/knowledge/files", role="editor")
def delete_knowledge_file(ctx: Context, team: str, *, name: str, version: str) -> None:
    ctx.deps.teams.knowledge_collection(team).delete(name, version)


class CoreRecipes(Record):
    recipes: list[Recipe]


@operation("GET /core-recipes", role="viewer")
def get_core_recipes(ctx: Context) -> CoreRecipes:
    """List the recipes that this version of Dryline comes with."""
    return CoreRecipes(recipes=list(core_recipes().values()))


@operation("GET /recipes", role="viewer")
def list_global_recipes(ctx: Context, *, cursor: Cursor = None, limit: Limit = PAGE) -> Page[Versioned[Recipe]]:
    return page_of(ctx.deps.teams.recipe_collection(None).after(cursor), limit, lambda each: each.value.id)


@operation("PUT /recipes/{recipe}", role="admin")
def save_global_recipe(ctx: Context, recipe: Recipe, *, version: str | None = None) -> Versioned[Recipe]:
    return ctx.deps.teams.recipe_collection(None).save(recipe.id, recipe, version)


@operation("DELETE /recipes/{recipe}", role="admin")
def delete_global_recipe(ctx: Context, recipe: str, *, version: str) -> None:
    ctx.deps.teams.recipe_collection(None).delete(recipe, version)


@operation("GET /teams/{team}/recipes", role="viewer")
def list_team_recipes(
    ctx: Context, team: str, *, cursor: Cursor = None, limit: Limit = PAGE
) -> Page[Versioned[Recipe]]:
    ctx.deps.teams.as_written(team)
    return page_of(ctx.deps.teams.recipe_collection(team).after(cursor), limit, lambda each: each.value.id)


@operation("PUT /teams/{team}/recipes/{recipe}", role="editor")
def save_team_recipe(ctx: Context, team: str, recipe: Recipe, *, version: str | None = None) -> Versioned[Recipe]:
    """Save a recipe for this team. It replaces a global one of the same id."""
    ctx.deps.teams.as_written(team)
    return ctx.deps.teams.recipe_collection(team).save(recipe.id, recipe, version)


@operation("DELETE /teams/{team}/recipes/{recipe}", role="editor")
def delete_team_recipe(ctx: Context, team: str, recipe: str, *, version: str) -> None:
    ctx.deps.teams.recipe_collection(team).delete(recipe, version)


class GenerateRequest(InputModel):
    recipes: Names = Field(
        default_factory=list, description="Ids, or groups such as `core` and `common`. By default, all."
    )
    again: bool = Field(False, description="Compile even what is current. Edited cases are kept.")


class CompileRequest(GenerateRequest, TeamOverlay):
    pass


class DraftRequest(TeamOverlay):
    description: NonEmptyText
    facts: dict[str, Text] = Field(default_factory=dict, description="About the caller.")
    save: bool = Field(
        True, description="If false, or if the request brings its own copy of anything, the case is only returned."
    )


class DraftResult(Described):
    version: str | None
    """Of the case, if it was saved."""


class RecipeStanding(Record):
    recipe: Recipe
    status: Status | Literal["pending"] = Field(description="`pending` if generation would write its case.")
    reason: str
    plan: Plan | None = Field(description="The receipt for the stored case.")


class Coverage(Record):
    rows: list[Covered]


@operation("POST /teams/{team}/generate", role="editor", job="generate")
def generate_cases(ctx: Context, team: str, request: GenerateRequest) -> list[JsonObject]:
    """Compile and save the recipes whose inputs changed, and list what came of each."""
    results = compile_suite(ctx.deps, ctx.deps.teams.bundle(team), request.recipes, again=request.again).results
    keep_in_store(ctx.deps, team, results)
    mend_suites(ctx, team)
    return [
        each.model_dump(include={"recipe", "status", "reason", "usage"}) | {"case": each.case and each.case.id}
        for each in results
    ]


@operation("POST /teams/{team}/compile", role="editor", job="compile")
def compile_cases(ctx: Context, team: str, request: CompileRequest) -> Compiled:
    """Compile recipes and save nothing. The cases are under `results`, beside their `coverage`."""
    return compile_suite(ctx.deps, request.bundle(ctx, team), request.recipes, again=request.again)


@operation("POST /teams/{team}/draft", role="editor", job="draft")
def draft_case(ctx: Context, team: str, request: DraftRequest) -> DraftResult:
    """Draft one `case` from a description."""
    bundle = request.bundle(ctx, team)
    described = describe_case(ctx.deps, bundle, request.description, request.facts)
    version = save_case(ctx, team, described.case).version if request.save and bundle.is_stored else None
    return DraftResult(**dict(described), version=version)


@operation("GET /teams/{team}/plans", role="viewer")
def list_plans(ctx: Context, team: str, *, cursor: Cursor = None, limit: Limit = PAGE) -> Page[RecipeStanding]:
    """Every recipe that the team can use, core ones included, and how it stands. No model is asked."""
    bundle = ctx.deps.teams.bundle(team)
    standings = _standings(ctx.deps, bundle, generation_inputs(ctx.deps, bundle), after=cursor or "")
    return page_of(standings, limit, lambda each: each.recipe.id)


def _standings(deps: Deps, bundle: TeamBundle, inputs: GenerationInputs, after: str = "") -> Iterator[RecipeStanding]:
    plans = Plans(deps.records, bundle.team.id)

    def standing_of(recipe: Recipe) -> RecipeStanding:
        known, case = known_result(deps, bundle, RecipePrompt(recipe, inputs)), bundle.cases.get(recipe.case_id)
        return RecipeStanding(
            recipe=recipe,
            status=known.status if known and known.status != "compiled" else "pending",
            reason=known.reason if known else "",
            plan=plans.find(recipe.id, case.origin.inputs) if case and case.origin else None,
        )

    return (standing_of(recipe) for name, recipe in sorted(recipes_of(bundle).items()) if name > after)


@operation("GET /teams/{team}/coverage", role="viewer")
def get_coverage(ctx: Context, team: str) -> Coverage:
    """Each tool, fee and transfer reason, with the cases that touch it."""
    bundle = ctx.deps.teams.bundle(team)
    return Coverage(rows=coverage(generation_inputs(ctx.deps, bundle), bundle.cases.values()))


class Review(Record):
    rows: list[Covered] = Field(description="Each with its first three cases.")
    out_of_date: list[str] = Field(description="The generated cases whose knowledge, agent or recipe has changed.")


@operation(None, role="viewer", job="coverage")
def review_coverage(ctx: Context, team: str) -> Review:
    """What the cases miss, for the page. It reads every case, so it is a job."""
    bundle = ctx.deps.teams.bundle(team)
    inputs = generation_inputs(ctx.deps, bundle)
    return Review(
        rows=[row.replace(cases=row.cases[:3]) for row in coverage(inputs, bundle.cases.values())],
        out_of_date=[
            each.recipe.case_id
            for each in _standings(ctx.deps, bundle, inputs)
            if each.status in ("pending", "skipped") and each.recipe.case_id in bundle.cases
        ],
    )
