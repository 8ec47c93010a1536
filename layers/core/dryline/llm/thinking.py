"""Separating what a model says from the thinking that some endpoints leave in its text."""

import re
from contextlib import suppress
from typing import Any

from dryline.model.errors import BadInput
from dryline.model.values import parse_json

_NAME = r"(?:\w+:)?(?:think|thinking|thought|reasoning)"
_OPENS = (
    rf"<{_NAME}>|\[THINK\]|◁think▷|<\|(?:START_THINKING|begin_of_thought)\|>"
    r"|<\|channel\|>analysis<\|message\|>|<\|channel>thought"
)
_CLOSES = (
    rf"</{_NAME}>|\[/THINK\]|◁/think▷|<\|(?:END_THINKING|end_of_thought)\|>"
    r"|<\|channel\|>final<\|message\|>|<channel\|>"
)
_MARK = re.compile(f"(?P<opens>{_OPENS})|{_CLOSES}", re.IGNORECASE)
_CLOSING_MARK = re.compile(_CLOSES, re.IGNORECASE)
_FENCE = re.compile(r"```(?:json)?(.*)```", re.IGNORECASE | re.DOTALL)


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


def json_in(text: str, what: str) -> Any:
    """The JSON that a reply holds: bare, in a code fence, after thinking or amid prose. Raises `BadInput` for none."""
    # The JSON may itself quote a thinking mark, so marks are taken out only if it cannot be read with them in.
    for whole in (text, _CLOSING_MARK.split(text, maxsplit=1)[-1]):
        fenced = _FENCE.fullmatch(whole.strip())
        with suppress(BadInput):
            return parse_json(fenced[1] if fenced else whole, what)
    said = without_thinking(text)
    if fenced := _FENCE.search(said):
        said = fenced[1]
    start, end = said.find("{"), said.rfind("}")
    return parse_json(said[start : end + 1] if 0 <= start < end else said, what)
