"""Whether a run's process on this machine is still alive: it holds a lock, which the system frees if it is killed."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from dryline.deps import Deps
from dryline.model.run import Run
from dryline.runs.cleanup import Cleanup
from dryline.runs.closing import NEVER_STARTED_SECONDS
from dryline.runs.sweep import sweep_in_detail
from dryline_cli.local import home

_PATIENCE_SECONDS = 5


def _locks(store: Path) -> Path:
    return store / "running"


@contextmanager
def _locked(path: Path, seconds: float) -> Iterator[None]:
    # SQLite's lock works alike on every system, and between threads too.
    with closing(sqlite3.connect(path, timeout=seconds, isolation_level=None)) as lock:
        lock.execute("PRAGMA journal_mode = OFF")
        lock.execute("BEGIN EXCLUSIVE")
        yield


@contextmanager
def alive(run: str) -> Iterator[None]:
    path = _locks(home()) / run
    path.parent.mkdir(parents=True, exist_ok=True)
    with _locked(path, _PATIENCE_SECONDS):
        path.with_suffix(".started").touch()  # Only now does a free lock mean a dead process.
        yield
    _forget(path)


def sweep_killed_runs(deps: Deps, store: Path) -> Cleanup:
    """Close the runs of this store whose process is gone, and remove what they left."""
    # Listed first, so that a run which starts meanwhile keeps its lock.
    started = [each.with_suffix("") for each in _locks(store).glob("*.started")]
    cleanup = sweep_in_detail(deps, lambda run: _was_killed(store, run))
    unfinished = deps.runs.unfinished()
    for path in started:
        if path.name not in unfinished:
            _forget(path)
    return cleanup


def _was_killed(store: Path, run: Run) -> bool:
    path = _locks(store) / run.id
    if not path.with_suffix(".started").exists():
        return time.time() - run.created_at > NEVER_STARTED_SECONDS
    try:
        with _locked(path, 0):
            return True
    except sqlite3.OperationalError:
        return False


def _forget(path: Path) -> None:
    path.with_suffix(".started").unlink(missing_ok=True)
    path.unlink(missing_ok=True)
