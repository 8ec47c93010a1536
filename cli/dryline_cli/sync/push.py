"""Folder to store."""

from contextlib import suppress

from dryline.model.errors import BadInput, Conflict, Forbidden, NotFound
from dryline.threads import map_concurrently
from dryline_cli.stores import LAPTOP
from dryline_cli.sync.comparison import Transfer, compare, new_base
from dryline_cli.sync.pair import LISTS, Pair
from dryline_cli.sync.settings import SETTINGS, as_changes, refuse_typed_credentials

_WRITERS = 8


def push_team(pair: Pair, *, force: bool = False) -> Transfer:
    transfer = compare(pair.folder_prints, pair.store_prints, pair.base, force=force)
    # Settings go first, since a case may name a tool that they add.
    _send_settings(pair, [name for name in transfer.changes if name.startswith(SETTINGS)])

    def send(name: str) -> None:
        try:
            _send_document(pair, name)
        except Conflict:
            del transfer.changes[name]
            transfer.conflicts.append(name)
        except (BadInput, Forbidden) as error:
            transfer.refuse(name, str(error))

    documents = [name for name in transfer.changes if not name.startswith(SETTINGS)]
    map_concurrently(send, documents, 1 if pair.store.url == LAPTOP else _WRITERS)
    pair.remember(new_base(pair.folder_prints, pair.base, transfer))
    return transfer


def _send_settings(pair: Pair, names: list[str]) -> None:
    """In one request, so that the store never holds half of a change."""
    changes = as_changes(names, pair.in_folder) if pair.is_stored else pair.folder.team.as_written()
    if pair.store.url != LAPTOP:
        refuse_typed_credentials(pair.folder, changes)
    try:
        if changes:
            pair.store.call(
                "PATCH" if pair.is_stored else "PUT", pair.path, changes, version=pair.versions.get(SETTINGS)
            )
    except BadInput as error:
        raise BadInput("\n".join(f"{pair.folder.path}: {line}" for line in str(error).splitlines())) from None


def _send_document(pair: Pair, name: str) -> None:
    kind, _, own_name = name.partition("/")
    is_file, version = kind == "knowledge", pair.versions.get(name)
    path = f"{pair.path}/{LISTS[kind] if is_file else name}"
    if name in pair.in_folder:
        pair.store.call("PUT", path, pair.in_folder[name], version=version)
    else:
        with suppress(NotFound):
            pair.store.call("DELETE", path, version=version, name=own_name if is_file else None)
