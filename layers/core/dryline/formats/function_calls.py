"""Reading a model's tool call, in OpenAI's shape or a vendor's variant of it."""

from math import inf
from typing import Any

from dryline.errors import BadInput
from dryline.model.base import is_name
from dryline.model.trial import ToolCall
from dryline.model.values import brief, leaves, object_at, parse_json, text_at


def read_call(name: Any, arguments: Any, call_id: str | None = None, turn: int | None = None) -> ToolCall:
    """Read a tool call. One that cannot be read is still a call: the agent is told why, and the ledger shows it."""
    if not isinstance(name, str) or not is_name(name):
        return ToolCall(tool="unnamed", id=call_id, turn=turn, unreadable=f"{brief(name, 60)!r} is not a tool's name.")
    try:
        if isinstance(arguments, str):
            arguments = parse_json(arguments, f"The argument text for {name}") if arguments.strip() else None
        if not isinstance(arguments, dict | None):
            raise BadInput(f"The arguments for {name} must be a JSON object, not {brief(arguments, 60)}")
        if any(leaf in (inf, -inf) for _, leaf in leaves(arguments)):
            raise BadInput(f"The arguments for {name} hold a number that is too large")
    except BadInput as error:
        return ToolCall(tool=name, id=call_id, turn=turn, unreadable=f"{error}.")
    return ToolCall(tool=name, args=arguments or {}, id=call_id, turn=turn)


def read_function_call(entry: Any, turn: int | None = None) -> ToolCall:
    """Read OpenAI's `{id, function: {name, arguments}}`, or any variant of it that Vapi sends."""
    inner = object_at(entry, "toolCall")
    places = [object_at(inner, "function"), inner, object_at(entry, "function"), object_at(entry)]
    name = next((place["name"] for place in places if place.get("name")), None)
    # Beside a `toolCall`, the outer `parameters` is the tool's schema.
    holders = places[:2] if inner else places[2:]
    arguments = next((place[key] for place in holders for key in ("arguments", "parameters") if key in place), None)
    return read_call(name, arguments, text_at(inner, "id") or text_at(entry, "id"), turn)
