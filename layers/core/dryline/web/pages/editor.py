"""The life of an editing form: shown, rearranged, refused with what was typed, merged with another's edit, or saved."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar

from dryline.errors import BadInput, Conflict, DrylineError
from dryline.model.base import JsonObject, Location
from dryline.model.form_fields import FieldReader
from dryline.model.validation import FieldErrors, raise_field_errors
from dryline.model.values import as_text, object_at, parse_json, to_json
from dryline.operations.teams import Tools, list_tools
from dryline.web.pages.request import PageRequest

type Draft = JsonObject
type Clash = tuple[Location, Any]
"""A place that both changed, and what the other person made of it."""
_SAVES_TRIED = 5


def posted_draft(shape: Any, fields: dict[str, str], name: str = "") -> Any:
    """The draft in a form's fields, which are named by path, as `checks.0.tool` and each row's `checks.0` are."""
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


def _key(value: Any) -> str:
    return json.dumps(value, sort_keys=True)  # Unlike ==, this tells true from 1.


def same(one: Any, other: Any) -> bool:
    return _key(one) == _key(other)


def keeping(exact: Any, shown: Any, edited: Any) -> Any:
    """`edited`, but whatever still reads as it was `shown` is put back `exact`, since a form cannot hold every text."""
    if same(shown, edited):
        return exact
    if all(isinstance(each, dict) for each in (exact, shown, edited)):
        kept = {key: keeping(exact.get(key), shown.get(key), value) for key, value in edited.items()}
        return {key: value for key, value in kept.items() if value is not None or edited[key] is None}
    if all(isinstance(each, list) for each in (exact, shown, edited)) and len(exact) == len(shown):
        originals = dict(zip(map(_key, shown), exact, strict=True))
        return [originals.get(_key(row), row) for row in edited]
    return edited


def merge(base: Any, mine: Any, theirs: Any, clashes: list[Clash], where: Location = ()) -> Any:
    """Both people's edits together. Where both changed one value or one list, it is mine, and a clash."""
    if same(mine, base) or same(mine, theirs):
        return theirs
    if same(theirs, base):
        return mine
    kinds = {type(each) for each in (base, mine, theirs) if each is not None}
    if kinds == {dict}:
        base, mine, theirs = base or {}, mine or {}, theirs or {}
        merged = {
            key: merge(base.get(key), mine.get(key), theirs.get(key), clashes, (*where, key)) for key in theirs | mine
        }
        return {key: value for key, value in merged.items() if value is not None}
    clashes.append((where, theirs))
    return mine


_PLAINER = {
    "this should be a valid integer, unable to parse string as an integer": "give a whole number",
    "this should be a valid number, unable to parse string as a number": "give a number",
    "expected keys and values": "write each line as a name, a colon and a value",
}


@dataclass(frozen=True)
class Form:
    draft: Draft
    base: JsonObject
    """What the edit started from. It travels with the form, so that the server need remember nothing."""
    errors: dict[str, str] = field(default_factory=dict)
    """By the name of a field, row or group. The empty name is the whole form's."""
    status: int = 200
    focus: str = ""
    clashed: bool = False

    @property
    def base_text(self) -> str:
        return to_json(self.base)


class Editor(ABC):
    """A form over one document, which is plain data with only the parts that the form has controls for."""

    shape: ClassVar[Draft]

    def __init__(self, page: PageRequest) -> None:
        self.page = page

    @abstractmethod
    def load(self) -> JsonObject:
        """The document as it is stored now."""

    @abstractmethod
    def show(self, document: JsonObject) -> Draft: ...

    @abstractmethod
    def read(self, draft: Draft, reader: FieldReader) -> JsonObject: ...

    @abstractmethod
    def checked(self, document: JsonObject) -> JsonObject:
        """The document as it would be stored. Raises `FieldErrors`."""

    @abstractmethod
    def save(self, document: JsonObject) -> None:
        """Save over what `load` last read. Raises `Conflict` if that has changed since."""

    def reword(self, where: Location, why: str) -> tuple[Location, str]:
        return where, why

    @cached_property
    def tools(self) -> Tools:
        return list_tools(*self.page.scope)

    def choices(self) -> JsonObject:
        """What the form's fields offer to pick from."""
        return {
            "arguments": {
                name: [*object_at(tool, "parameters", "properties")] for name, tool in self.tools.tools.items()
            }
        }

    @cached_property
    def posted_base(self) -> JsonObject:
        return object_at(parse_json(self.page.typed("_base"), "the form"))

    def respond(self) -> Form | None:
        """The form to show, or None once it is saved."""
        fields = self.page.posted.fields
        if "_base" not in fields:
            stored = self.load()
            return Form(self.show(stored), stored)
        draft, base = posted_draft(self.shape, fields), self.posted_base
        if command := fields.get("_rows"):
            self.load()
            return Form(draft, base, focus=rearrange(draft, self.shape, command))
        form = Form(without_blank_rows(draft), base)
        for _ in range(_SAVES_TRIED):
            with suppress(Conflict):
                return self._save(form)
        return self._refused(form, Conflict("others are saving this too: save again"))

    def _save(self, form: Form) -> Form | None:
        try:
            theirs = self.load()
            mine = self.checked(self._edited(form))
            clashes: list[Clash] = []
            merged = merge(form.base, mine, theirs, clashes)
            if not same(merged, mine) or clashes:
                form = Form(self.show(merged), theirs)
            if clashes:
                errors = self._placed(form, ((where, _clash(where, value)) for where, value in clashes))
                return Form(form.draft, form.base, errors, Conflict.http_status, clashed=True)
            self.save(merged)
        except Conflict:
            raise
        except DrylineError as refusal:
            return self._refused(form, refusal)
        return None

    def _edited(self, form: Form) -> JsonObject:
        reader = FieldReader(self.tools.tools)
        edited = self.read(form.draft, reader)
        raise_field_errors(reader.mistakes)
        try:
            shown = self.read(as_sent_back(self.show(form.base)), reader)
        except (LookupError, TypeError, ValueError, AttributeError):
            raise BadInput("this form is damaged: copy what you typed, and open the page again") from None
        kept: JsonObject = keeping(form.base, shown, edited)
        return kept

    def _refused(self, form: Form, refusal: DrylineError) -> Form:
        found = refusal.found if isinstance(refusal, FieldErrors) else [((), str(refusal))]
        return Form(form.draft, form.base, self._placed(form, found), refusal.http_status)

    def _placed(self, form: Form, found: Iterable[tuple[Location, str]]) -> dict[str, str]:
        errors: dict[str, str] = {}
        for where, why in dict.fromkeys(self.reword(*each) for each in found):
            name, why = field_at(form.draft, where), _PLAINER.get(why, why)
            errors[name] = f"{errors[name]}; {why}" if name in errors else why
        return errors


def _clash(where: Location, theirs: object) -> str:
    what = f"“{where[2]}”" if where[2:] else "this"  # A fact or a variable has no field of its own name.
    change = f"cleared {what}" if theirs is None else f"changed {what} to “{as_text(theirs)}”"
    return f"someone else {change}. Yours is shown"
