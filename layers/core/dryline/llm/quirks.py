"""The ways in which endpoints depart from Chat Completions: how each is recognised, and what is sent instead."""

import re
from collections.abc import Sequence
from enum import Enum, auto
from itertools import count

from dryline.formats.function_calls import read_function_call
from dryline.formats.messages import content_of
from dryline.llm.apis import responses_request
from dryline.model.base import JsonObject
from dryline.model.values import object_at, text_at, to_json

type Messages = Sequence[JsonObject]
_SILENCE = "…"
_OPENING = "(The call is connected.)"
_NO_SIGNATURE = {"google": {"thought_signature": "skip_thought_signature_validator"}}  # Google's documented value.
_MISTRAL = r"(mis|mix|minis|magis|devs|codes|pix)tral"


def sendable_call(entry: JsonObject) -> JsonObject:
    """A tool call as it came, unless an endpoint could not parse its arguments, and so would refuse it."""
    call, arguments = read_function_call(entry), object_at(entry, "function").get("arguments")
    if call.unreadable or not isinstance(arguments, str) or not arguments.strip():
        arguments = to_json(call.args)
    function = object_at(entry, "function") | {"name": call.tool, "arguments": arguments}
    return entry | {"type": "function", "function": function}


def without_blanks(messages: Messages) -> Messages:
    """Drop the messages with nothing in them, which Anthropic, Gemini and Mistral refuse."""
    return [each | {"content": _SILENCE} if _is_blank(each) else each for each in messages]


def _is_blank(message: JsonObject) -> bool:
    return message["role"] != "tool" and "tool_calls" not in message and not content_of(message).strip()


def alternating(messages: Messages) -> Messages:
    """Rearrange so that, after the system prompt, the user and the assistant take turns, and the user is first."""
    turns: list[JsonObject] = []
    for message in messages:
        before = turns[-1]["role"] if turns else "system"
        if message["role"] == "system" and before != "system":
            message = message | {"role": "user"}
        role = message["role"]
        if turns and role == before != "tool":
            message = message | {"content": _joined(turns.pop(), message)}
        elif (before, role) == ("system", "assistant"):
            turns.append({"role": "user", "content": _OPENING})
        elif (before, role) == ("tool", "user"):
            turns.append({"role": "assistant", "content": _SILENCE})
        turns.append(message)
    return turns


def _joined(*messages: JsonObject) -> str:
    return "\n\n".join(filter(None, map(content_of, messages)))


def without_system_role(messages: Messages) -> Messages:
    return alternating([each | {"role": "user"} if each["role"] == "system" else each for each in messages])


def with_tools_as_text(messages: Messages) -> Messages:
    """Write tool calls and results as text, for a template that has no place for them."""

    def as_text(message: JsonObject) -> JsonObject:
        if message["role"] == "tool":
            return {"role": "user", "content": f"(Result of the tool call: {content_of(message)})"}
        if "tool_calls" in message:
            calls = {"content": to_json([call["function"] for call in message["tool_calls"]])}
            return {"role": "assistant", "content": _joined(message, calls)}
        return message

    return alternating([*map(as_text, messages)])


def with_short_ids(messages: Messages) -> Messages:
    """Give each tool call an id of its own, of nine letters and digits."""
    numbers = count(1)
    renamed: list[JsonObject] = []
    unanswered: list[tuple[str, str]] = []
    for message in messages:
        if calls := message.get("tool_calls"):
            unanswered = [(call["id"], f"call{next(numbers):05}") for call in calls]
            calls = [call | {"id": new} for call, (_, new) in zip(calls, unanswered, strict=True)]
            message = message | {"tool_calls": calls}
        elif message["role"] == "tool" and unanswered:
            index = next((n for n, (old, _) in enumerate(unanswered) if old == message["tool_call_id"]), 0)
            message = message | {"tool_call_id": unanswered.pop(index)[1]}
        renamed.append(message)
    return renamed


def without_words_beside_calls(messages: Messages) -> Messages:
    return [each | {"content": ""} if "tool_calls" in each else each for each in messages]


def with_signatures(messages: Messages) -> Messages:
    """Add the signature that Gemini wants on a message's first call, and has none of for a call it did not make."""

    def signed(message: JsonObject) -> JsonObject:
        calls = message.get("tool_calls")
        if not calls or text_at(calls[0], "extra_content", "google", "thought_signature"):
            return message
        return message | {"tool_calls": [calls[0] | {"extra_content": _NO_SIGNATURE}, *calls[1:]]}

    return [*map(signed, messages)]


def with_reasoning_content(messages: Messages) -> Messages:
    """Add the reasoning that DeepSeek wants on every message of the assistant's, even one that it did not write."""
    return [
        each | {"reasoning_content": " "} if each["role"] == "assistant" and not each.get("reasoning_content") else each
        for each in messages
    ]


def with_schema(messages: Messages, schema: JsonObject) -> Messages:
    """Put the schema in the system prompt too, since many endpoints accept one and never show it to the model."""
    told = {"role": "system", "content": f"Reply with one JSON object that fits this JSON Schema:\n{to_json(schema)}"}
    if messages and messages[0]["role"] == "system":
        return [told | {"content": _joined(messages[0], told)}, *messages[1:]]
    return [told, *messages]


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
_BY_NAME = {
    Quirk.ALTERNATING: re.compile(f"{_MISTRAL}|gemma", re.IGNORECASE),
    Quirk.SHORT_IDS: re.compile(_MISTRAL, re.IGNORECASE),
}
# These change nothing that a request means, so they are worth a try whatever the refusal says.
_HARMLESS = (Quirk.ALTERNATING, Quirk.NO_JSON_SCHEMA, Quirk.NO_JSON_MODE)
_REWRITES = {
    Quirk.ALTERNATING: alternating,
    Quirk.TOOLS_AS_TEXT: with_tools_as_text,
    Quirk.NO_SYSTEM_ROLE: without_system_role,
    Quirk.SHORT_IDS: with_short_ids,
    Quirk.NO_WORDS_BESIDE_CALLS: without_words_beside_calls,
    Quirk.SIGNATURES: with_signatures,
    Quirk.REASONING_CONTENT: with_reasoning_content,
}


def known_by_name(model: str) -> Quirks:
    return frozenset(quirk for quirk, pattern in _BY_NAME.items() if pattern.search(model))


def named_in(refusal: str) -> list[Quirk]:
    return [quirk for quirk, pattern in _BY_REFUSAL.items() if re.search(pattern, refusal, re.IGNORECASE)]


def suspected_from(refusal: str) -> list[Quirk]:
    """The quirks that a refusal points to, the likeliest first."""
    return [*named_in(refusal), *_HARMLESS]


def adapted(request: JsonObject, quirks: Quirks, schema: JsonObject | None) -> JsonObject:
    """The body to send. `schema` is given if the reply must be JSON."""
    messages = without_blanks(request["messages"])
    if schema is not None:
        messages = with_schema(messages, schema)
    for quirk, rewrite in _REWRITES.items():
        if quirk in quirks:
            messages = rewrite(messages)
    body = request | {"messages": messages}
    if Quirk.NO_JSON_SCHEMA in quirks and schema and text_at(body, "response_format", "type") == "json_schema":
        body["response_format"] = {"type": "json_object"}
    if Quirk.NO_JSON_MODE in quirks and schema and text_at(body, "response_format", "type") == "json_object":
        del body["response_format"]
    if Quirk.RESPONSES_API in quirks:
        return responses_request(body, with_reasoning=Quirk.NO_REASONING not in quirks)
    return body
