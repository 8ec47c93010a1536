"""The case editor, and the jobs that draft a new case for it from a description or a real call."""

import re
from pathlib import PurePosixPath
from typing import ClassVar

from dryline.errors import BadInput, Conflict, DrylineError, NotFound
from dryline.formats.files import decode
from dryline.formats.http import Response
from dryline.model.base import JsonObject, Location
from dryline.model.case import Case
from dryline.model.form_fields import FieldReader, filled, show_fields, split_names
from dryline.model.validation import parsed, raise_field_errors
from dryline.model.values import digest, parse_json, to_json
from dryline.operations.access import require
from dryline.operations.cases import delete_case, get_case, save_case
from dryline.operations.generation import DraftRequest, draft_case
from dryline.operations.jobs import get_job, submit
from dryline.operations.pin import PinRequest, pin_call
from dryline.store.versions import Versioned
from dryline.web.pages import team
from dryline.web.pages.editor import Draft, Editor, blank
from dryline.web.pages.request import PageRequest
from dryline.web.pages.rows import CHECK, MOCK, check_choices, read_check, read_mock, show_check, show_mock
from dryline.web.pages.team import settings_of


def name_from(words: str) -> str:
    return "-".join(re.findall(r"\w+", words.lower()))[:60].rstrip("-")


def ask_for_description(page: PageRequest, refusal: DrylineError | None = None) -> Response:
    require(page.key, "editor", page.team)
    return page.show("draft.html", refusal)


def draft(page: PageRequest) -> Response:
    description = page.typed("description")
    try:
        job = submit(draft_case, *page.scope, parsed(DraftRequest.model_validate, {"description": description}))
    except DrylineError as refusal:
        return ask_for_description(page, refusal)
    return page.go("jobs", job.id, description=description)  # So that it is still there if the job fails.


def ask_for_call(page: PageRequest, refusal: DrylineError | None = None) -> Response:
    require(page.key, "editor", page.team)
    return page.show("import.html", refusal, settings=settings_of(page))


def import_call(page: PageRequest) -> Response:
    upload, typed = page.posted.upload, {name: page.typed(name) for name in ("name", "call_id", "config", "scripted")}
    try:
        if bool(upload) == bool(typed["call_id"]):
            raise BadInput(
                "choose a file or give a call's id, but not both" if upload else "choose a file or give a call's id"
            )
        request = {
            "case": name_from(typed["name"] or (PurePosixPath(upload.name).stem if upload else typed["call_id"])),
            "call": parse_json(decode(upload.content, upload.name), upload.name) if upload else None,
            "call_id": typed["call_id"] or None,
            "config": typed["config"] or None,
            "scripted": bool(typed["scripted"]),
        }
        return page.go("jobs", submit(pin_call, *page.scope, parsed(PinRequest.model_validate, request)).id, **typed)
    except DrylineError as refusal:
        return ask_for_call(page, refusal)


def show_job(page: PageRequest, job: str) -> Response:
    found = get_job(*page.scope, job)
    if found.state != "done" or found.kind == "generate":
        return page.show("job.html", job=found)
    if found.kind in ("pin", "draft"):
        return page.go("cases", found.result["case"]["id"], job=job)
    return page.go("runs", found.result["id"])


_PLAINER: dict[str, tuple[Location, str]] = {
    "a caller needs": (("caller", "goal"), "say what the caller wants, or add a line for them to say"),
    "a case needs either": (("caller", "goal"), "say what the caller wants, or add a line for them to say"),
    "this case asserts nothing": (("checks",), "add at least one check or rubric line, or nothing would be tested"),
}


def edit(page: PageRequest, case: str | None = None) -> Response:
    if case is None:
        require(page.key, "editor", page.team)
    editor = _CaseEditor(page, case)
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
        recordings=_recordings(editor.stored.value.as_written()) if editor.stored else {},
        settings=team.settings_of(page),
        made_by=get_job(*page.scope, job) if job and not page.posted.fields else None,
    )


def _run_or_return(page: PageRequest, case: str) -> Response:
    return team.start(page, cases=case) if page.typed("then") == "run" else page.go("cases", case, done="saved")


def delete(page: PageRequest, case: str) -> Response:
    delete_case(*page.scope, case, version=page.typed("version"))
    return page.go("cases", done="removed")


def _recordings(case: JsonObject) -> dict[str, JsonObject]:
    """A case's recordings, by the name of the box that removes each, which holds if someone changes the list."""
    return {f"forget.{index}.{digest(to_json(each))[:8]}": each for index, each in enumerate(case.get("replay", []))}


class _CaseEditor(Editor):
    shape: ClassVar[Draft] = {
        **dict.fromkeys(("title", "tags", "critical", "max_turns"), ""),
        "caller": {"persona": "", "goal": "", "facts": [{"name": "", "value": ""}], "script": [{"text": ""}]},
        "context": dict.fromkeys(("calling_from", "as_of", "start_at", "variables"), ""),
        "mocks": [MOCK],
        "checks": [CHECK],
        "rubric": [{"text": ""}],
    }

    def __init__(self, page: PageRequest, case: str | None) -> None:
        super().__init__(page)
        self._case = case
        self.saved_as = case or name_from(page.typed("title")) or "case"
        self.stored: Versioned[Case] | None = None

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
        return filled(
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
            mocks=[read_mock(row, reader, ("mocks", index)) for index, row in enumerate(draft["mocks"])],
            checks=[read_check(row, reader, ("checks", index)) for index, row in enumerate(draft["checks"])],
            rubric=[line["text"] for line in draft["rubric"]],
        )

    def checked(self, document: JsonObject) -> JsonObject:
        return self._editable(self._whole(document))

    def save(self, document: JsonObject) -> None:
        try:
            save_case(*self.page.scope, self._whole(document), version=self.stored.version if self.stored else None)
        except Conflict:
            if self._case is None:
                raise_field_errors(
                    [(("title",), f"there is already a case called {self.saved_as}: choose another title")]
                )
            raise

    def reword(self, where: Location, why: str) -> tuple[Location, str]:
        return next((plainer for start, plainer in _PLAINER.items() if why.startswith(start)), (where, why))

    def _editable(self, case: Case) -> JsonObject:
        return {key: value for key, value in case.as_written().items() if key in self.shape}

    def _whole(self, document: JsonObject) -> Case:
        """The whole case: what the form has no control for is taken from the stored one."""
        stored = self.stored.value.as_written() if self.stored else {}
        rest = {key: value for key, value in stored.items() if key not in self.shape}
        replay = [each for box, each in _recordings(stored).items() if not self.page.typed(box)]
        return parsed(Case.model_validate, document | rest | {"id": self.saved_as, "replay": replay})
