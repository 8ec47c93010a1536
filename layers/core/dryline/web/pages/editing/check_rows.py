"""A check as a row of a form."""

from typing import Any, NamedTuple

from dryline.model.base import JsonObject, Location
from dryline.model.checks import Check
from dryline.web.pages.editing.draft import Draft, blank
from dryline.web.pages.editing.notation import Reader, filled, show_fields

CHECK: Draft = {
    **dict.fromkeys(("kind", "tool", "words", "pattern", "to", "ended_by", "args", "post_call"), ""),
    **dict.fromkeys(("times", "expect", "within_seconds"), ""),
    "steps": [{"tool": "", "args": ""}],
}


class Kind(NamedTuple):
    label: str
    uses: str
    """The fields that the row shows."""


KINDS = {
    "succeeded": Kind("Uses a tool successfully", "tool args times"),
    "attempted": Kind("Tries a tool", "tool args times"),
    "executed": Kind("Really runs a tool, with no mock", "tool args times"),
    "replayed": Kind("Gets a tool’s recorded answer", "tool args times"),
    "never": Kind("Never tries a tool", "tool args"),
    "order": Kind("Uses tools in this order", "steps"),
    "writes": Kind("Makes these changes and no others", "steps step-args"),
    "says": Kind("Says", "words"),
    "never_says": Kind("Never says", "words"),
    "transferred": Kind("Transfers the call", "to"),
    "not transferred": Kind("Does not transfer the call", ""),
    "handed_off": Kind("Hands over to another agent", "to"),
    "not handed_off": Kind("Does not hand over to another agent", ""),
    "ended_by": Kind("Has the call end a certain way", "ended_by"),
    "state": Kind("Leaves the right data behind", "tool args expect"),
    "post_call": Kind("Files the right after-call fields", "post_call"),
}


def show_check(check: JsonObject) -> Draft:
    kind = Check.model_validate(check).kind
    value = check[kind]
    row: Draft = blank(CHECK) | {name: str(check.get(name, "")) for name in ("times", "expect", "within_seconds")}
    row |= {"kind": f"not {kind}" if value is False else kind, "args": show_fields(check.get("args", {}))}
    match kind:
        case "order":
            row["steps"] = [{"tool": tool, "args": ""} for tool in value]
        case "writes":
            row["steps"] = [{"tool": each["tool"], "args": show_fields(each.get("args", {}))} for each in value]
        case "says" | "never_says":
            row |= {"words": value["regex"], "pattern": "on"} if isinstance(value, dict) else {"words": value}
        case "transferred" | "handed_off":
            row["to"] = value if isinstance(value, str) else ""
        case "ended_by":
            row[kind] = value
        case "post_call":
            row[kind] = show_fields(value)
        case _:
            row["tool"] = value
    return row


def read_check(row: Draft, reader: Reader, where: Location) -> JsonObject:
    if row["kind"] not in KINDS:
        reader.mistakes.append(((*where, "kind"), "choose what to check"))
        return {}
    uses = KINDS[row["kind"]].uses.split()
    modifiers = filled(
        args=reader.fields(row["args"], (*where, "args"), row["tool"]) if "args" in uses else None,
        times=row["times"].strip() if "times" in uses else None,
    )
    if "expect" in uses:
        expect = reader.required(row["expect"], (*where, "expect"), "say what must be true of the answer")
        modifiers |= filled(expect=expect, within_seconds=row["within_seconds"].strip())
    return {row["kind"].removeprefix("not "): _subject(row, reader, where)} | modifiers


def _subject(row: Draft, reader: Reader, where: Location) -> Any:
    match row["kind"]:
        case "order":
            if len(row["steps"]) < 2:
                reader.mistakes.append(((*where, "steps"), "add at least two tools"))
            return [_tool(step, reader, (*where, "steps", index)) for index, step in enumerate(row["steps"])]
        case "writes":
            return [_write(step, reader, (*where, "steps", index)) for index, step in enumerate(row["steps"])]
        case "says" | "never_says":
            words = reader.required(row["words"], (*where, "words"), "give the words to listen for")
            return {"regex": words} if row["pattern"] else words
        case "transferred" | "handed_off":
            return row["to"].strip() or True
        case "not transferred" | "not handed_off":
            return False
        case "ended_by":
            return reader.required(row["ended_by"], (*where, "ended_by"), "choose how the call ends")
        case "post_call":
            place = (*where, "post_call")
            return reader.fields(reader.required(row["post_call"], place, "give at least one field"), place)
        case _:
            return _tool(row, reader, where)


def _tool(row: Draft, reader: Reader, where: Location) -> str:
    return reader.required(row["tool"], (*where, "tool"), "choose a tool")


def _write(step: Draft, reader: Reader, where: Location) -> JsonObject:
    return filled(tool=_tool(step, reader, where), args=reader.fields(step["args"], (*where, "args"), step["tool"]))
