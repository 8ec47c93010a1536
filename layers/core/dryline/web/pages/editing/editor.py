"""The life of an editing form: shown, rearranged, refused with what was typed, merged with another's edit, or saved."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar

from dryline.formats.tool_calls import object_at
from dryline.model.base import JsonObject, Location
from dryline.model.errors import BadInput, Conflict, DrylineError
from dryline.model.values import as_text, parse_json, to_json
from dryline.web.mistakes import Mistakes, refuse_mistakes
from dryline.web.operations.teams import Tools, list_tools
from dryline.web.pages.editing.draft import Draft, as_sent_back, field_at, posted_draft, rearrange, without_blank_rows
from dryline.web.pages.editing.merging import Clash, keeping, merge, same
from dryline.web.pages.editing.notation import Reader
from dryline.web.pages.visit import Visit

_SAVES_TRIED = 5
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
    """Documents here are plain data, and hold only the parts that the form has controls for."""

    shape: ClassVar[Draft]

    def __init__(self, visit: Visit) -> None:
        self.visit = visit

    @abstractmethod
    def load(self) -> JsonObject:
        """The document as it is stored now."""

    @abstractmethod
    def show(self, document: JsonObject) -> Draft: ...

    @abstractmethod
    def read(self, draft: Draft, reader: Reader) -> JsonObject: ...

    @abstractmethod
    def checked(self, document: JsonObject) -> JsonObject:
        """As it would be stored. Raises `Mistakes`."""

    @abstractmethod
    def save(self, document: JsonObject) -> None:
        """Over what `load` last read. Raises `Conflict` if that has changed since."""

    def reword(self, where: Location, why: str) -> tuple[Location, str]:
        return where, why

    @cached_property
    def tools(self) -> Tools:
        return list_tools(*self.visit.scope)

    @cached_property
    def posted_base(self) -> JsonObject:
        return object_at(parse_json(self.visit.typed("_base"), "the form"))

    def respond(self) -> Form | None:
        """The form to show, or None once it is saved."""
        fields = self.visit.posted.fields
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
        reader = Reader(self.tools.tools)
        edited = self.read(form.draft, reader)
        refuse_mistakes(reader.mistakes)
        try:
            shown = self.read(as_sent_back(self.show(form.base)), reader)
        except (LookupError, TypeError, ValueError, AttributeError):
            raise BadInput("this form is damaged: copy what you typed, and open the page again") from None
        kept: JsonObject = keeping(form.base, shown, edited)
        return kept

    def _refused(self, form: Form, refusal: DrylineError) -> Form:
        found = refusal.found if isinstance(refusal, Mistakes) else [((), str(refusal))]
        return Form(form.draft, form.base, self._placed(form, found), refusal.http_status)

    def _placed(self, form: Form, found: Iterable[tuple[Location, str]]) -> dict[str, str]:
        errors: dict[str, str] = {}
        for where, why in dict.fromkeys(self.reword(*each) for each in found):
            name, why = field_at(form.draft, where), _PLAINER.get(why, why)
            errors[name] = f"{errors[name]}; {why}" if name in errors else why
        return errors


def _clash(where: Location, theirs: object) -> str:
    if isinstance(theirs, list) and "variables" not in where:
        return "you both changed or removed the same row. Each version is here: remove any that should go"
    what = f"“{where[2]}”" if where[2:] else "this"  # A fact or a variable has no field of its own name.
    change = f"cleared {what}" if theirs is None else f"changed {what} to “{as_text(theirs)}”"
    return f"someone else {change}. Yours is shown"
