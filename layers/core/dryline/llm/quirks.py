"""The ways in which endpoints depart from Chat Completions: how each is recognised, and what is sent instead."""

import re
from enum import Enum, auto

from dryline.formats.tool_calls import text_at
from dryline.llm import history, responses_api
from dryline.model.base import JsonObject


class Quirk(Enum):
    RESPONSES_API = auto()
    NO_REASONING = auto()
    SIGNATURES = auto()
    REASONING_CONTENT = auto()
    SHORT_IDS = auto()
    NO_WORDS_BESIDE_CALLS = auto()
    NO_SYSTEM_ROLE = auto()
    ALTERNATING = auto()
    TOOLS_AS_TEXT = auto()
    NO_JSON_SCHEMA = auto()
    NO_JSON_MODE = auto()


type Quirks = frozenset[Quirk]

_BY_REFUSAL = {
    Quirk.RESPONSES_API: r"v1/responses|responses api",
    Quirk.NO_REASONING: r"encrypted content is not supported",
    Quirk.SIGNATURES: r"thought.?signature",
    Quirk.REASONING_CONTENT: r"reasoning.content",
    Quirk.SHORT_IDS: r"tool.(call|use)\W+id",
    Quirk.NO_WORDS_BESIDE_CALLS: r"content or tool_calls, but not both",
    Quirk.NO_SYSTEM_ROLE: r"system (role|message|prompt|instruction)s? (is |are )?not|developer instruction",
    Quirk.ALTERNATING: r"must alternate",
    Quirk.TOOLS_AS_TEXT: r"must alternate",
    Quirk.NO_JSON_SCHEMA: r"response.format|schema|json mode|grammar",
    Quirk.NO_JSON_MODE: r"response.format|json.(mode|object)",
}
_MISTRAL = r"(mis|mix|minis|magis|devs|codes|pix)tral"
_BY_NAME = {
    Quirk.ALTERNATING: re.compile(f"{_MISTRAL}|gemma", re.IGNORECASE),
    Quirk.SHORT_IDS: re.compile(_MISTRAL, re.IGNORECASE),
}
# These change nothing that a request means, so they are worth a try whatever the refusal says.
_HARMLESS = (Quirk.ALTERNATING, Quirk.NO_JSON_SCHEMA, Quirk.NO_JSON_MODE)
_REWRITES = {
    Quirk.ALTERNATING: history.alternating,
    Quirk.TOOLS_AS_TEXT: history.with_tools_as_text,
    Quirk.NO_SYSTEM_ROLE: history.without_system_role,
    Quirk.SHORT_IDS: history.with_short_ids,
    Quirk.NO_WORDS_BESIDE_CALLS: history.without_words_beside_calls,
    Quirk.SIGNATURES: history.with_signatures,
    Quirk.REASONING_CONTENT: history.with_reasoning_content,
}


def known_by_name(model: str) -> Quirks:
    return frozenset(quirk for quirk, pattern in _BY_NAME.items() if pattern.search(model))


def named_in(refusal: str) -> list[Quirk]:
    return [quirk for quirk, pattern in _BY_REFUSAL.items() if re.search(pattern, refusal, re.IGNORECASE)]


def suspected_from(refusal: str) -> list[Quirk]:
    """The likeliest first."""
    return [*named_in(refusal), *_HARMLESS]


def adapted(request: JsonObject, quirks: Quirks, schema: JsonObject | None) -> JsonObject:
    """The body to send. `schema` is given if the reply must be JSON."""
    messages = history.without_blanks(request["messages"])
    if schema is not None:
        messages = history.with_schema(messages, schema)
    for quirk, rewrite in _REWRITES.items():
        if quirk in quirks:
            messages = rewrite(messages)
    body = request | {"messages": messages}
    if Quirk.NO_JSON_SCHEMA in quirks and schema and text_at(body, "response_format", "type") == "json_schema":
        body["response_format"] = {"type": "json_object"}
    if Quirk.NO_JSON_MODE in quirks and schema and text_at(body, "response_format", "type") == "json_object":
        del body["response_format"]
    if Quirk.RESPONSES_API in quirks:
        return responses_api.request(body, with_reasoning=Quirk.NO_REASONING not in quirks)
    return body
