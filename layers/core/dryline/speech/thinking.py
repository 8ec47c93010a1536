"""Separating what a model says from the thinking that some endpoints leave in its text."""

import re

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
