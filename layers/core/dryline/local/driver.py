"""The laptop's stand-in for Step Functions: a run's steps in the state machine's order, and whether it is alive.

A live run holds a lock, which the system frees if its process is killed.
"""

import sqlite3
import traceback
from collections.abc import Iterator
from concurrent.futures import Future, wait
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from threading import Lock
from urllib.parse import urlsplit

from dryline.deps import Deps
from dryline.errors import DrylineError
from dryline.local.expiry import expire_after
from dryline.local.sqlite_store import sqlite_table
from dryline.model.run import RunResult
from dryline.platforms.scratch import ScratchRegistry
from dryline.runs.teardown import tear_down
from dryline.runs.waves import first_wave, next_wave
from dryline.runs.worker import launch_shard
from dryline.threads import background, map_concurrently, wait_for

INTERRUPTED = "interrupted before the gate was decided"
_SECONDS_TO_WIND_DOWN = 10
_SECONDS_TO_LOCK = 5
_RESULTS_KEPT = 50


class Driver:
    """Drives each run on a thread of its own, so that Ctrl-C never lands in a write or a teardown."""

    def __init__(self, deps: Deps) -> None:
        self._deps = deps
        self._lock = Lock()
        self.drives: dict[str, Future[RunResult]] = {}

    def start(self, run: str) -> None:
        with self._lock:
            for ended in [each for each, driving in self.drives.items() if driving.done()][:-_RESULTS_KEPT]:
                del self.drives[ended]
            if run not in self.drives:
                self.drives[run] = background(partial(drive, self._deps, run))

    def wait(self, run: str) -> RunResult | None:
        """Wait until a run of this process is torn down. Once `deps.stopping` is set, two more Ctrl-Cs end the wait."""
        if (driving := self.drives.get(run)) is None:
            return None
        try:
            return wait_for(driving)
        except KeyboardInterrupt:
            if not self._deps.stopping.is_set():
                raise
            self._deps.warn("still tearing down. Ctrl-C again leaves the rest to the next run")
            self.drives.pop(run, None)
            return wait_for(driving)

    def stop(self) -> None:
        """Interrupt the runs that are still going, and wait for their teardown."""
        for run in [run for run, driving in list(self.drives.items()) if not driving.done()]:
            self._deps.stopping.set()
            self.wait(run)


def drive(deps: Deps, run: str) -> RunResult:
    """Take a stored run to its end, or until `deps.stopping` is set. It is always torn down."""
    with alive(deps, run):
        fault: str | None = "Dryline itself failed"
        try:
            fault = _await_steps(deps, run)
        except DrylineError as error:
            fault = str(error)
        except Exception:
            deps.publish("run-crashed", {"run": run, "traceback": traceback.format_exc()})
            raise
        finally:
            result = tear_down(deps, run, fault)
    expire_after(deps, result)
    return result


def _await_steps(deps: Deps, run: str) -> str | None:
    steps = background(partial(_steps, deps, run))
    while not (steps.done() or deps.stopping.is_set()):
        wait([steps], 0.05)
    if not deps.stopping.is_set():
        steps.result()
        return None
    if ScratchRegistry(deps.records).of(run):
        wait([steps], _SECONDS_TO_WIND_DOWN)  # An object that is being created has no id to delete yet.
    return INTERRUPTED


def _steps(deps: Deps, run: str) -> None:
    step = first_wave(deps, run)
    while not step.done:
        map_concurrently(partial(launch_shard, deps, run), step.shards, len(step.shards))
        if deps.stopping.wait(step.wait_seconds):
            return
        step = (first_wave if step.generating else next_wave)(deps, run)


def execution_status(deps: Deps, run: str) -> str | None:
    lock = _lock_file(deps, run)
    if not lock.with_suffix(".started").exists():
        return None
    return "RUNNING" if _is_held(lock) else "KILLED"


def _is_held(lock: Path) -> bool:
    try:
        with locked(lock, 0):
            return False
    except sqlite3.OperationalError:
        return True


@contextmanager
def alive(deps: Deps, name: str) -> Iterator[None]:
    """Hold the lock of a run or a job. If the work does not reach its end, a sweep finds it `KILLED`."""
    lock = _lock_file(deps, name)
    lock.parent.mkdir(parents=True, exist_ok=True)
    with locked(lock, _SECONDS_TO_LOCK):
        lock.with_suffix(".started").touch()  # Only now does a free lock mean a dead process.
        yield
    forget(deps, name)


@contextmanager
def served_at(deps: Deps, url: str) -> Iterator[None]:
    """Let other commands on this store see that `url` is this very store."""
    lock = _port_lock(deps, url)
    lock.parent.mkdir(parents=True, exist_ok=True)
    try:
        with locked(lock, _SECONDS_TO_LOCK):
            yield
    finally:
        lock.unlink(missing_ok=True)


def is_served_at(deps: Deps, url: str) -> bool:
    """A server listens on this one loopback address, so another may be a different program on the same port."""
    is_here = urlsplit(url).hostname in ("127.0.0.1", "localhost")
    return is_here and (lock := _port_lock(deps, url)).exists() and _is_held(lock)


def _port_lock(deps: Deps, url: str) -> Path:
    return sqlite_table(deps).path.parent / "ports" / str(urlsplit(url).port)


def killed(deps: Deps) -> list[str]:
    """The runs and jobs whose locks nobody holds."""
    started = [each.stem for each in _lock_file(deps, "").glob("*.started")]
    return [name for name in started if execution_status(deps, name) == "KILLED"]


@contextmanager
def locked(path: Path, seconds: float) -> Iterator[None]:
    """Hold an exclusive lock on a file. SQLite's works alike on every system, and between threads too."""
    with closing(sqlite3.connect(path, timeout=seconds, isolation_level=None)) as lock:
        lock.execute("PRAGMA journal_mode = OFF")
        lock.execute("BEGIN EXCLUSIVE")
        yield


def _lock_file(deps: Deps, run: str) -> Path:
    return sqlite_table(deps).path.parent / "running" / run


def forget(deps: Deps, name: str) -> None:
    lock = _lock_file(deps, name)
    lock.with_suffix(".started").unlink(missing_ok=True)
    lock.unlink(missing_ok=True)
