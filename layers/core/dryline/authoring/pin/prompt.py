"""Which prompt a call was made on. A call shows one with its variables filled in; a trial hashes the template."""

import re

from dryline.model.config import Agent, prompt_hash

_PLACEHOLDER = re.compile(r"\{\{[^{}]*\}\}|\{%[^{}]*%\}")


def comparable_hash(shown: str, agent: Agent | None) -> str:
    """What a trial on the call's prompt would record. Empty if the call does not tell."""
    if not shown or agent is None:
        return ""
    templates = [member.prompt for member in agent.members.values()] or [agent.prompt]
    if any(_could_give(template, shown) for template in templates):
        return prompt_hash(agent.prompt)
    is_plain = len(templates) == 1 and not _PLACEHOLDER.search(agent.prompt)
    return prompt_hash(shown) if is_plain else ""


def _could_give(template: str, shown: str) -> bool:
    first, *pieces = _PLACEHOLDER.split(template.strip())
    shown = shown.strip()
    if not pieces:
        return shown == first
    position = len(first)
    for piece in pieces[:-1]:
        position = shown.find(piece, position)
        if position < 0:
            return False
        position += len(piece)
    return shown.startswith(first) and shown.endswith(pieces[-1], position)
