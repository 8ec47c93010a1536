"""The Model Context Protocol's messages about tools, in both its generations: with a handshake, and stateless."""

import re
from base64 import b64encode
from collections.abc import Iterator
from typing import Any

from dryline.model.base import JsonObject
from dryline.model.trial import Answer
from dryline.model.values import as_text, json_or_text, object_at, text_at, to_json

STATELESS = "2026-07-28"
WITH_HANDSHAKE = ("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")
DRYLINE = {"name": "dryline", "version": "1"}
VERSION_KEY = "io.modelcontextprotocol/protocolVersion"
STATELESS_META = {
    VERSION_KEY: STATELESS,
    "io.modelcontextprotocol/clientCapabilities": {},
    "io.modelcontextprotocol/clientInfo": DRYLINE,
}


def reply_in(text: str) -> JsonObject:
    """The result or error in a response's body, which is JSON or a stream of events. Empty if it has neither."""
    blocks = (each for each in text.replace("\r\n", "\n").split("\n\n") if "jsonrpc" in each)
    events = ("\n".join(re.findall(r"(?m)^data: ?(.*)", each)) for each in blocks)
    messages = (object_at(json_or_text(each)) for each in (text, *events))
    return next((each for each in messages if "jsonrpc" in each and ("error" in each or _has_result(each))), {})


def _has_result(message: JsonObject) -> bool:
    """A damaged one would otherwise be taken for a success that says nothing."""
    return isinstance(result := message.get("result"), dict) and isinstance(result.get("content"), list | None)


def answer_of(reply: JsonObject) -> Answer:
    """The reply to `tools/call` as one text: its only text, or else its structured content."""
    result = object_at(reply, "result")
    if "error" in reply or result.get("resultType", "complete") != "complete":
        return Answer.error(text_at(reply, "error", "message") or "The tool asked for more input, and got none.")
    blocks = result["content"] if isinstance(result.get("content"), list) else []
    texts = [text_at(each, "text") or to_json(each) for each in blocks]
    text, data = "\n".join(texts), result.get("structuredContent")
    if result.get("isError"):
        return Answer.error(text or "The tool failed.")
    data = data["result"] if isinstance(data, dict) and data.keys() == {"result"} else data  # The SDK's wrapper.
    is_a_list = isinstance(data, list)  # The SDK gives each item a text of its own.
    answer = Answer(result=text if data is None or (len(texts) == 1 and not is_a_list) else as_text(data), ok=True)
    is_implied = data is None or result_of(answer)["structuredContent"] == result["structuredContent"]
    return answer if is_implied else answer.replace(structured=to_json(result["structuredContent"]))


def result_of(answer: Answer) -> JsonObject:
    """An answer as the result of `tools/call`."""
    result: JsonObject = {"content": [{"type": "text", "text": answer.result}], "isError": answer.is_error}
    data = json_or_text(answer.structured or answer.result)
    return result if answer.is_error else result | {"structuredContent": object_at(data) or {"result": data}}


def tool_fields(listed: JsonObject) -> JsonObject:
    """A tool of `tools/list` as fields of `Tool`. It is a write, whatever it says of itself."""
    return {"description": text_at(listed, "description") or "", "parameters": object_at(listed, "inputSchema") or None}


def says_it_only_reads(listed: JsonObject) -> bool:
    return object_at(listed, "annotations").get("readOnlyHint") is True


def header_value(value: Any) -> str:
    text = as_text(value)
    is_plain = text.isascii() and text.isprintable() and text == text.strip() and not text.startswith("=?")
    return text if is_plain else f"=?base64?{b64encode(text.encode()).decode()}?="


def argument_headers(schema: Any, value: Any) -> Iterator[tuple[str, str]]:
    """The arguments that a tool's schema wants repeated in headers."""
    if (name := text_at(schema, "x-mcp-header")) and isinstance(value, str | int) and re.fullmatch(r"[\w.-]+", name):
        yield f"mcp-param-{name.lower()}", header_value(value)
    for key, each in object_at(schema, "properties").items():
        yield from argument_headers(each, object_at(value).get(key))
