"""Checks, mocks and recordings as rows of a form."""

from dryline.checks.base import Check, check_from
from dryline.checks.tool_calls import ExpectedCall
from dryline.model.base import JsonObject, Location
from dryline.model.check_spec import kind_of, writable_checks
from dryline.model.form_fields import FieldReader, filled, show_fields
from dryline.plugins import CHECKS
from dryline.web.pages.editor import Draft, blank

CHECK: Draft = {
    **dict.fromkeys(("kind", "tool", "words", "pattern", "to", "ended_by", "args", "post_call"), ""),
    **dict.fromkeys(("times", "expect", "within_seconds", "value", "options"), ""),
    "steps": [{"tool": "", "args": ""}],
}
MOCK: Draft = dict.fromkeys(("tool", "kind", "answer", "when", "times", "after", "delay_ms"), "")
RECORDING: Draft = dict.fromkeys(("tool", "kind", "answer", "args"), "")


def check_choices() -> dict[str, tuple[str, str]]:
    """What the editor offers, each with its label and the controls that it shows."""
    choices = {}
    for name, kind in sorted(writable_checks().items(), key=lambda each: not issubclass(each[1], ExpectedCall)):
        choices[name] = kind.label or name, kind.controls
        if kind.label_if_false:
            choices[f"not {name}"] = kind.label_if_false, ""
    return choices


def show_check(check: JsonObject) -> Draft:
    return {**blank(CHECK), "kind": kind_of(check), **check_from(check).to_row()}


def read_check(row: Draft, reader: FieldReader, where: Location) -> JsonObject:
    if row["kind"] not in check_choices():
        reader.mistakes.append(((*where, "kind"), "choose what to check"))
        return {}
    kind: type[Check] = CHECKS.find(row["kind"].removeprefix("not "))
    return kind.from_row(row, reader, where)


def show_mock(mock: JsonObject) -> Draft:
    result = mock.get("result")
    if "error" in mock:
        kind, answer = "error", mock["error"]
    else:
        kind, answer = ("text", result) if isinstance(result, str) else ("", show_fields(result) or "{}")
    plain = {name: str(mock.get(name, "")) for name in ("tool", "times", "after", "delay_ms")}
    return plain | {"kind": kind, "answer": answer, "when": show_fields(mock.get("when", {}))}


def read_mock(row: Draft, reader: FieldReader, where: Location) -> JsonObject:
    tool = reader.tool(row, where)
    answer = row["answer"]
    if row["kind"] != "text":
        reader.required(answer, (*where, "answer"), "say what the tool answers")
    given = {
        "error" if row["kind"] == "error" else "result": answer
        if row["kind"]
        else reader.fields(answer, (*where, "answer"))
    }
    return given | filled(
        tool=tool,
        when=reader.fields(row["when"], (*where, "when"), tool),
        **{name: row[name].strip() for name in ("times", "after", "delay_ms")},
    )


def show_recording(recording: JsonObject) -> Draft:
    row = show_mock(recording)
    return {name: row[name] for name in ("tool", "kind", "answer")} | {"args": show_fields(recording.get("args", {}))}


def read_recording(row: Draft, reader: FieldReader, where: Location) -> JsonObject:
    return read_mock(blank(MOCK) | row, reader, where) | filled(
        args=reader.fields(row["args"], (*where, "args"), row["tool"])
    )
