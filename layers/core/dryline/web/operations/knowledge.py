"""A team's knowledge files, and what is understood of them."""

from dryline.deps import Deps
from dryline.formats.knowledge import read_knowledge
from dryline.model.knowledge import Knowledge
from dryline.store.keys import Key
from dryline.store.knowledge_file import KnowledgeFile
from dryline.store.shelves import Versioned
from dryline.web.access import needs
from dryline.web.paging import PAGE, Cursor, Limit, Page, page_of


@needs("viewer")
def get_knowledge(deps: Deps, asker: Key, team: str) -> Knowledge:
    """What generation is told, sorted into its seven blocks."""
    return read_knowledge(deps.teams.knowledge(team), deps.teams.as_written(team).locale)


@needs("viewer")
def list_knowledge_files(
    deps: Deps, asker: Key, team: str, *, cursor: Cursor = None, limit: Limit = PAGE
) -> Page[Versioned[KnowledgeFile]]:
    deps.teams.as_written(team)
    files = deps.teams.knowledge_shelf(team).after(cursor, limit + 1)
    return page_of(files, limit, lambda each: KnowledgeFile.key(each.value.name))


@needs("editor")
def save_knowledge_file(
    deps: Deps, asker: Key, team: str, file: KnowledgeFile, *, version: str | None = None
) -> Versioned[KnowledgeFile]:
    """Add a file, or with `version` replace it. One that cannot be read is refused."""
    read_knowledge({file.name: file.content}, deps.teams.as_written(team).locale)
    return deps.teams.knowledge_shelf(team).save(file.name, KnowledgeFile.holding(file.name, file.content), version)


@needs("editor")
def delete_knowledge_file(deps: Deps, asker: Key, team: str, *, name: str, version: str) -> None:
    deps.teams.knowledge_shelf(team).delete(name, version)
