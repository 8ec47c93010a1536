"""The laptop's dependencies: its store under DRYLINE_HOME, and secrets from the environment."""

import os
import re
import sys
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from threading import Thread

from dryline.deps import Deps
from dryline.errors import BadInput
from dryline.formats.files import os_errors_as_bad_input, write_text
from dryline.local.driver import Driver, alive, execution_status
from dryline.local.sqlite_store import RETENTION_SETTING, FolderBlobs, SqliteTable, sqlite_table
from dryline.model.base import JsonObject
from dryline.model.secrets import Secrets
from dryline.operations.jobs import JOB, do_job
from dryline.store.records import DEFAULT_DAYS, Records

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
        with os_errors_as_bad_input():
            if not folder.exists():
                make_home(folder)
    except BadInput as error:
        raise BadInput(f"{error}. Set DRYLINE_HOME to a folder that you can write to") from None
    records = Records(SqliteTable(folder / _DATABASE, days, lambda: deps.clock()), FolderBlobs(folder / "blobs"))
    deps: Deps = Deps(records, Secrets(lambda team, name: environ.get(name)), environ)

    deps.defer = partial(_defer, deps)
    deps.execute = lambda run: deps.shared(Driver).start(run)
    deps.execution_status = partial(execution_status, deps)
    deps.alive = partial(alive, deps)
    deps.teams_with_runs = lambda: [each.removeprefix("runs#") for each in sqlite_table(deps).partitions("runs#")]
    return deps


def _defer(deps: Deps, event: JsonObject) -> None:
    def work() -> None:
        with alive(deps, JOB + event["job"]):
            do_job(deps, event)

    Thread(target=work, daemon=True).start()


def make_home(folder: Path) -> None:
    """Make the store's folder. Transcripts are for this user alone, and not for their repository."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        write_text(folder / ".gitignore", "*\n", overwrite=True)
    except BadInput:
        folder.rmdir()  # Or the next command would take it for finished.
        raise
