"""A folder as the `OwnCopy` of a request, and the stack's errors in the folder's terms."""

from collections.abc import Iterator
from contextlib import contextmanager

from dryline.formats.folder import Folder
from dryline.model.base import JsonObject
from dryline.model.catalog import Catalog
from dryline.model.errors import DrylineError, NotFound
from dryline.model.plan import is_edited
from dryline.store.knowledge_file import KnowledgeFile
from dryline.web.own_copy import with_places
from dryline_cli.remote import Remote
from dryline_cli.sync.settings import refuse_typed_credentials

_NO_PART_OF_A_RUN = {"id", "webhook_secret", "notify_url", "notify_secret", "schedules"}


def own_settings(remote: Remote, folder: Folder) -> JsonObject:
    try:
        stored = remote.call("GET", f"/teams/{folder.team.id}")["value"]
    except NotFound as error:
        raise NotFound(f"{remote.url}: {error}. An admin puts a team there with `dryline push`") from None
    # What the folder lacks is sent as null, so that a mock, tool or suite does not come back from the store.
    written = dict.fromkeys(type(folder.team).model_fields) | folder.team.as_written()
    changes = {key: value for key, value in written.items() if key not in _NO_PART_OF_A_RUN}
    for section in ("tools", "suites"):
        changes[section] = dict.fromkeys(stored.get(section, {})) | (changes[section] or {})
    refuse_typed_credentials(folder, changes)
    return {"team_changes": changes, "mark_places": True}


def own_cases(folder: Folder) -> JsonObject:
    cases = folder.cases.values()
    return {
        "own_cases": [case.as_written() for case in cases],
        "edited_cases": [case.id for case in cases if not is_edited(case) and folder.edited(case)],
    }


def own_grounds(folder: Folder) -> JsonObject:
    """What generation reads."""
    return {
        "own_knowledge": [KnowledgeFile.holding(*file).as_written() for file in folder.knowledge().items()],
        "own_recipes": [recipe.as_written() for recipe in folder.recipes()],
        "declined": folder.declined(),
    }


@contextmanager
def naming_files(folder: Catalog) -> Iterator[None]:
    try:
        yield
    except DrylineError as error:
        raise type(error)(with_places(str(error), folder)) from None
