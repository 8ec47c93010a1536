"""A draft is a form's text, nested as the form is. Its shape is a draft in which each list holds one blank row."""

from typing import Any

from dryline.model.base import JsonObject, Location

type Draft = JsonObject


def posted_draft(shape: Any, fields: dict[str, str], name: str = "") -> Any:
    """Fields are named by their path, as in `checks.0.tool`. Each row also posts its own, as in `checks.0`."""
    if isinstance(shape, dict):
        return {key: posted_draft(each, fields, f"{name}.{key}" if name else key) for key, each in shape.items()}
    if isinstance(shape, list):
        rows: list[Any] = []
        while f"{name}.{len(rows)}" in fields:
            rows.append(posted_draft(shape[0], fields, f"{name}.{len(rows)}"))
        return rows
    return fields.get(name, "")


def blank(shape: Any) -> Any:
    return posted_draft(shape, {})


def as_sent_back(draft: Any) -> Any:
    """What a browser makes of a draft that nobody edits."""
    if isinstance(draft, dict):
        return {key: as_sent_back(each) for key, each in draft.items()}
    if isinstance(draft, list):
        return [*map(as_sent_back, draft)]
    return draft.replace("\r\n", "\n").replace("\r", "\n").replace("\0", "\N{REPLACEMENT CHARACTER}")


def without_blank_rows(draft: Any) -> Any:
    if isinstance(draft, dict):
        return {key: without_blank_rows(each) for key, each in draft.items()}
    return [without_blank_rows(row) for row in draft if not _is_blank(row)] if isinstance(draft, list) else draft


def _is_blank(draft: Any) -> bool:
    if isinstance(draft, str):
        return not draft.strip()
    return all(map(_is_blank, draft.values() if isinstance(draft, dict) else draft))


def rearrange(draft: Draft, shape: Draft, command: str) -> str:
    """Obey a button, such as `add checks`, `remove checks.2` or `raise mocks.1`. Returns where the keyboard goes."""
    verb, _, name = command.partition(" ")
    list_name, _, position = (name, "", "") if verb == "add" else name.rpartition(".")
    rows: Any = draft
    row_shape: Any = shape
    try:
        for step in list_name.split("."):
            rows, row_shape = (rows[int(step)], row_shape[0]) if step.isdigit() else (rows[step], row_shape[step])
        if verb == "add":
            rows.append(blank(row_shape[0]))
            return f"{name}.{len(rows) - 1}"
        row = rows.pop(int(position))
    except (LookupError, TypeError, ValueError, AttributeError):  # No button of ours.
        return ""
    if verb == "remove":
        return list_name
    rows.insert(max(int(position) - 1, 0), row)
    return f"{list_name}.{max(int(position) - 1, 0)}"


def field_at(draft: Draft, where: Location) -> str:
    """The name of the field, row or group that is nearest to a place in the document."""
    steps: list[str] = []
    part: Any = draft
    for step in where:
        if isinstance(part, str) or step not in (range(len(part)) if isinstance(part, list) else part):
            break
        part = part[step]
        steps.append(str(step))
    return ".".join(steps)
