"""A recipe for each emergency that a business has a rule for."""

import re
from collections.abc import Iterable, Iterator

from dryline.model.labels import mentions, words_of
from dryline.model.recipe import Recipe
from dryline.model.values import brief
from dryline.speech.words import plain

_MOST_RULES = 20
_LONGEST_HEADING = 40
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
_EMERGENCY = r"emergenc\w+|urgencias?|life threatening|911|112|999"
_INSTRUCTION = (
    r"transfer\w*|escalate|put \w+ through|on call|911|112|999|hang up|leave|evacuate|shut|turn off|do not|tell|page"
    r"|dispatch|go to|transfi\w+|comuni\w+|guardia|cuelg\w+|colgar|sal(?:ga|ir)|cierre"
    r"|cerrar|dile|diga\w*|indi\w+|acud\w+"
)


def emergency_recipes(template: Recipe, texts: Iterable[str]) -> list[Recipe]:
    """`template` asks for the most dangerous emergency. With several rules, it takes the first and copies the rest."""
    rules: dict[str, str] = {}
    for name, rule in (found for text in texts for found in _rules_in(text)):
        rules.setdefault(name, rule)
    if len(rules) < 2:
        return [template]
    names = [*(name for name in _HAZARDS if name in rules), *(name for name in rules if name not in _HAZARDS)]
    return [
        template.but(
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
