"""Vapi's server messages: the envelope that brings tool calls, and the reply that it expects."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from dryline.formats.tool_calls import object_at, read_function_call, text_at
from dryline.model import limits
from dryline.model.base import JsonObject
from dryline.model.errors import BadInput, TooLarge
from dryline.model.ledger import Answer, ToolCall
from dryline.model.trial import CallSigns
from dryline.model.values import as_text, json_or_text, parse_json, to_json

_CALL_LISTS = ("toolCallList", "toolCalls", "toolWithToolCallList")


@dataclass(frozen=True)
class Envelope:
    message: JsonObject

    @classmethod
    def parse(cls, body: bytes) -> "Envelope":
        message = object_at(parse_json(body, "the request"), "message")
        if not isinstance(message.get("type"), str):
            raise BadInput('expected Vapi\'s envelope: {"message": {"type": "tool-calls", "toolCallList": [...]}}')
        return cls(message)

    @property
    def type(self) -> str:
        return str(self.message["type"])

    @property
    def turn(self) -> int | None:
        said = object_at(self.message, "artifact").get("messages")
        return sum(text_at(each, "role") == "user" for each in said) if isinstance(said, list) else None

    def calls(self) -> list[ToolCall]:
        entries = next((self.message[key] for key in _CALL_LISTS if self.message.get(key)), None)
        if not isinstance(entries, list):
            raise BadInput("message.toolCallList must be a list of at least one call")
        if len(entries) > limits.CALLS_PER_REQUEST:
            raise TooLarge(f"one request holds at most {limits.CALLS_PER_REQUEST} tool calls")
        turn = self.turn
        return [read_function_call(entry, turn) for entry in entries]

    def signs(self) -> CallSigns:
        def either(*path: str) -> str | None:
            return text_at(self.message, *path) or text_at(self.message, "call", *path)

        return CallSigns(
            is_call=bool(object_at(self.message, "call")),
            call_id=text_at(self.message, "call", "id"),
            caller=either("customer", "number"),
            called=either("phoneNumber", "number"),
            called_id=text_at(self.message, "phoneNumber", "id") or text_at(self.message, "call", "phoneNumberId"),
        )


def reply(calls: Sequence[ToolCall], answers: Sequence[Answer]) -> JsonObject:
    return {
        "results": [
            {
                "toolCallId": call.id or "",
                "name": call.tool,
                "error" if answer.is_error else "result": " ".join(answer.result.splitlines()),  # Vapi wants one line.
            }
            for call, answer in zip(calls, answers, strict=True)
        ]
    }


def envelope_for(call: ToolCall, original: JsonObject, caller: str | None, as_of: datetime | None) -> JsonObject:
    """A `tool-calls` message for this call alone, so that the rest of its batch is not run as well."""
    entry = {"id": call.id, "type": "function", "function": {"name": call.tool, "arguments": call.args}}
    listed = original.get("toolWithToolCallList")
    described = (
        [each for each in listed if read_function_call(each).tool == call.tool] if isinstance(listed, list) else []
    )
    tool = described[0] if described else {"type": "function", "function": {"name": call.tool}}
    lists = {"toolCallList": [entry], "toolCalls": [entry], "toolWithToolCallList": [tool | {"toolCall": entry}]}
    kept = {key: value for key, value in original.items() if key != "functionCall"}
    return in_context(kept | {"type": "tool-calls"} | lists, caller, as_of)


def in_context(message: JsonObject, caller: str | None, as_of: datetime | None) -> JsonObject:
    """The whole envelope, with the case's caller and clock in place of the real ones."""
    message = dict(message)
    if caller:
        message["customer"] = object_at(message, "customer") | {"number": caller}
        message["call"] = object_at(message, "call") | {"customer": message["customer"]}
    if as_of:
        message["timestamp"] = int(as_of.timestamp() * 1000)
    return {"message": message}


def result_for(call: ToolCall, body: str) -> tuple[str, bool] | None:
    """From a dispatcher's reply: the call's result, and whether it is an error."""
    results = object_at(json_or_text(body)).get("results")
    for each in results if isinstance(results, list) else ():
        if text_at(each, "toolCallId") == call.id:
            if each.get("error"):
                return as_text(each["error"]), True
            return "" if each.get("result") is None else as_text(each["result"]), False
    return None


def destination_in(result: str) -> str | None:
    value = json_or_text(result)
    paths = [("destination", "number"), ("destination", "sipUri"), ("destination", "assistantName"), ("destination",)]
    return next((found for path in paths if (found := text_at(value, *path))), None)


def destination_request(original: JsonObject, caller: str | None, as_of: datetime | None) -> str:
    kept = {key: value for key, value in original.items() if key not in (*_CALL_LISTS, "functionCall")}
    return to_json(in_context(kept | {"type": "transfer-destination-request"}, caller, as_of))
