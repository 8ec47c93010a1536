"""The core recipes, and the company's own: for every team, or for one."""

from dryline.authoring.recipes import core_recipes
from dryline.model.base import Record
from dryline.model.recipe import Recipe
from dryline.operations.base import Context, operation
from dryline.operations.paging import PAGE, Cursor, Limit, Page, page_of
from dryline.store.versions import Versioned


class CoreRecipes(Record):
    recipes: list[Recipe]


@operation("GET /core-recipes", role="viewer")
def get_core_recipes(ctx: Context) -> CoreRecipes:
    """Those that this version of Dryline comes with."""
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
    """For this team, it replaces a global recipe of the same id."""
    ctx.deps.teams.as_written(team)
    return ctx.deps.teams.recipe_collection(team).save(recipe.id, recipe, version)


@operation("DELETE /teams/{team}/recipes/{recipe}", role="editor")
def delete_team_recipe(ctx: Context, team: str, recipe: str, *, version: str) -> None:
    ctx.deps.teams.recipe_collection(team).delete(recipe, version)
