"""Folder to store."""

from contextlib import suppress

from dryline.errors import BadInput, Conflict, Forbidden, NotFound
from dryline.local.backend import LocalBackend
from dryline.model.case import Case
from dryline.model.recipe import Recipe
from dryline.model.validation import parsed
from dryline.operations.cases import delete_case, save_case
from dryline.operations.generation import (
    delete_knowledge_file,
    delete_team_recipe,
    save_knowledge_file,
    save_team_recipe,
)
from dryline.operations.overlay import refuse_typed_credentials
from dryline.operations.status import get_status
from dryline.operations.teams import change_team, save_team
from dryline.store.teams import KnowledgeFile
from dryline.threads import map_concurrently
from dryline_cli.sync.state import SETTINGS, SyncPlan, SyncState, as_changes, compare, new_base

_WRITERS = 8


def push_team(state: SyncState, *, force: bool = False) -> SyncPlan:
    plan = compare(state.folder_prints, state.store_prints, state.base, force=force)
    # Settings go first, since a case may name a tool that they add.
    _send_settings(state, [name for name in plan.changes if name.startswith(SETTINGS)])

    def send(name: str) -> None:
        try:
            _send_document(state, name)
        except Conflict:
            del plan.changes[name]
            plan.conflicts.append(name)
        except (BadInput, Forbidden) as error:
            plan.refuse(name, str(error))

    documents = [name for name in plan.changes if not name.startswith(SETTINGS)]
    map_concurrently(send, documents, 1 if isinstance(state.store, LocalBackend) else _WRITERS)
    state.remember(new_base(state.folder_prints, state.base, plan))
    if any(name.startswith("cases/") for name in plan.changes):
        state.store.call(get_status, state.team)  # Indexes the new cases now, so that no page has to.
    return plan


def _send_settings(state: SyncState, names: list[str]) -> None:
    """Send the team's settings in one request, so that the store never holds half of a change."""
    team = state.folder.team.without_code() if state.kept_here else state.folder.team
    changes = as_changes(names, state.in_folder) if state.is_stored else team.as_written()
    if not isinstance(state.store, LocalBackend):
        refuse_typed_credentials(state.folder, changes)
    try:
        if not state.is_stored:
            state.store.call(save_team, team)
        elif changes:
            state.store.call(change_team, state.team, changes, version=state.versions[SETTINGS])
    except BadInput as error:
        raise BadInput("\n".join(f"{state.folder.path}: {line}" for line in str(error).splitlines())) from None


def _send_document(state: SyncState, name: str) -> None:
    kind, _, own_name = name.partition("/")
    call, team, version = state.store.call, state.team, state.versions.get(name)
    match state.documents.get(name):
        case Case() as case:
            call(save_case, team, case, version=version)
        case Recipe() as recipe:
            call(save_team_recipe, team, recipe, version=version)
        case KnowledgeFile() as file:
            call(save_knowledge_file, team, parsed(KnowledgeFile.model_validate, file.as_written()), version=version)
        case None:
            with suppress(NotFound):
                if kind == "knowledge":
                    call(delete_knowledge_file, team, name=own_name, version=str(version))
                elif kind == "cases":
                    call(delete_case, team, own_name, version=str(version))
                else:
                    call(delete_team_recipe, team, own_name, version=str(version))
