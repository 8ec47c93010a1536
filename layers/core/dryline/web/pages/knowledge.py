"""A team's knowledge files, and generating cases from them."""

from contextlib import suppress

from dryline.deps import Deps
from dryline.errors import BadInput, Conflict, DrylineError, NotFound
from dryline.formats.http import Response
from dryline.formats.knowledge.corrections import correction_of, document_text, is_a_document
from dryline.formats.knowledge.documents import office_text
from dryline.model.knowledge import Knowledge
from dryline.model.locale import Locale
from dryline.model.validation import parsed
from dryline.operations.generation import (
    GenerateRequest,
    delete_knowledge_file,
    generate_cases,
    get_knowledge,
    list_knowledge_files,
    understood,
)
from dryline.operations.jobs import submit
from dryline.store.teams import KnowledgeFile
from dryline.web.pages.request import PageRequest, download

_CHANGED = "someone else has just changed or removed {}. Send yours again to use it instead"


def show(page: PageRequest, refusal: DrylineError | None = None) -> Response:
    files = list_knowledge_files(*page.scope, cursor=page.query.get("after"))
    try:
        knowledge, unreadable = get_knowledge(*page.scope), ""
    except BadInput as error:  # The files are still listed, so that the one at fault can be removed.
        knowledge, unreadable = Knowledge(), str(error)
    texts = {}
    for file in (each.value for each in files.items):
        with suppress(BadInput):
            if not is_a_document(file.name) and not file.name.lower().endswith(".xlsx"):
                texts[file.name] = _text_of(file)
            elif is_a_document(file.name) and file.name == page.query.get("as_text"):
                texts[file.name] = document_text(file.name, file.content)
    return page.show(
        "knowledge.html",
        refusal,
        files=files,
        texts=texts,
        is_a_document=is_a_document,
        correction_of=correction_of,
        knowledge=knowledge,
        unreadable=unreadable,
        unsaved=_unsaved(page),
    )


def _text_of(file: KnowledgeFile) -> str:
    return office_text(file.content, file.name) if file.text is None else file.text


def _unsaved(page: PageRequest) -> dict[str, str] | None:
    """A correction that was refused, beside the text that is saved now."""
    if not (name := correction_of(page.posted.fields.get("correct", ""))):
        return None
    unsaved = {"name": name, "version": "", "text": page.posted.fields.get("text", ""), "saved": ""}
    if found := page.deps.teams.knowledge_collection(page.team).find(name):
        unsaved["version"] = found.version
        with suppress(BadInput):
            unsaved["saved"] = _text_of(found.value)
    return unsaved


def change(page: PageRequest) -> Response:
    try:
        if group := page.typed("recipes"):
            request = parsed(GenerateRequest.model_validate, {"recipes": group})
            return page.go("jobs", submit(generate_cases, *page.scope, request).id)
        if name := page.posted.fields.get("remove"):
            delete_knowledge_file(*page.scope, name=name, version=page.typed("version"))
            return page.go("knowledge", done="removed")
        if name := page.posted.fields.get("correct"):
            _correct(page, name, page.posted.fields.get("text", ""), page.typed("version"))
        elif upload := page.posted.upload:
            _add(page, upload.name, upload.content)
        else:
            raise BadInput("choose a file first")
        return page.go("knowledge", done="saved")
    except DrylineError as refusal:
        return show(page, refusal)


def _correct(page: PageRequest, name: str, text: str, version: str) -> None:
    if not text.strip():
        raise BadInput("the correction is empty. To take all of it out, remove the file")
    if is_a_document(name):
        found = page.deps.teams.knowledge_collection(page.team).find(name)
        if not found or found.version != version:
            raise Conflict(_CHANGED.format(name))
    _save(page, correction_of(name), text.encode(), None if is_a_document(name) else version or None)


def _add(page: PageRequest, name: str, content: bytes) -> None:
    if is_a_document(name) and page.deps.teams.knowledge_collection(page.team).find(corrected := correction_of(name)):
        raise Conflict(f"{corrected} is read instead of {name}. Remove that correction first, or bring it up to date")
    # The form names the version of each file that its sender saw.
    _save(page, name, content, page.typed(f"version of {name}") or None)


def _save(page: PageRequest, name: str, content: bytes, version: str | None) -> None:
    file, teams = parsed(KnowledgeFile.model_validate, dict(KnowledgeFile.holding(name, content))), page.deps.teams
    stored, locale = teams.knowledge(page.team), page.written.locale
    try:
        understood(page.deps, stored | {name: content}, locale)
    except BadInput as refusal:
        if _is_readable(page.deps, stored, locale):  # Otherwise this may be one step of putting them right.
            raise refusal from None
        understood(page.deps, {name: content}, locale)
    try:
        teams.knowledge_collection(page.team).save(name, file, version)
    except (Conflict, NotFound):
        raise Conflict(_CHANGED.format(name)) from None


def _is_readable(deps: Deps, files: dict[str, bytes], locale: Locale) -> bool:
    try:
        understood(deps, files, locale)
    except BadInput:
        return False
    return True


def download_file(page: PageRequest) -> Response:
    file = page.deps.teams.knowledge_collection(page.team).get(page.query.get("name", "")).value
    return download(file.name.rpartition("/")[2], file.content)
