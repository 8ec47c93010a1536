"""Data as people type it in a form: `name: value` on each line, and names between commas."""

import re
from itertools import starmap
from typing import Any

from dryline.errors import BadInput
from dryline.model.base import JsonObject, Location, is_name
from dryline.model.values import brief, json_or_text, object_at, parse_json, to_json

_NAMES_A_CODE = re.compile(
    r"(?i:zip|postal|postcode|phone|(?:^|[_ -])(?:id|code|number|pin)$)|[a-z](?:Id|ID|Code|Number)$"
)


def _is_a_code(name: str, value: Any) -> bool:
    """Whether digits under this name are text, as a ZIP code is."""
    return type(value) is int and _NAMES_A_CODE.search(name) is not None


def show_fields(value: Any) -> str:
    if not isinstance(value, dict) or not all(map(is_name, value)) or any(starmap(_is_a_code, value.items())):
        return to_json(value)
    return "\n".join(f"{name}: {each if _is_plain(each) else to_json(each)}" for name, each in value.items())


def _is_plain(value: Any) -> bool:
    if not isinstance(value, str) or value[:1] in '{["':
        return False
    return value.isprintable() and value == value.strip() == json_or_text(value)


def split_names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def filled(**values: Any) -> JsonObject:
    return {key: value for key, value in values.items() if value not in ("", None, [], {})}


class FieldReader:
    """Reads a draft's fields, and gathers every mistake, so that all are shown at once."""

    def __init__(self, tools: dict[str, JsonObject]) -> None:
        self._tools = tools
        self.mistakes: list[tuple[Location, str]] = []

    def required(self, text: str, where: Location, advice: str) -> str:
        if not text.strip():
            self.mistakes.append((where, advice))
        return text

    def tool(self, row: JsonObject, where: Location) -> str:
        return self.required(row["tool"], (*where, "tool"), "choose a tool")

    def fields(self, text: str, where: Location, tool: str = "") -> Any:
        """Read `name: value` lines. Digits are a number, unless they are quoted, a code, or text to `tool`."""
        text = text.strip()
        try:
            if text.startswith(("{", "[")) or (text and json_or_text(text) != text):
                return parse_json(text, "this")
            declared = object_at(self._tools, tool, "parameters", "properties")
            pairs = [_field(line, declared) for line in text.split("\n") if line.strip()]
            return self.named(pairs, where)
        except BadInput as error:
            self.mistakes.append((where, str(error)))
            return {}

    def named(self, pairs: list[tuple[str, Any]], where: Location) -> JsonObject:
        found: JsonObject = {}
        for name, value in pairs:
            if name in found:
                self.mistakes.append((where, f"“{name}” is given twice"))
            found[name] = value
        return found


def _field(line: str, declared: JsonObject) -> tuple[str, Any]:
    name, colon, value = (part.strip() for part in line.partition(":"))
    if not name or not colon:
        raise BadInput(f"write each line as a name, a colon and a value, such as “zip: 85003”, not “{brief(line, 40)}”")
    if value.startswith(("{", "[", '"')):
        return name, parse_json(value, f"the value of {name}")
    kind, read = object_at(declared, name).get("type"), json_or_text(value)
    return name, value if kind == "string" or (kind is None and _is_a_code(name, read)) else read
