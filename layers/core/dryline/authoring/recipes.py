"""The recipes that a team can use: the core suite and its company's own."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from dryline.errors import BadInput, NotFound, suggestion
from dryline.formats.knowledge import read_knowledge
from dryline.formats.yaml_text import read_yaml
from dryline.model.bundle import TeamBundle
from dryline.model.recipe import GROUPS, Recipe
from dryline.model.values import brief, mentions, words_of
from dryline.speech.tokens import plain

_EMERGENCY_RECIPE = "emergency-transfer"
_MOST_RULES = 20
_LONGEST_HEADING = 40
_EMERGENCY = r"emergenc\w+|urgencias?|life threatening|911|112|999"


@cache
def core_recipes() -> dict[str, Recipe]:
    written = read_yaml(Path(__file__).parent / "core_recipes.yaml").data
    return {name: Recipe.model_validate(recipe | {"id": name}) for name, recipe in written.items()}


def recipes_of(bundle: TeamBundle, core: dict[str, Recipe] | None = None) -> dict[str, Recipe]:
    """Every recipe that the team can use, by id. A company's own replaces the core one of the same id."""
    own = {recipe.id: recipe for recipe in bundle.recipes()}
    known = (core or core_recipes()) | own
    emergencies = emergency_recipes(known[_EMERGENCY_RECIPE], _rule_books(bundle))
    return known | {
        recipe.id: recipe for recipe in emergencies if recipe.id not in own or recipe.id == _EMERGENCY_RECIPE
    }


def _rule_books(bundle: TeamBundle) -> Iterator[str]:
    """The knowledge, and the default config's prompt if that is at hand."""
    team = bundle.team
    with suppress(BadInput):  # What is wrong with either is reported by whatever needs the rest of it.
        yield from read_knowledge(bundle.knowledge(), team.locale).texts.values()
        yield team.config(team.config_name()).prompt or ""


def recipes_named(bundle: TeamBundle, names: Sequence[str]) -> list[Recipe]:
    """The recipes that these ids and groups stand for. A name that fits nothing is refused."""
    known = recipes_of(bundle)
    own = {recipe.id for recipe in bundle.recipes()}

    def answers_to(recipe: Recipe, name: str) -> bool:
        in_group = {"all": True, "core": recipe.id in core_recipes() or recipe.id not in own, "own": recipe.id in own}
        return name in (recipe.id, recipe.tier) or in_group.get(name, False)

    for name in names:
        if not any(answers_to(recipe, name) for recipe in known.values()):
            choices = [*(group for group in GROUPS if group != name), *known]
            raise NotFound(f"{bundle.team.id} has no recipe for '{name}'. {suggestion(name, choices)}")
    return [recipe for recipe in known.values() if any(answers_to(recipe, name) for name in names)]


# The most dangerous come first.
_HAZARDS = {
    "gas": (
        r"gas (?:leaks?|smell|odou?r)|(?:smell\w*|odou?r) (?:of |like )?gas|rotten eggs?"
        r"|(?:fuga de|olor a|huele a) gas"
    ),
    "carbon-monoxide": r"carbon monoxide|co (?:alarm|detector)s?|monoxido",
    "fire": (
        r"fire(?! (?:dep|brigade|service|station))|smoke(?! (?:alarm|detector))|spark(?:s|ing)|burning"
        r"|incendio|fuego|humo|chispas|quemado"
    ),
    "medical": r"chest pains?|breath(?:e|ing)|unconscious|bleeding|seizures?|respirar|inconsciente|sangrado|hemorragia",
    "flood": r"flood\w*|burst|inundacion\w*|reventad[oa]",
    "sewage": r"sewage|sewer back\w*|aguas negras",
    "no-heat": r"no heat|sin calefaccion",
    "no-cooling": r"no (?:cooling|ac|air)|sin aire",
}
_INSTRUCTION = (
    r"transfer\w*|escalate|put \w+ through|on call|911|112|999|hang up|leave|evacuate|shut|turn off|do not|tell|page"
    r"|dispatch|go to|transfi\w+|comuni\w+|guardia|cuelg\w+|colgar|sal(?:ga|ir)|cierre"
    r"|cerrar|dile|diga\w*|indi\w+|acud\w+"
)


def emergency_recipes(template: Recipe, texts: Iterable[str]) -> list[Recipe]:
    """A recipe for each of the business's emergency rules: `template` for the first, and copies for the rest."""
    rules: dict[str, str] = {}
    for name, rule in (found for text in texts for found in _rules_in(text)):
        rules.setdefault(name, rule)
    if len(rules) < 2:
        return [template]
    names = [*(name for name in _HAZARDS if name in rules), *(name for name in rules if name not in _HAZARDS)]
    return [
        template.replace(
            id=f"emergency-{name}" if place else template.id,
            title=f"An emergency: {name.replace('-', ' ')}",
            generation_instructions=f"{template.generation_instructions} Test no other emergency than "
            f"{name.replace('-', ' ') if name in _HAZARDS else 'the one'} in this rule: {brief(rules[name], 500)}"
            + ("" if name in _HAZARDS else "\nIf that names no particular emergency, this does not apply."),
        )
        for place, name in enumerate(names[:_MOST_RULES])
    ]


def _rules_in(text: str) -> Iterator[tuple[str, str]]:
    """Each line that names a danger and says what to do, under the hazard's name or its own first words."""
    is_under_heading = False
    for line in text.splitlines():
        words, is_item = plain(line), is_under_heading and re.match(r"[-*+•]|\d+[.)]", line)
        if line.startswith("#") or (len(line) < _LONGEST_HEADING and (line.endswith(":") or line.isupper())):
            is_under_heading = mentions(words, rf"{_EMERGENCY}|safety|seguridad")
        elif mentions(words, _INSTRUCTION) or is_item:
            hazards = [name for name, pattern in _HAZARDS.items() if mentions(words, pattern)]
            # With no hazard that we know, it must at least set out a situation, and not a price or opening hours.
            is_situation = re.search(r":|\b(?:if|when|si|cuando)\b", words) and not re.search(r"[$£€]", words)
            if not hazards and is_situation and (is_item or mentions(words, _EMERGENCY)):
                hazards = ["-".join(re.findall(r"[a-z]{3,}", words_of(words))[:4])[:60] or "rule"]
            yield from ((name, line) for name in hazards)
