"""The laptop's dependencies: its store under DRYLINE_HOME, and secrets from the environment."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from threading import Thread

from dryline.deps import Deps
from dryline.formats.folder import Folder, read_folder
from dryline.model.base import JsonObject
from dryline.model.errors import BadInput
from dryline.model.secrets import Secrets
from dryline.store.records import Records
from dryline_cli.sqlite_store import FolderBlobs, SqliteTable


def home() -> Path:
    return Path(os.environ.get("DRYLINE_HOME") or ".dryline")


def local_deps(folder: Path | None = None, environ: Mapping[str, str] = os.environ) -> Deps:
    folder = folder or home()
    try:
        if not folder.exists():
            # Transcripts are for this user alone, and not for their repository.
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            (folder / ".gitignore").write_text("*\n")
    except OSError as error:
        raise BadInput(f"{folder}: {error.strerror}. Set DRYLINE_HOME to a folder that you can write to") from None
    records = Records(SqliteTable(folder / "dryline.db"), FolderBlobs(folder / "blobs"))
    deps = Deps(records, Secrets(lambda team, name: environ.get(name)), environ)

    def defer(event: JsonObject) -> None:
        import dryline_api  # Most commands never load the API.

        Thread(target=dryline_api.handle, args=(event, deps), daemon=True).start()

    deps.defer = defer
    return deps


def open_folders(deps: Deps, paths: Sequence[Path]) -> list[Folder]:
    folders: dict[str, Folder] = {}
    for folder in map(read_folder, paths):
        if (other := folders.setdefault(folder.team.id, folder)).path.resolve() != folder.path.resolve():
            raise BadInput(f"{folder.path} and {other.path} both have the id {folder.team.id}")
        deps.secrets.remember(folder.team.id, folder.team_file.inline_secrets)
    return list(folders.values())
