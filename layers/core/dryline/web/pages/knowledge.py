"""A team's knowledge files, and generating cases from them."""

from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from dryline.deps import Deps
from dryline.errors import BadInput, Conflict, DrylineError, NotFound
from dryline.formats.http import Response
from dryline.formats.knowledge.corrections import (
    corrected,
    correction_of,
    document_text,
    fingerprint,
    is_a_correction,
    is_a_document,
    marked,
    original_of,
    plain_name,
    unmarked,
)
from dryline.formats.knowledge.documents import office_text
from dryline.model.knowledge import Knowledge
from dryline.model.locale import Locale
from dryline.model.validation import parsed
from dryline.operations.generation import (
    GenerateRequest,
    delete_knowledge_file,
    generate_cases,
    list_knowledge_files,
    understood,
)
from dryline.operations.jobs import submit
from dryline.store.teams import KnowledgeFile
from dryline.web.pages.request import PageRequest, download

_CHANGED = "someone else has just changed or removed {}. Send yours again to use it instead"


class _Draft(NamedTuple):
    """The form that corrects a file, with what its sender has seen."""

    name: str
    text: str
    version: str
    document: str
    """The fingerprint of the document that it would be read instead of."""
    replaces: tuple[tuple[str, str], ...] = ()
    """The name and text of each file that has changed since."""


def show(page: PageRequest, refusal: DrylineError | None = None) -> Response:
    files = list_knowledge_files(*page.scope, cursor=page.query.get("after"))
    stored = page.deps.teams.knowledge(page.team)
    try:
        knowledge, unreadable = understood(page.deps, stored, page.written.locale), ""
    except BadInput as error:  # The files are still listed, so that the one at fault can be removed.
        knowledge, unreadable = Knowledge(), str(error)
    texts = {}
    for file in (each.value for each in files.items):
        with suppress(BadInput):
            if not is_a_document(file.name) and not file.name.lower().endswith(".xlsx"):
                texts[file.name] = _text_of(file)
            elif is_a_document(file.name) and file.name == page.query.get("as_text"):
                texts[file.name] = document_text(file.name, file.content)
    versions = {each.value.name: each.version for each in files.items}
    return page.show(
        "knowledge.html",
        refusal,
        files=files,
        texts=texts,
        is_a_document=is_a_document,
        draft_of=lambda name: _draft(name, texts[name], stored, versions),
        pairs={name: each for each in corrected(stored) for name in (each.document, each.correction)},
        stored=stored,
        knowledge=knowledge,
        unreadable=unreadable,
        unsaved=_unsaved(page, stored, refusal),
    )


def _text_of(file: KnowledgeFile) -> str:
    return office_text(unmarked(file.content) if is_a_correction(file.name) else file.content, file.name)


def _stored_name(name: str, stored: Mapping[str, bytes]) -> str:
    """As it is spelled in the store, if it is there."""
    return name if name in stored else next((each for each in stored if plain_name(each) == plain_name(name)), name)


def _document_of(name: str, stored: Mapping[str, bytes]) -> bytes | None:
    """What a file of this name would be read instead of."""
    return stored.get(_stored_name(original_of(name), stored)) if is_a_correction(name) else None


def _seen(document: bytes | None) -> str:
    return "" if document is None else fingerprint(document)


def _draft(name: str, text: str, stored: Mapping[str, bytes], versions: Mapping[str, str]) -> _Draft:
    name = _stored_name(correction_of(name), stored)
    return _Draft(name, text, versions.get(name, ""), _seen(_document_of(name, stored)))


def _posted(page: PageRequest) -> _Draft:
    fields = page.posted.fields
    return _Draft(fields.get("correct", ""), fields.get("text", ""), page.typed("version"), page.typed("document"))


def _unsaved(page: PageRequest, stored: Mapping[str, bytes], refusal: DrylineError | None) -> _Draft | None:
    """A correction that was refused. Only one whose sender is shown what has changed may then replace it."""
    if not (draft := _posted(page)).name:
        return None
    if not isinstance(refusal, Conflict):
        return draft
    found = page.deps.teams.knowledge_collection(page.team).find(draft.name)
    document = _document_of(draft.name, stored)
    now = draft._replace(version=found.version if found else "", document=_seen(document))
    replaces = []
    with suppress(BadInput):
        if found and found.version != draft.version:
            replaces.append((draft.name, _text_of(found.value)))
        if document and now.document != draft.document:
            replaces.append((name := original_of(draft.name), document_text(name, document)))
    return now._replace(replaces=tuple(replaces))


def change(page: PageRequest) -> Response:
    try:
        if group := page.typed("recipes"):
            request = parsed(GenerateRequest.model_validate, {"recipes": group})
            return page.go("jobs", submit(generate_cases, *page.scope, request).id)
        if name := page.posted.fields.get("remove"):
            delete_knowledge_file(*page.scope, name=name, version=page.typed("version"))
            return page.go("knowledge", done="removed")
        if (draft := _posted(page)).name:
            _correct(page, draft)
        elif upload := page.posted.upload:
            _add(page, upload.name, upload.content)
        else:
            raise BadInput("choose a file first")
        return page.go("knowledge", done="saved")
    except DrylineError as refusal:
        return show(page, refusal)


def _correct(page: PageRequest, draft: _Draft) -> None:
    stored = page.deps.teams.knowledge(page.team)
    document = _document_of(draft.name, stored)
    if not draft.text.strip():
        which = "the file" if document is None else original_of(draft.name)
        raise BadInput(f"the correction is empty. To take all of it out, remove {which}")
    if _seen(document) != draft.document:
        raise Conflict(_CHANGED.format(original_of(draft.name)))
    # Excel takes a table with no byte order mark for Windows-1252.
    is_for_excel = draft.name.lower().endswith((".csv", ".tsv")) and not draft.text.isascii()
    content = draft.text.encode("utf-8-sig" if is_for_excel else "utf-8")
    if is_a_correction(draft.name):
        content = marked(content, document or b"")  # With no document, any that comes later is newer.
    _save(page, stored, draft.name, content, draft.version)


def _add(page: PageRequest, name: str, content: bytes) -> None:
    stored = page.deps.teams.knowledge(page.team)
    name = _stored_name(name, stored)
    # The form names the version of each file that its sender saw.
    _save(page, stored, name, content, page.typed(f"version of {name}"))


def _save(page: PageRequest, stored: dict[str, bytes], name: str, content: bytes, version: str) -> None:
    file, locale = parsed(KnowledgeFile.model_validate, dict(KnowledgeFile.holding(name, content))), page.written.locale
    try:
        understood(page.deps, stored | {name: content}, locale)
    except BadInput as refusal:
        if _is_readable(page.deps, stored, locale):  # Otherwise this may be one step of putting them right.
            raise refusal from None
        understood(page.deps, {name: content}, locale)
    try:
        page.deps.teams.knowledge_collection(page.team).save(name, file, version or None)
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
