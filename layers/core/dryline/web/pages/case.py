"""The case editor, and the jobs that draft a new case for it from a description or a real call."""

from collections.abc import Mapping
from datetime import datetime
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any, ClassVar
from zoneinfo import ZoneInfo

from dryline.errors import BadInput, DrylineError, NotFound
from dryline.formats.files import decode
from dryline.formats.http import Response
from dryline.model.audit import AuditFinding
from dryline.model.base import JsonObject, Location
from dryline.model.case import Case
from dryline.model.form_fields import FieldReader, filled, show_fields, split_names
from dryline.model.validation import parsed, raise_field_errors
from dryline.model.values import brief, parse_json, to_json
from dryline.operations.access import require
from dryline.operations.audits import get_finding
from dryline.operations.cases import get_case, save_case
from dryline.operations.generation import DraftRequest, draft_case
from dryline.operations.jobs import get_job, submit
from dryline.operations.pin import PinRequest, pin_call
from dryline.operations.upkeep import lint_case, suites_affected
from dryline.platforms.recorded import read_recorded_call
from dryline.store.case_index import CaseLine
from dryline.store.versions import Versioned
from dryline.web.pages import team
from dryline.web.pages.cases import as_a_persons, free_name, name_from, tags_of
from dryline.web.pages.editor import Draft, Editor, blank
from dryline.web.pages.jobs import keep_what_was_typed, with_what_was_typed
from dryline.web.pages.request import PageRequest, Upload
from dryline.web.pages.rows import (
    CHECK,
    MOCK,
    RECORDING,
    check_choices,
    read_check,
    read_mock,
    read_recording,
    show_check,
    show_mock,
    show_recording,
)
from dryline.web.pages.team import settings_of

_MOST_RECORDED_BYTES = 400_000  # A form holds them twice, and encoding can triple them.


def ask_for_description(page: PageRequest, refusal: DrylineError | None = None) -> Response:
    require(page.key, "editor", page.team)
    return with_what_was_typed(page).show("draft.html", refusal)


def draft(page: PageRequest) -> Response:
    description = page.typed("description")
    try:
        job = submit(draft_case, *page.scope, parsed(DraftRequest.model_validate, {"description": description}))
    except DrylineError as refusal:
        return ask_for_description(page, refusal)
    keep_what_was_typed(page, job, description=description)
    return page.go("jobs", job.id)


def ask_for_call(page: PageRequest, refusal: DrylineError | None = None) -> Response:
    require(page.key, "editor", page.team)
    return page.show("import.html", refusal, settings=settings_of(page), finding=_finding(page))


def _finding(page: PageRequest) -> AuditFinding | None:
    """What an audit found in the call, if that is why it is imported."""
    given = page.query | page.posted.fields
    return get_finding(*page.scope, given.get("audit", ""), given["finding"]) if given.get("finding") else None


def _call_in(upload: Upload, finding: AuditFinding | None) -> Any:
    try:
        text = decode(upload.content, upload.name)
    except BadInput:
        raise BadInput(f"{upload.name} is not UTF-8 text. Export the call as JSON, and choose that file") from None
    call = parse_json(text, upload.name)
    if finding and (found := read_recorded_call(call, upload.name).id) and brief(found) != finding.call:
        raise BadInput(f"{upload.name} has the call {brief(found)}, but this finding is from {finding.call}")
    return call


def import_call(page: PageRequest) -> Response:
    upload, finding = page.posted.upload, _finding(page)
    typed = {name: page.typed(name) for name in ("name", "call_id", "config", "scripted", "audit", "finding")}
    try:
        if bool(upload) == bool(typed["call_id"]):
            raise BadInput(
                "choose a file or give a call's id, but not both" if upload else "choose a file or give a call's id"
            )
        request = {
            "case": name_from(typed["name"] or (PurePosixPath(upload.name).stem if upload else typed["call_id"])),
            "call": _call_in(upload, finding) if upload else None,
            "call_id": typed["call_id"] or None,
            "config": typed["config"] or None,
            "scripted": bool(typed["scripted"]),
            "is_id_from_file": bool(upload) and not typed["name"],
            "rubric": finding.rubric if finding else [],
        }
        return page.go("jobs", submit(pin_call, *page.scope, parsed(PinRequest.model_validate, request)).id, **typed)
    except DrylineError as refusal:
        return ask_for_call(page, refusal)


