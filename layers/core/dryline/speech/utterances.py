"""Telling what sort of thing was said: a goodbye, a request to wait, or a model's thinking that no caller hears."""

import re

_CLOSING = re.compile(
    r"\b(?:thanks?|thank you|gracias|merci|danke|you too|igualmente|that(?:['’]s| is) all|eso es todo)\b", re.IGNORECASE
)
_LONGEST_CLOSING = 6
_PROMISES_MORE = (
    r"(?i)\b(?:(?:one|a|un) (?:moment|momento|second|sec|segundo)(?= ?(?:[,.!…]|$|please|while|por favor))|hold on"
    r"|bear with me|let me (?:just )?(?:check|look|see|find|pull|get|book))\b"
    r"(?:, (?=please|while|por favor))?[^.?!,\d]{0,60}[.!…]*$"
)
_ASKS_TO_WAIT = (
    r"(?i)\b(?:moment|second|sec|let me(?! know)|hold on|checking|momento|segundo|perm[ií]t\w+|d[eé]j[ea]me)"
    r"\b[^?]{0,80}$"
)
_NAME = r"(?:\w+:)?(?:think|thinking|thought|reasoning)"
_OPENS = (
    rf"<{_NAME}>|\[THINK\]|◁think▷|<\|(?:START_THINKING|begin_of_thought)\|>"
    r"|<\|channel\|>analysis<\|message\|>|<\|channel>thought"
)
_CLOSES = (
    rf"</{_NAME}>|\[/THINK\]|◁/think▷|<\|(?:END_THINKING|end_of_thought)\|>"
    r"|<\|channel\|>final<\|message\|>|<channel\|>|assistantfinal"
)
_MARK = re.compile(f"(?P<opens>{_OPENS})|{_CLOSES}", re.IGNORECASE)
CLOSING_MARK = re.compile(_CLOSES, re.IGNORECASE)


FAREWELL = re.compile(
    r"\b(?:good ?-?bye|bye|take care|good night|(?:have a"
    r"|enjoy (?:the rest of )?your) (?:\w+ )?(?:day|one|night|evening"
    r"|afternoon|weekend)|adi[oó]s|hasta (?:luego|pronto|mañana|entonces)|cha[ou]|cu[ií]d[ea](?:se|te)|nos vemos"
    r"|que (?:tenga|pase)s? |que (?:le|te) vaya bien|au revoir|bonne journ[ée]e|auf wieder\w+|tsch[üu]ss?|arrivederci"
    r"|ciao|tchau|adeus)\b",
    re.IGNORECASE,
)


def is_farewell(line: str) -> bool:
    """Whether the line winds the call up and asks for nothing."""
    is_short = len(line.split()) <= _LONGEST_CLOSING
    return "?" not in line and bool(FAREWELL.search(line) or (is_short and _CLOSING.search(line)))


def asks_to_wait(line: str) -> bool:
    return re.search(_ASKS_TO_WAIT, line) is not None


def promises_more(line: str) -> bool:
    """Whether its last sentence plainly asks to wait. `asks_to_wait` also takes those that only may."""
    return re.search(_PROMISES_MORE, line.strip()) is not None


def without_thinking(text: str) -> str:
    """What would be spoken. A block that never closes runs to the end, and one that never opens from the start."""
    said: list[str] = []
    thinking, position = False, 0
    for mark in _MARK.finditer(text):
        if not thinking:
            said = [*said, text[position : mark.start()]] if mark["opens"] else []
        thinking, position = bool(mark["opens"]), mark.end()
    if not position:
        return text
    return " ".join(filter(None, map(str.strip, said if thinking else [*said, text[position:]])))
