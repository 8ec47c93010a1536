"""A team's knowledge files, and generating cases from them."""

from contextlib import suppress

from dryline.deps import Deps
from dryline.errors import BadInput, Conflict, DrylineError, NotFound
from dryline.formats.http import Response
from dryline.formats.knowledge import document_text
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

_DOCUMENTS = (".pdf", ".docx")
_CHANGED = "someone else has just changed {}. Send yours again to replace theirs"


def show(page: PageRequest, refusal: DrylineError | None = None) -> Response:
    files = list_knowledge_files(*page.scope, cursor=page.query.get("after"))
    try:
        knowledge, unreadable = get_knowledge(*page.scope), ""
    except BadInput as error:  # The files are still listed, so that the one at fault can be removed.
        knowledge, unreadable = Knowledge(), str(error)
    texts = {}
    for file in (each.value for each in files.items):
        with suppress(BadInput):
            if not file.name.lower().endswith((*_DOCUMENTS, ".xlsx")):
                texts[file.name] = office_text(file.content, file.name) if file.text is None else file.text
            elif file.name == page.query.get("as_text") and _is_a_document(file.name):
                texts[file.name] = document_text(file.name, file.content)
    return page.show(
        "knowledge.html",
        refusal,
        files=files,
        texts=texts,
        knowledge=knowledge,
        unreadable=unreadable,
        unsaved=_unsaved(page),
    )


def _unsaved(page: PageRequest) -> dict[str, str] | None:
    """A correction that was refused, for the file as it is now: replaced by its text, changed, or gone."""
    if not (name := page.posted.fields.get("correct")):
        return None
    files = page.deps.teams.knowledge_collection(page.team)
    found = files.find(name)
    if not found and _is_a_document(name):
        found = files.find(name := _as_text(name))
    return {"name": name, "version": found.version if found else "", "text": page.posted.fields.get("text", "")}


def _is_a_document(name: str) -> bool:
    return name.lower().endswith(_DOCUMENTS)


def _as_text(document: str) -> str:
    return f"{document}.md"


def change(page: PageRequest) -> Response:
    try:
        if group := page.typed("recipes"):
            request = parsed(GenerateRequest.model_validate, {"recipes": group})
            return page.go("jobs", submit(generate_cases, *page.scope, request).id)
        if name := page.posted.fields.get("remove"):
            delete_knowledge_file(*page.scope, name=name, version=page.typed("version"))
            return page.go("knowledge", done="removed")
        if name := page.posted.fields.get("correct"):
            text, version = page.posted.fields.get("text", "").encode(), page.typed("version")
            if _is_a_document(name):
                _replace(page, name, version, _as_text(name), text)
            else:
                _save(page, name, text, version or None)
        elif upload := page.posted.upload:
            # The form names the version of each file that its sender saw.
            version, corrected = page.typed(f"version of {upload.name}"), _as_text(upload.name)
            if not version and _is_a_document(upload.name) and (seen := page.typed(f"version of {corrected}")):
                _replace(page, corrected, seen, upload.name, upload.content)
            else:
                _save(page, upload.name, upload.content, version or None)
        else:
            raise BadInput("choose a file first")
        return page.go("knowledge", done="saved")
    except DrylineError as refusal:
        return show(page, refusal)


def _replace(page: PageRequest, old: str, version: str, new: str, content: bytes) -> None:
    """Put a document's corrected text in its place, or the other way round."""
    files = page.deps.teams.knowledge_collection(page.team)
    if not (found := files.find(old)) or found.version != version:
        raise Conflict(_CHANGED.format(old))
    if files.find(new):
        raise Conflict(f"there is a file {new} already. Remove it first, or correct that one")
    _save(page, new, content, None, instead_of=old)
    files.delete(old, version)


def _save(page: PageRequest, name: str, content: bytes, version: str | None, instead_of: str = "") -> None:
    file, teams = parsed(KnowledgeFile.model_validate, dict(KnowledgeFile.holding(name, content))), page.deps.teams
    stored = {each: held for each, held in teams.knowledge(page.team).items() if each != instead_of}
    locale = page.written.locale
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
