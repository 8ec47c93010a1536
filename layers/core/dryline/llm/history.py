"""Rewriting a conversation's messages for endpoints that will not take them as they are."""

from collections.abc import Sequence
from itertools import count

from dryline.formats.messages import content_of
from dryline.formats.tool_calls import object_at, read_function_call, text_at
from dryline.model.base import JsonObject
from dryline.model.values import to_json

type Messages = Sequence[JsonObject]

_SILENCE = "…"
_OPENING = "(The call is connected.)"
_NO_SIGNATURE = {"google": {"thought_signature": "skip_thought_signature_validator"}}  # Google's documented value.


def sendable_call(entry: JsonObject) -> JsonObject:
    """A tool call as it came, unless an endpoint could not parse its arguments, and so would refuse it."""
    call, arguments = read_function_call(entry), object_at(entry, "function").get("arguments")
    if call.unreadable or not isinstance(arguments, str) or not arguments.strip():
        arguments = to_json(call.args)
    function = object_at(entry, "function") | {"name": call.tool, "arguments": arguments}
    return entry | {"type": "function", "function": function}


def without_blanks(messages: Messages) -> Messages:
    """Anthropic, Gemini and Mistral refuse a message with nothing in it."""
    return [each | {"content": _SILENCE} if _is_blank(each) else each for each in messages]


def _is_blank(message: JsonObject) -> bool:
    return message["role"] != "tool" and "tool_calls" not in message and not content_of(message).strip()


def alternating(messages: Messages) -> Messages:
    """After the system prompt, the user and the assistant take turns, and the user is first."""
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
    """For a template that has no place for a tool's call or result."""

    def as_text(message: JsonObject) -> JsonObject:
        if message["role"] == "tool":
            return {"role": "user", "content": f"(Result of the tool call: {content_of(message)})"}
        if "tool_calls" in message:
            calls = {"content": to_json([call["function"] for call in message["tool_calls"]])}
            return {"role": "assistant", "content": _joined(message, calls)}
        return message

    return alternating([*map(as_text, messages)])


def with_short_ids(messages: Messages) -> Messages:
    """Each tool call gets an id of its own, of nine letters and digits."""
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
    """Gemini wants its signature on the first call of a message, and has none for a call that it did not make."""

    def signed(message: JsonObject) -> JsonObject:
        calls = message.get("tool_calls")
        if not calls or text_at(calls[0], "extra_content", "google", "thought_signature"):
            return message
        return message | {"tool_calls": [calls[0] | {"extra_content": _NO_SIGNATURE}, *calls[1:]]}

    return [*map(signed, messages)]


def with_reasoning_content(messages: Messages) -> Messages:
    """DeepSeek wants some on every message of the assistant's, even one that it did not write."""
    return [
        each | {"reasoning_content": " "} if each["role"] == "assistant" and not each.get("reasoning_content") else each
        for each in messages
    ]


def with_schema(messages: Messages, schema: JsonObject) -> Messages:
    """Many endpoints accept a schema and never show it to the model, so the system prompt gives it too."""
    told = {"role": "system", "content": f"Reply with one JSON object that fits this JSON Schema:\n{to_json(schema)}"}
    if messages and messages[0]["role"] == "system":
        return [told | {"content": _joined(messages[0], told)}, *messages[1:]]
    return [told, *messages]
