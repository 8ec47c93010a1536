"""Cases that a model writes from a team's knowledge."""

from typing import Literal

from pydantic import Field

from dryline.authoring.generate.compiler import Compiled, compile_suite, describe_case, keep_in_store, known_result
from dryline.authoring.generate.coverage import Covered, coverage
from dryline.authoring.generate.inputs import generation_inputs
from dryline.authoring.generate.prompt import RecipePrompt
from dryline.authoring.recipes import recipes_of
from dryline.model.base import InputModel, JsonObject, Names, NonEmptyText, Record, Text
from dryline.model.recipe import Described, Plan, Recipe, Status
from dryline.operations.base import Context, operation
from dryline.operations.cases import save_case
from dryline.operations.overlay import TeamOverlay
from dryline.operations.paging import PAGE, Cursor, Limit, Page, page_of
from dryline.store.teams import Plans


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
    inputs, plans = generation_inputs(ctx.deps, bundle), Plans(ctx.deps.records, team)

    def standing_of(recipe: Recipe) -> RecipeStanding:
        known, case = known_result(ctx.deps, bundle, RecipePrompt(recipe, inputs)), bundle.cases.get(recipe.case_id)
        return RecipeStanding(
            recipe=recipe,
            status=known.status if known and known.status != "compiled" else "pending",
            reason=known.reason if known else "",
            plan=plans.find(recipe.id, case.origin.inputs) if case and case.origin else None,
        )

    recipes = [recipe for name, recipe in sorted(recipes_of(bundle).items()) if name > (cursor or "")]
    return page_of(map(standing_of, recipes), limit, lambda each: each.recipe.id)


@operation("GET /teams/{team}/coverage", role="viewer")
def get_coverage(ctx: Context, team: str) -> Coverage:
    """Each tool, fee and transfer reason, with the cases that touch it."""
    bundle = ctx.deps.teams.bundle(team)
    return Coverage(rows=coverage(generation_inputs(ctx.deps, bundle), bundle.cases.values()))
