"""A team's knowledge files, and generating cases from them."""

from contextlib import suppress

from dryline.deps import Deps
from dryline.errors import BadInput, Conflict, DrylineError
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


def show(page: PageRequest, refusal: DrylineError | None = None) -> Response:
    files = list_knowledge_files(*page.scope, cursor=page.query.get("after"))
    try:
        knowledge, unreadable = get_knowledge(*page.scope), ""
    except BadInput as error:  # The files are still listed, so that the one at fault can be removed.
        knowledge, unreadable = Knowledge(), str(error)
    texts = {}
    for file in (each.value for each in files.items if not each.value.name.lower().endswith((*_DOCUMENTS, ".xlsx"))):
        with suppress(BadInput):
            texts[file.name] = office_text(file.content, file.name) if file.text is None else file.text
    if (name := page.typed("correct") or page.query.get("as_text", "")).lower().endswith(_DOCUMENTS):
        with suppress(DrylineError):  # The page says that it is unreadable, or does not list it.
            texts[name] = document_text(name, page.deps.teams.knowledge_collection(page.team).get(name).value.content)
    return page.show(
        "knowledge.html",
        refusal,
        files=files,
        texts=texts,
        knowledge=knowledge,
        unreadable=unreadable,
    )


def change(page: PageRequest) -> Response:
    try:
        if group := page.typed("recipes"):
            request = parsed(GenerateRequest.model_validate, {"recipes": group})
            return page.go("jobs", submit(generate_cases, *page.scope, request).id)
        if name := page.posted.fields.get("remove"):
            delete_knowledge_file(*page.scope, name=name, version=page.typed("version"))
            return page.go("knowledge", done="removed")
        if name := page.posted.fields.get("correct"):
            save = _replace_with_text if name.lower().endswith(_DOCUMENTS) else _save
            save(page, name, page.posted.fields.get("text", "").encode(), page.typed("version"))
        elif upload := page.posted.upload:
            # The form names the version of each file that its sender saw.
            _save(page, upload.name, upload.content, page.typed(f"version of {upload.name}") or None)
        else:
            raise BadInput("choose a file first")
        return page.go("knowledge", done="saved")
    except DrylineError as refusal:
        return show(page, refusal)


def _replace_with_text(page: PageRequest, name: str, content: bytes, version: str) -> None:
    files, as_text = page.deps.teams.knowledge_collection(page.team), f"{name.rpartition('.')[0]}.md"
    if files.get(name).version != version:
        raise Conflict(f"someone else has just changed {name}. Send yours again to replace theirs")
    if files.find(as_text):
        raise Conflict(f"there is a file {as_text} already. Remove it first, or correct that one")
    _save(page, as_text, content, None, instead_of=name)
    files.delete(name, version)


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
    except Conflict:
        raise Conflict(f"someone else has just changed {name}. Send yours again to replace theirs") from None


def _is_readable(deps: Deps, files: dict[str, bytes], locale: Locale) -> bool:
    try:
        understood(deps, files, locale)
    except BadInput:
        return False
    return True


def download_file(page: PageRequest) -> Response:
    file = page.deps.teams.knowledge_collection(page.team).get(page.query.get("name", "")).value
    return download(file.name.rpartition("/")[2], file.content)
