"""The laptop's dependencies: its store under DRYLINE_HOME, and secrets from the environment."""

import os
import re
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from threading import Thread

from dryline.deps import Deps
from dryline.formats.files import write_text
from dryline.formats.folder import Folder, read_folder
from dryline.formats.listing import explaining_os_errors
from dryline.model.base import JsonObject
from dryline.model.errors import BadInput
from dryline.model.secrets import Secrets
from dryline.store.records import Records
from dryline.store.retention import DEFAULT_DAYS
from dryline_cli.sqlite_store import FolderBlobs, SqliteTable

RETENTION_SETTING = "DRYLINE_RETENTION_DAYS"
_FOREVER_DAYS = 10**7
_DATABASE = "dryline.db"


def home() -> Path:
    return Path(os.environ.get("DRYLINE_HOME") or ".dryline")


def homes_in_reach() -> list[Path]:
    """The stores that a command would have used in this folder, or in one above it. Another user's do not count."""
    here = Path.cwd()
    above = [each / home() for each in here.parents]
    found = [each for each in (here / home(), *above) if os.access(each / _DATABASE, os.R_OK)]
    return list(dict.fromkeys(each.resolve() for each in found if each == here / home() or _is_ours(each)))


def _is_ours(folder: Path) -> bool:
    return sys.platform == "win32" or folder.stat().st_uid == os.geteuid()


def _retention_days(environ: Mapping[str, str]) -> int:
    typed = environ.get(RETENTION_SETTING, "").strip() or str(DEFAULT_DAYS)
    if typed.lower() == "forever":
        return _FOREVER_DAYS
    if not re.fullmatch(r"[1-9][0-9]{0,5}", typed):
        raise BadInput(f"{RETENTION_SETTING} is {typed[:60]!r}: write a whole number of days, from 1, or 'forever'")
    return int(typed)


def local_deps(folder: Path | None = None, environ: Mapping[str, str] = os.environ) -> Deps:
    folder, days = folder or home(), _retention_days(environ)
    try:
        with explaining_os_errors():
            if not folder.exists():
                make_home(folder)
    except BadInput as error:
        raise BadInput(f"{error}. Set DRYLINE_HOME to a folder that you can write to") from None
    records = Records(SqliteTable(folder / _DATABASE, days, lambda: deps.clock()), FolderBlobs(folder / "blobs"))
    deps: Deps = Deps(records, Secrets(lambda team, name: environ.get(name)), environ)

    def defer(event: JsonObject) -> None:
        import dryline_api  # Most commands never load the API.

        Thread(target=dryline_api.handle, args=(event, deps), daemon=True).start()

    deps.defer = defer
    return deps


def make_home(folder: Path) -> None:
    """Transcripts are for this user alone, and not for their repository."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        write_text(folder / ".gitignore", "*\n", overwrite=True)
    except BadInput:
        folder.rmdir()  # Or the next command would take it for finished.
        raise


def open_folders(deps: Deps, paths: Sequence[Path]) -> list[Folder]:
    folders: dict[str, Folder] = {}
    for folder in map(read_folder, paths):
        if (other := folders.setdefault(folder.team.id, folder)).path.resolve() != folder.path.resolve():
            raise BadInput(f"{folder.path} and {other.path} both have the id {folder.team.id}")
        deps.secrets.remember(folder.team.id, folder.team_file.inline_secrets)
    return list(folders.values())
