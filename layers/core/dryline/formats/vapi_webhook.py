"""Vapi's server messages: the envelope that brings tool calls, and the reply that it expects."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from dryline.errors import BadInput, TooLarge
from dryline.formats.function_calls import read_function_call
from dryline.model import limits
from dryline.model.base import JsonObject
from dryline.model.trial import Answer, CallSigns, ToolCall
from dryline.model.values import as_text, json_or_text, object_at, parse_json, text_at

DESTINATION_REQUEST = "transfer-destination-request"
REPORT = "end-of-call-report"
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
        if not isinstance(said, list):
            return None
        return sum(isinstance(each, dict) and each.get("role") == "user" for each in said)

    def calls(self) -> list[ToolCall]:
        entries = next((self.message[key] for key in _CALL_LISTS if self.message.get(key)), None)
        if not isinstance(entries, list):
            raise BadInput("message.toolCallList must be a list of at least one call")
        if len(entries) > limits.CALLS_PER_REQUEST:
            raise TooLarge(f"one request holds at most {limits.CALLS_PER_REQUEST} tool calls")
        turn = self.turn
        return [read_function_call(entry, turn) for entry in entries]

    def signs(self) -> CallSigns:
        line = object_at(self.message, "call", "phoneNumber") | object_at(self.message, "phoneNumber")
        customers = [object_at(self.message, "customer"), object_at(self.message, "call", "customer")]
        callers = [found for key in ("number", "sipUri") for each in customers if (found := text_at(each, key))]
        return CallSigns(
            is_call=bool(object_at(self.message, "call")),
            call_id=text_at(self.message, "call", "id"),
            caller=callers[0] if callers else None,
            also_from=tuple(callers[1:]),
            called=text_at(line, "number") or text_at(line, "sipUri"),
            called_id=text_at(line, "id") or text_at(self.message, "call", "phoneNumberId"),
        )


def reply(calls: Sequence[ToolCall], answers: Sequence[Answer]) -> JsonObject:
    """The reply to `tool-calls`, in the order of the calls, which is all that tells apart those with no id."""
    return {"results": [entry_of(call, answer) for call, answer in zip(calls, answers, strict=True)]}


def entry_of(call: ToolCall, answer: Answer) -> JsonObject:
    one_line = " ".join(answer.result.splitlines())  # As Vapi wants it.
    return {"toolCallId": call.id or "", "name": call.tool, "error" if answer.is_error else "result": one_line}


def envelope_for(call: ToolCall, original: JsonObject, caller: str | None, as_of: datetime | None) -> JsonObject:
    """A `tool-calls` message for this call alone, so that the rest of its batch is not run as well."""
    entry = {"id": call.id, "type": "function", "function": {"name": call.tool, "arguments": call.args}}
    listed = found if isinstance(found := original.get("toolWithToolCallList"), list) else []
    described = (each for each in listed if read_function_call(each).tool == call.tool)
    tool = object_at(next(described, None)) or {"type": "function", "function": {"name": call.tool}}
    lists = {"toolCallList": [entry], "toolCalls": [entry], "toolWithToolCallList": [tool | {"toolCall": entry}]}
    return in_context(without_calls(original) | {"type": "tool-calls"} | lists, caller, as_of)


def without_calls(message: JsonObject) -> JsonObject:
    return {key: value for key, value in message.items() if key not in (*_CALL_LISTS, "functionCall")}


def in_context(message: JsonObject, caller: str | None, as_of: datetime | None) -> JsonObject:
    """The whole envelope, with the case's caller and clock in place of the real ones."""
    message = dict(message)
    if caller:
        message["customer"] = object_at(message, "customer") | {"number": caller}
        message["call"] = object_at(message, "call") | {"customer": message["customer"]}
    if as_of:
        message["timestamp"] = int(as_of.timestamp() * 1000)
        began = as_of.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
        call = object_at(message, "call")
        message["call"] = call | {key: began for key in ("createdAt", "startedAt") if key in call}
    return {"message": message}


def entry_for(call: ToolCall, body: str) -> JsonObject | None:
    """The call's entry among the `results` of a dispatcher's reply."""
    results = object_at(json_or_text(body)).get("results")
    listed = results if isinstance(results, list) else ()
    return next((each for each in listed if text_at(each, "toolCallId") == call.id), None)


def result_for(call: ToolCall, body: str) -> tuple[str, bool] | None:
    """The call's result in a dispatcher's reply, and whether it is an error."""
    if (entry := entry_for(call, body)) is None:
        return None
    if entry.get("error"):
        return as_text(entry["error"]), True
    return "" if entry.get("result") is None else as_text(entry["result"]), False


def destination_in(result: str) -> str | None:
    value = json_or_text(result)
    paths = [("destination", "number"), ("destination", "sipUri"), ("destination", "assistantName"), ("destination",)]
    return next((found for path in paths if (found := text_at(value, *path))), None)


def destination_request(call: ToolCall, original: JsonObject) -> JsonObject:
    return without_calls(original) | {
        "type": DESTINATION_REQUEST,
        "functionCall": {"name": call.tool, "parameters": call.args},
    }