_PLAINER: dict[str, tuple[Location, str]] = {
    "a caller needs": (("caller", "goal"), "say what the caller wants, or add a line for them to say"),
    "a case needs either": (("caller", "goal"), "say what the caller wants, or add a line for them to say"),
    "this case asserts nothing": (("checks",), "add at least one check or rubric line, or nothing would be tested"),
}


def edit(page: PageRequest, case: str | None = None) -> Response:
    if case is None:
        require(page.key, "editor", page.team)
    editor = (_CaseCopier if case and page.typed("then") == "copy" else _CaseEditor)(page, case)
    form = editor.respond()
    if form is None:
        return _run_or_return(page, editor.saved_as)
    job = page.query.get("job")
    return page.show(
        "case.html",
        status=form.status,
        form=form,
        stored=editor.stored,
        tools=editor.tools,
        kinds=check_choices(),
        choices=editor.choices(),
        was_deleted=editor.was_deleted,
        bulky=len(editor.bulky_recordings),
        affected=suites_affected(*page.scope, editor.saved_as) if editor.stored else {},
        settings=settings_of(page),
        made_by=get_job(*page.scope, job) if job and not page.posted.fields else None,
    )


def _run_or_return(page: PageRequest, case: str) -> Response:
    if page.typed("then") == "run":
        return team.start(page, cases=[case])
    return page.go("cases", case, done="copied" if page.typed("then") == "copy" else "saved")


