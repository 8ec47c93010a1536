"""A team's knowledge files, and what is understood of them."""

from dryline.formats.knowledge import read_knowledge
from dryline.model.knowledge import Knowledge
from dryline.operations.base import Context, operation
from dryline.operations.paging import PAGE, Cursor, Limit, Page, page_of
from dryline.store.teams import KnowledgeFile
from dryline.store.versions import Versioned


@operation("GET /teams/{team}/knowledge", role="viewer")
def get_knowledge(ctx: Context, team: str) -> Knowledge:
    """What generation is told, sorted into its seven blocks."""
    return read_knowledge(ctx.deps.teams.knowledge(team), ctx.deps.teams.as_written(team).locale)


@operation("GET /teams/{team}/knowledge/files", role="viewer")
def list_knowledge_files(
    ctx: Context, team: str, *, cursor: Cursor = None, limit: Limit = PAGE
) -> Page[Versioned[KnowledgeFile]]:
    ctx.deps.teams.as_written(team)
    files = ctx.deps.teams.knowledge_collection(team).after(cursor, limit + 1)
    return page_of(files, limit, lambda each: KnowledgeFile.key(each.value.name))


@operation("PUT /teams/{team}/knowledge/files", role="editor")
def save_knowledge_file(
    ctx: Context, team: str, file: KnowledgeFile, *, version: str | None = None
) -> Versioned[KnowledgeFile]:
    """Add a file, or with `version` replace it. One that cannot be read is refused."""
    read_knowledge({file.name: file.content}, ctx.deps.teams.as_written(team).locale)
    return ctx.deps.teams.knowledge_collection(team).save(
        file.name, KnowledgeFile.holding(file.name, file.content), version
    )


@operation("DELETE /teams/{team}/knowledge/files", role="editor")
def delete_knowledge_file(ctx: Context, team: str, *, name: str, version: str) -> None:
    ctx.deps.teams.knowledge_collection(team).delete(name, version)
