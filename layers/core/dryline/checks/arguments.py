"""Patterns over arguments that no call could match, going by the tool's schema."""

from collections.abc import Iterator

from dryline.errors import suggestion
from dryline.model.base import JsonObject
from dryline.model.tools import Tool
from dryline.model.values import as_text, brief

_JSON_TYPES: dict[str, tuple[type, ...]] = {
    "string": (str,),
    "integer": (int, float),
    "number": (int, float),
    "boolean": (bool,),
}


def impossible_arguments(name: str, tool: Tool, pattern: JsonObject, *, any_type: bool = False) -> Iterator[str]:
    """With `any_type`, the pattern is one that takes 1 and "1" for the same."""
    schema = tool.parameters or {}
    properties = schema.get("properties") or {}
    for argument, value in pattern.items():
        if argument in tool.static or not properties:
            continue
        if argument not in properties:
            if not schema.get("additionalProperties"):
                yield f"{name} has no argument '{argument}'. {suggestion(argument, properties)}"
            continue
        declared = properties[argument] if isinstance(properties[argument], dict) else {}
        kind = str(declared.get("type"))
        if (
            not any_type
            and isinstance(value, str | int | float)
            and not isinstance(value, _JSON_TYPES.get(kind, object))
        ):
            advice = "put it in quotes" if kind == "string" else "take off any quotes"
            yield f"{name} takes '{argument}' as {kind}, so {brief(value)} cannot match: {advice}"
        choices = declared.get("enum")
        if isinstance(choices, list) and isinstance(value, str) and value not in map(as_text, choices):
            yield f"{name} does not take {value!r} as '{argument}'. {suggestion(value, map(str, choices))}"
