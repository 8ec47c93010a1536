"""The recipes that a team can use: the core suite and its company's own."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from dryline.authoring.recipes.emergencies import emergency_recipes
from dryline.formats.knowledge import read_knowledge
from dryline.formats.yaml_text import read_yaml
from dryline.model.catalog import Catalog
from dryline.model.errors import BadInput, NotFound, suggestion
from dryline.model.recipe import GROUPS, Recipe

_EMERGENCY = "emergency-transfer"


@cache
def core_recipes() -> dict[str, Recipe]:
    written = read_yaml(Path(__file__).parent / "core.yaml").data
    return {name: Recipe.model_validate(recipe | {"id": name}) for name, recipe in written.items()}


def recipes_of(catalog: Catalog, core: dict[str, Recipe] | None = None) -> dict[str, Recipe]:
    """A company's recipe replaces the core one of the same id."""
    own = {recipe.id: recipe for recipe in catalog.recipes()}
    known = (core or core_recipes()) | own
    emergencies = emergency_recipes(known[_EMERGENCY], _rule_books(catalog))
    return known | {recipe.id: recipe for recipe in emergencies if recipe.id not in own or recipe.id == _EMERGENCY}


def _rule_books(catalog: Catalog) -> Iterator[str]:
    """The knowledge, and the default config's prompt if that is at hand."""
    team = catalog.team
    with suppress(BadInput):  # What is wrong with either is reported by whatever needs the rest of it.
        yield from read_knowledge(catalog.knowledge(), team.locale).texts.values()
        yield team.config(team.config_name()).prompt or ""


def recipes_named(catalog: Catalog, names: Sequence[str]) -> list[Recipe]:
    """Each name is a recipe's id or a group. One that fits nothing is refused."""
    known = recipes_of(catalog)
    own = {recipe.id for recipe in catalog.recipes()}

    def answers_to(recipe: Recipe, name: str) -> bool:
        in_group = {"all": True, "core": recipe.id in core_recipes() or recipe.id not in own, "own": recipe.id in own}
        return name in (recipe.id, recipe.tier) or in_group.get(name, False)

    for name in names:
        if not any(answers_to(recipe, name) for recipe in known.values()):
            choices = [*(group for group in GROUPS if group != name), *known]
            raise NotFound(f"{catalog.team.id} has no recipe for '{name}'. {suggestion(name, choices)}")
    return [recipe for recipe in known.values() if any(answers_to(recipe, name) for name in names)]
