"""Which of an agent's tools probably only read. A person decides, and a wrong hint could send a write to production."""

import re

from dryline.model.config import Agent
from dryline.model.tools import Tool

_READING = {"get", "find", "search", "lookup", "fetch", "query", "retrieve"}
_READING_IF_FIRST = {"check", "look", "read"}  # Not in `mark_read` or `run_credit_check`.
_WRITING = {"create", "book", "update", "set", "send", "cancel", "delete", "add", "save", "remove", "submit", "mark"}
_WRITING |= {"publish", "post", "put", "register", "reserve", "charge", "issue", "join", "enrol", "enroll"}
_SECOND_ACT = {"in", "out", "or", "and"}


def likely_reads(agent: Agent) -> list[str]:
    writes = {name: tool for name, tool in agent.tools.items() if tool.kind == "write"}
    return [name for name, tool in writes.items() if name in agent.likely_reads or _looks_like_a_read(name, tool)]


def _looks_like_a_read(name: str, tool: Tool) -> bool:
    words = _words(name)
    described = {word.removesuffix(ending) for word in _words(tool.description)[:1] for ending in ("s", "es")}
    if not (_WRITING | _SECOND_ACT).isdisjoint(words) or described & _WRITING:
        return False
    # `list_properties` shows them, but `list_property` puts one on the market.
    lists = words[:1] == ["list"] and any(re.search(r"[^su]s$", word) for word in words)
    return (
        tool.method == "GET" or lists or not _READING.isdisjoint(words) or not _READING_IF_FIRST.isdisjoint(words[:1])
    )


def _words(text: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", text)]
