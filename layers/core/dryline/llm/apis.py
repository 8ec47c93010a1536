"""OpenAI's two APIs. Requests are built as Chat Completions, and translated for the Responses API."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from dryline.formats.messages import content_of
from dryline.model.base import JsonObject
from dryline.model.values import object_at, text_at

CHAT_ONLY_OPTIONS = frozenset({"seed", "stop", "n", "frequency_penalty", "presence_penalty", "logit_bias", "logprobs"})
OUTPUT_ITEMS = "output_items"
"""The key under which a message keeps the items that it came as, to be sent back in its place."""


@dataclass(frozen=True)
class Completion:
    message: JsonObject | None
    """As Chat Completions writes it. None if the answer held none."""
    cut_off: bool
    input_tokens: int
    output_tokens: int


def token_count(usage: JsonObject, key: str) -> int:
    count = usage.get(key)
    return int(count) if isinstance(count, int | float) and 0 < count < 1e12 else 0


def first_choice(answer: Any) -> JsonObject:
    choices = object_at(answer).get("choices")
    return object_at(choices[0]) if isinstance(choices, list) and choices else {}


def read_chat_completion(answer: Any) -> Completion:
    choice, usage = first_choice(answer), object_at(answer, "usage")
    finish = text_at(choice, "finish_reason") or ""
    sent = token_count(usage, "prompt_tokens")
    return Completion(
        # A reply that was filtered, or spent on thinking, may have a reason for ending and no message.
        message=object_at(choice, "message") or ({} if finish and "text" not in choice else None),
        cut_off=finish.startswith(("length", "model_length", "content_filter")) or "malformed" in finish.lower(),
        input_tokens=sent,
        # Gemini bills for thinking, and counts it only in the total.
        output_tokens=max(token_count(usage, "completion_tokens"), token_count(usage, "total_tokens") - sent),
    )


def responses_request(chat: JsonObject, *, with_reasoning: bool) -> JsonObject:
    """A chat request for the Responses API. Nothing is stored at the provider, so reasoning travels encrypted."""
    body = {"store": False, **({"include": ["reasoning.encrypted_content"]} if with_reasoning else {}), **chat}
    body["input"] = [item for message in body.pop("messages") for item in _items(message)]
    if "tools" in body:
        # This API would otherwise make each schema strict, and so every optional argument required.
        body["tools"] = [{"strict": False} | _flat(tool) if "function" in tool else tool for tool in body["tools"]]
    if isinstance(body.get("tool_choice"), dict):
        body["tool_choice"] = _flat(body["tool_choice"])
    for limit in ("max_tokens", "max_completion_tokens"):
        if limit in body:
            body["max_output_tokens"] = body.pop(limit)
    if effort := body.pop("reasoning_effort", None):
        body["reasoning"] = object_at(body, "reasoning") | {"effort": effort}
    if verbosity := body.pop("verbosity", None):
        body["text"] = object_at(body, "text") | {"verbosity": verbosity}
    if wanted := body.pop("response_format", None):
        body["text"] = object_at(body, "text") | {"format": _flat(object_at(wanted))}
    return body


def _flat(tagged: JsonObject) -> JsonObject:
    """`{type: T, T: {…}}` as `{type: T, …}`."""
    kind = text_at(tagged, "type") or ""
    return {key: value for key, value in tagged.items() if key != kind} | object_at(tagged, kind)


def _items(message: JsonObject) -> Iterator[JsonObject]:
    if OUTPUT_ITEMS in message:
        yield from message[OUTPUT_ITEMS]
    elif message["role"] == "tool":
        yield {"type": "function_call_output", "call_id": message["tool_call_id"], "output": content_of(message)}
    else:
        if text := content_of(message):
            yield {"role": message["role"], "content": text}
        for call in message.get("tool_calls", ()):
            name, arguments = call["function"]["name"], call["function"]["arguments"]
            yield {"type": "function_call", "call_id": call["id"], "name": name, "arguments": arguments}


def read_response(answer: Any) -> Completion:
    output, usage = object_at(answer).get("output"), object_at(answer, "usage")
    return Completion(
        message=_message([*map(object_at, output)]) if isinstance(output, list) else None,
        cut_off=text_at(answer, "status") == "incomplete",
        input_tokens=token_count(usage, "input_tokens"),
        output_tokens=token_count(usage, "output_tokens"),
    )


def _message(items: list[JsonObject]) -> JsonObject:
    said = [item for item in items if item.get("type") == "message" and isinstance(item.get("content"), list)]
    calls = [item for item in items if item.get("type") == "function_call"]
    # The API refuses reasoning that it would have to look up, and reasoning with nothing after it.
    kept = [item for item in items if item.get("type") != "reasoning" or _holds_its_reasoning(item)]
    while kept and kept[-1].get("type") == "reasoning":
        kept.pop()
    return {
        "content": "\n".join(filter(None, map(content_of, said))),
        "refusal": "".join(text_at(part, "refusal") or "" for item in said for part in item["content"]) or None,
        "tool_calls": [
            {"id": call.get("call_id"), "function": {"name": call.get("name"), "arguments": call.get("arguments")}}
            for call in calls
        ],
        OUTPUT_ITEMS: kept,
    }


def _holds_its_reasoning(item: JsonObject) -> bool:
    return bool(item.get("encrypted_content") or item.get("content"))
