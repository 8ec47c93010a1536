"""The core recipes, and the company's own: for every team, or for one."""

from dryline.authoring.recipes import core_recipes
from dryline.deps import Deps
from dryline.model.base import Record
from dryline.model.recipe import Recipe
from dryline.store.keys import Key
from dryline.store.shelves import Versioned
from dryline.web.access import needs
from dryline.web.paging import PAGE, Cursor, Limit, Page, page_of


class CoreRecipes(Record):
    recipes: list[Recipe]


@needs("viewer")
def get_core_recipes(deps: Deps, asker: Key) -> CoreRecipes:
    """Those that this version of Dryline comes with."""
    return CoreRecipes(recipes=list(core_recipes().values()))


@needs("viewer")
def list_global_recipes(
    deps: Deps, asker: Key, *, cursor: Cursor = None, limit: Limit = PAGE
) -> Page[Versioned[Recipe]]:
    return page_of(deps.teams.recipe_shelf(None).after(cursor), limit, lambda each: each.value.id)


@needs("admin")
def save_global_recipe(deps: Deps, asker: Key, recipe: Recipe, *, version: str | None = None) -> Versioned[Recipe]:
    return deps.teams.recipe_shelf(None).save(recipe.id, recipe, version)


@needs("admin")
def delete_global_recipe(deps: Deps, asker: Key, recipe: str, *, version: str) -> None:
    deps.teams.recipe_shelf(None).delete(recipe, version)


@needs("viewer")
def list_team_recipes(
    deps: Deps, asker: Key, team: str, *, cursor: Cursor = None, limit: Limit = PAGE
) -> Page[Versioned[Recipe]]:
    deps.teams.as_written(team)
    return page_of(deps.teams.recipe_shelf(team).after(cursor), limit, lambda each: each.value.id)


@needs("editor")
def save_team_recipe(
    deps: Deps, asker: Key, team: str, recipe: Recipe, *, version: str | None = None
) -> Versioned[Recipe]:
    """For this team, it replaces a global recipe of the same id."""
    deps.teams.as_written(team)
    return deps.teams.recipe_shelf(team).save(recipe.id, recipe, version)


@needs("editor")
def delete_team_recipe(deps: Deps, asker: Key, team: str, recipe: str, *, version: str) -> None:
    deps.teams.recipe_shelf(team).delete(recipe, version)
