"""The recipes that a team can use: the core suite and its company's own."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

from dryline.formats.yaml_text import read_yaml
from dryline.model.catalog import Catalog
from dryline.model.errors import NotFound, suggestion
from dryline.model.recipe import GROUPS, Recipe


@cache
def core_recipes() -> dict[str, Recipe]:
    written = read_yaml(Path(__file__).parent / "core.yaml").data
    return {name: Recipe.model_validate(recipe | {"id": name}) for name, recipe in written.items()}


def recipes_of(catalog: Catalog) -> dict[str, Recipe]:
    """A company's recipe replaces the core one of the same id."""
    return core_recipes() | {recipe.id: recipe for recipe in catalog.recipes()}


def recipes_named(catalog: Catalog, names: Sequence[str]) -> list[Recipe]:
    """Each name is a recipe's id or a group. One that fits nothing is refused."""
    known = recipes_of(catalog)
    own = {recipe.id for recipe in catalog.recipes()}

    def answers_to(recipe: Recipe, name: str) -> bool:
        in_group = {"all": True, "core": recipe.id in core_recipes(), "own": recipe.id in own}
        return name in (recipe.id, recipe.tier) or in_group.get(name, False)

    for name in names:
        if not any(answers_to(recipe, name) for recipe in known.values()):
            choices = [*(group for group in GROUPS if group != name), *known]
            raise NotFound(f"{catalog.team.id} has no recipe for '{name}'. {suggestion(name, choices)}")
    return [recipe for recipe in known.values() if any(answers_to(recipe, name) for name in names)]
