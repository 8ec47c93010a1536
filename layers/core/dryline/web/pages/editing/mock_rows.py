"""A mock as a row of a form."""

from dryline.model.base import JsonObject, Location
from dryline.web.pages.editing.draft import Draft
from dryline.web.pages.editing.notation import Reader, filled, show_fields

MOCK: Draft = dict.fromkeys(("tool", "kind", "answer", "when", "times", "after", "delay_ms"), "")


def show_mock(mock: JsonObject) -> Draft:
    result = mock.get("result")
    if "error" in mock:
        kind, answer = "error", mock["error"]
    else:
        kind, answer = ("text", result) if isinstance(result, str) else ("", show_fields(result) or "{}")
    plain = {name: str(mock.get(name, "")) for name in ("tool", "times", "after", "delay_ms")}
    return plain | {"kind": kind, "answer": answer, "when": show_fields(mock.get("when", {}))}


def read_mock(row: Draft, reader: Reader, where: Location) -> JsonObject:
    tool = reader.required(row["tool"], (*where, "tool"), "choose a tool")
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