class _CaseEditor(Editor):
    shape: ClassVar[Draft] = {
        **dict.fromkeys(("title", "tags", "critical", "max_turns"), ""),
        "caller": {"persona": "", "goal": "", "facts": [{"name": "", "value": ""}], "script": [{"text": ""}]},
        "context": dict.fromkeys(("calling_from", "as_of", "start_at", "variables"), ""),
        "replay": [RECORDING],
        "mocks": [MOCK],
        "checks": [CHECK],
        "rubric": [{"text": ""}],
    }

    def __init__(self, page: PageRequest, case: str | None) -> None:
        super().__init__(page)
        self._case = case
        self.saved_as = case or "case"
        self.stored: Versioned[Case] | None = None
        self.was_deleted = bool(page.typed("_restore"))
        """Someone else deleted it, and this person has been told."""

    def load(self) -> JsonObject:
        if self._case is None:
            return {}
        try:
            self.stored = get_case(*self.page.scope, self._case)
        except NotFound:
            if not self.page.posted.fields:
                raise
            self.stored = None  # Someone deleted it during this edit, which brings it back.
            return self.posted_base
        return self._editable(self.stored.value)

    def show(self, document: JsonObject) -> Draft:
        caller, context = document.get("caller", {}), document.get("context", {})
        as_of = context.get("as_of", "")
        if as_of and (moment := datetime.fromisoformat(as_of)).tzinfo:
            as_of = moment.astimezone(ZoneInfo(self.page.written.timezone)).replace(tzinfo=None).isoformat()
        return {
            "title": document.get("title", ""),
            "tags": ", ".join(document.get("tags", [])),
            "critical": "on" if document.get("critical") else "",
            "max_turns": str(document.get("max_turns", "")),
            "caller": {
                "persona": caller.get("persona", ""),
                "goal": caller.get("goal", ""),
                "facts": [{"name": name, "value": value} for name, value in caller.get("facts", {}).items()],
                "script": [{"text": line} for line in caller.get("script", [])],
            },
            "context": {
                "calling_from": context.get("calling_from", ""),
                "as_of": as_of[:-3] if as_of[16:] == ":00" else as_of,
                "start_at": context.get("start_at", ""),
                "variables": show_fields(context.get("variables", {})),
            },
            "replay": [*map(show_recording, document.get("replay", []))],
            "mocks": [*map(show_mock, document.get("mocks", []))],
            "checks": [*map(show_check, document.get("checks", []))] if document else [blank(CHECK)],
            "rubric": [{"text": line} for line in document.get("rubric", [])],
        }

    def read(self, draft: Draft, reader: FieldReader) -> JsonObject:
        caller, context = draft["caller"], draft["context"]
        if self._case is None:
            reader.required(draft["title"], ("title",), "give the case a title")
        facts = [
            (reader.required(fact["name"], ("caller", "facts", index, "name"), "name this fact").strip(), fact["value"])
            for index, fact in enumerate(caller["facts"])
        ]
        rest = {key: value for key, value in self.posted_base.items() if key not in self.shape}
        return rest | filled(
            title=draft["title"].strip(),
            tags=split_names(draft["tags"]),
            critical=bool(draft["critical"]) or None,
            max_turns=draft["max_turns"].strip(),
            caller=filled(
                persona=caller["persona"].strip(),
                goal=caller["goal"].strip(),
                facts=reader.named(facts, ("caller", "facts")),
                script=[line["text"] for line in caller["script"]],
            ),
            context=filled(
                **{name: context[name].strip() for name in ("calling_from", "as_of", "start_at")},
                variables=reader.fields(context["variables"], ("context", "variables")),
            ),
            replay=[read_recording(row, reader, ("replay", index)) for index, row in enumerate(draft["replay"])],
            mocks=[read_mock(row, reader, ("mocks", index)) for index, row in enumerate(draft["mocks"])],
            checks=[read_check(row, reader, ("checks", index)) for index, row in enumerate(draft["checks"])],
            rubric=[line["text"] for line in draft["rubric"]],
        )

    def checked(self, document: JsonObject) -> JsonObject:
        return self._editable(self._whole(document))

    def save(self, document: JsonObject) -> None:
        scope = self.page.scope
        if self._case is None:
            self._choose_id(document["title"])
        elif self.stored is None and not self.was_deleted:
            self.was_deleted = True
            how = "without its recordings" if self.page.typed("_bulky") else "whole"
            raise BadInput(
                f"someone renamed or deleted this case while you were editing. To bring it back, {how}, save again"
            )
        case = self._whole(document)
        raise_field_errors(lint_case(*scope, case))
        if self.stored and (affected := suites_affected(*scope, case.id, becomes=case)):
            why = (
                f"the suite {', '.join(affected)} chooses cases by a tag that only this one has. Change the suite first"
            )
            raise_field_errors([(("tags",), why)])
        save_case(*scope, case, version=self.stored.version if self.stored else None)

    def _choose_id(self, title: str) -> None:
        if self._is_taken(title):
            raise_field_errors([(("title",), "there is already a case with this title: choose another")])
        self.saved_as = free_name(name_from(title) or "case", self._lines)

    def _is_taken(self, title: str) -> bool:
        return any(line.title.casefold() == title.casefold() for line in self._lines.values())

    @cached_property
    def _lines(self) -> Mapping[str, CaseLine]:
        return self.page.deps.teams.case_lines(self.page.team)

    def choices(self) -> JsonObject:
        return super().choices() | {"tags": tags_of(self._lines.values())}

    def reword(self, where: Location, why: str) -> tuple[Location, str]:
        return next((plainer for start, plainer in _PLAINER.items() if why.startswith(start)), (where, why))

    def _editable(self, case: Case) -> JsonObject:
        """What the form has no control for travels with it too, so that a deleted case can come back whole."""
        left_out = {"id", "replay"} if self.bulky_recordings else {"id"}
        return {key: value for key, value in case.as_written().items() if key not in left_out}

    def _whole(self, document: JsonObject) -> Case:
        return parsed(Case.model_validate, document | filled(id=self.saved_as, replay=self.bulky_recordings))

    @property
    def bulky_recordings(self) -> list[JsonObject]:
        """The stored recordings, if a request could not hold them."""
        replay = [each.as_written() for each in self.stored.value.replay] if self.stored else []
        return replay if len(to_json(replay).encode()) > _MOST_RECORDED_BYTES else []


class _CaseCopier(_CaseEditor):
    """Saves what is typed as a new case, and leaves the original as it is."""

    def load(self) -> JsonObject:
        super().load()
        return self.posted_base  # Nothing is overwritten, so there is no other edit to merge.

    def save(self, document: JsonObject) -> None:
        if self.stored is None and self.page.typed("_bulky"):
            raise BadInput("someone renamed or deleted this case, so its recordings cannot be copied")
        case = self._whole(document)
        is_new = case.title and not self._is_taken(case.title)
        title = case.title if is_new else f"{case.title or case.id} (copy)"
        name = free_name((name_from(title) if is_new else "") or f"{case.id[:100]}-copy", self._lines)
        copy = as_a_persons(case, name).replace(title=title, hamming_case_id=None)
        raise_field_errors(lint_case(*self.page.scope, copy))
        self.saved_as = save_case(*self.page.scope, copy).value.id
