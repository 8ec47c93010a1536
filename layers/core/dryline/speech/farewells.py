"""Telling a goodbye."""

import re

FAREWELL = re.compile(
    r"\b(?:good ?-?bye|bye|take care|good night|(?:have a"
    r"|enjoy (?:the rest of )?your) (?:\w+ )?(?:day|one|night|evening"
    r"|afternoon|weekend)|adi[oó]s|hasta (?:luego|pronto|mañana|entonces)|cha[ou]|cu[ií]d[ea](?:se|te)|nos vemos"
    r"|que (?:tenga|pase)s? |que (?:le|te) vaya bien|au revoir|bonne journ[ée]e|auf wieder\w+|tsch[üu]ss?|arrivederci"
    r"|ciao|tchau|adeus)\b",
    re.IGNORECASE,
)
_CLOSING = re.compile(
    r"\b(?:thanks?|thank you|gracias|merci|danke|you too|igualmente|that(?:['’]s| is) all|eso es todo)\b", re.IGNORECASE
)
_LONGEST_CLOSING = 6


def is_farewell(line: str) -> bool:
    """Whether the line winds the call up and asks for nothing."""
    is_short = len(line.split()) <= _LONGEST_CLOSING
    return "?" not in line and bool(FAREWELL.search(line) or (is_short and _CLOSING.search(line)))
