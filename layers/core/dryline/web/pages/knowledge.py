"""A team's knowledge files, and generating cases from them."""

from dryline.errors import BadInput, DrylineError
from dryline.formats.http import Response
from dryline.model.knowledge import Knowledge
from dryline.model.validation import parsed
from dryline.operations.generation import (
    GenerateRequest,
    delete_knowledge_file,
    generate_cases,
    get_knowledge,
    list_knowledge_files,
    save_knowledge_file,
)
from dryline.operations.jobs import submit
from dryline.store.teams import KnowledgeFile
from dryline.web.pages.request import PageRequest


def show(page: PageRequest, refusal: DrylineError | None = None) -> Response:
    files = list_knowledge_files(*page.scope, cursor=page.query.get("after"))
    try:
        knowledge, unreadable = get_knowledge(*page.scope), ""
    except BadInput as error:  # The files are still listed, so that the one at fault can be removed.
        knowledge, unreadable = Knowledge(), str(error)
    return page.show("knowledge.html", refusal, files=files, knowledge=knowledge, unreadable=unreadable)


def change(page: PageRequest) -> Response:
    try:
        if group := page.typed("recipes"):
            request = parsed(GenerateRequest.model_validate, {"recipes": group})
            return page.go("jobs", submit(generate_cases, *page.scope, request).id)
        if name := page.posted.fields.get("remove"):
            delete_knowledge_file(*page.scope, name=name, version=page.typed("version"))
            return page.go("knowledge", done="removed")
        _add_file(page)
        return page.go("knowledge", done="saved")
    except DrylineError as refusal:
        return show(page, refusal)


def _add_file(page: PageRequest) -> None:
    upload = page.posted.upload
    if upload is None:
        raise BadInput("choose a file first")
    file = parsed(KnowledgeFile.model_validate, dict(KnowledgeFile.holding(upload.name, upload.content)))
    # The form names the version of each file that its sender saw.
    save_knowledge_file(*page.scope, file, version=page.typed(f"version of {file.name}") or None)
