"""Whether a run's process on this machine is still alive: it holds a lock, which the system frees if it is killed."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from dryline.model.run import Run
from dryline.runs.closing import NEVER_STARTED_SECONDS
from dryline_cli.local import home

_PATIENCE_SECONDS = 5


def _lock_file(run: str) -> Path:
    return home() / "running" / run


@contextmanager
def _locked(path: Path, seconds: float) -> Iterator[None]:
    # SQLite's lock works alike on every system, and between threads too.
    with closing(sqlite3.connect(path, timeout=seconds, isolation_level=None)) as lock:
        lock.execute("PRAGMA journal_mode = OFF")
        lock.execute("BEGIN EXCLUSIVE")
        yield


@contextmanager
def alive(run: str) -> Iterator[None]:
    path = _lock_file(run)
    path.parent.mkdir(parents=True, exist_ok=True)
    with _locked(path, _PATIENCE_SECONDS):
        path.with_suffix(".started").touch()  # Only now does a free lock mean a dead process.
        yield
    _forget(path)


def was_killed(run: Run) -> bool:
    path = _lock_file(run.id)
    if not path.with_suffix(".started").exists():
        return time.time() - run.created_at > NEVER_STARTED_SECONDS
    try:
        with _locked(path, 0):
            return True
    except sqlite3.OperationalError:
        return False


def forget_all_but(runs: list[str]) -> None:
    for started in (home() / "running").glob("*.started"):
        if started.stem not in runs:
            _forget(started.with_suffix(""))


def _forget(path: Path) -> None:
    path.with_suffix(".started").unlink(missing_ok=True)
    path.unlink(missing_ok=True)
