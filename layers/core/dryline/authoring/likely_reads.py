"""Which of an agent's tools probably only read. A person decides, and a wrong hint could send a write to production."""

import re

from dryline.model.config import Agent
from dryline.model.tools import Tool

_READING = {"get", "find", "search", "lookup", "fetch", "query", "retrieve"}
_READING_IF_FIRST = {"check", "look", "read"}  # Not in `mark_read` or `run_credit_check`.
_DESCRIBES_A_READ = _READING | _READING_IF_FIRST | {"list", "return", "show", "busca", "consulta"}
_WRITING = {"create", "book", "update", "set", "send", "cancel", "delete", "add", "save", "remove", "submit", "mark"}
_WRITING |= {"publish", "post", "put", "register", "reserve", "charge", "issue", "join", "enrol", "enroll"}
_SECOND_ACT = {"and", "then", "also", "out", "off", "y"}
_NOT_IN_A_READS_NAME = _WRITING | _SECOND_ACT | {"in", "on", "or", "rid"}


def likely_reads(agent: Agent) -> list[str]:
    writes = {name: tool for name, tool in agent.tools.items() if tool.kind == "write"}
    return [name for name, tool in writes.items() if name in agent.likely_reads or _looks_like_a_read(name, tool)]


def _looks_like_a_read(name: str, tool: Tool) -> bool:
    """Whether its method, its name and every sentence about it all say so. `getRefund` may refund."""
    sentences = filter(None, map(_words, re.split(r"[.;!]\s", tool.description)))
    return tool.method in (None, "GET", "POST") and _names_a_read(_words(name)) and all(map(_says_it_reads, sentences))


def _names_a_read(words: list[str]) -> bool:
    # `list_properties` shows them, but `list_property` puts one on the market.
    lists = words[:1] == ["list"] and any(re.search(r"[^su]s$", word) for word in words)
    reads = lists or not _READING.isdisjoint(words) or not _READING_IF_FIRST.isdisjoint(words[:1])
    return reads and _NOT_IN_A_READS_NAME.isdisjoint(words)


def _says_it_reads(words: list[str]) -> bool:
    verb = {words[0].removesuffix(ending) for ending in ("s", "es")}
    return bool(verb & _DESCRIBES_A_READ) and (_WRITING | _SECOND_ACT).isdisjoint(words)


def _words(text: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", text)]
