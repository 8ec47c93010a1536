"""A team's knowledge files, and generating cases from them."""

from dryline.formats.http import Response
from dryline.model.errors import BadInput, DrylineError
from dryline.store.knowledge_file import KnowledgeFile
from dryline.web.mistakes import parsed
from dryline.web.operations.generation import GenerateRequest, generate_cases
from dryline.web.operations.knowledge import delete_knowledge_file, list_knowledge_files, save_knowledge_file
from dryline.web.pages.visit import Visit


def show(visit: Visit, refusal: DrylineError | None = None) -> Response:
    return visit.show(
        "knowledge.html", refusal, files=list_knowledge_files(*visit.scope, cursor=visit.query.get("after"))
    )


def change(visit: Visit) -> Response:
    try:
        if group := visit.typed("recipes"):
            request = parsed(GenerateRequest.model_validate, {"recipes": group})
            return visit.go("jobs", generate_cases(*visit.scope, request).id)
        if name := visit.posted.fields.get("remove"):
            delete_knowledge_file(*visit.scope, name=name, version=visit.typed("version"))
            return visit.go("knowledge", done="removed")
        _add_file(visit)
        return visit.go("knowledge", done="saved")
    except DrylineError as refusal:
        return show(visit, refusal)


def _add_file(visit: Visit) -> None:
    upload = visit.posted.upload
    if upload is None:
        raise BadInput("choose a file first")
    file = parsed(KnowledgeFile.model_validate, dict(KnowledgeFile.holding(upload.name, upload.content)))
    # The form names the version of each file that its sender saw.
    save_knowledge_file(*visit.scope, file, version=visit.typed(f"version of {file.name}") or None)
