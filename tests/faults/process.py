"""The `dryline` command in a process of its own, which can be killed, and whose store can be made to fail."""

import multiprocessing
import os
import random
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from multiprocessing.connection import wait
from typing import Any

from dryline import client
from dryline.errors import Outage
from dryline.local.home import local_deps
from dryline.local.sqlite_store import SqliteTable
from dryline.platforms import vendor_api
from dryline.platforms.elevenlabs import conversation
from dryline.platforms.vapi import chat
from dryline_cli.main import main

_LONGEST_SECONDS = 300
_WRITES = ("put", "delete")

# Imports are most of a short command's cost, so each process is forked from one that has done them.
_PROCESSES = multiprocessing.get_context("forkserver")
_PROCESSES.set_forkserver_preload([__name__, "tests.faults.warm"])


@dataclass(frozen=True)
class Conditions:
    seed: int = 0
    store_fault_rate: float = 0
    kill_at_write: int | None = None
    """The process is killed on reaching this write to the store, counted from 0."""
    timeout_seconds: float = 20
    an_hour_later: bool = False
    """By then a sweep no longer waits for an unconfirmed object to appear, a call to end or a run to start."""
    sabotage: Callable[[], None] | None = None
    """Breaks the product, to show that a check notices."""
    dynamo: Any = None
    """A `DynamoStore`, in place of SQLite."""


class Process:
    def __init__(self, log, conditions, *args, main=main):
        self._log = log
        log.touch()  # It may be killed before it writes.
        self._news, theirs = _PROCESSES.Pipe()
        arguments = (main, [*map(str, args)], dict(os.environ), log, conditions, theirs)
        self._process = _PROCESSES.Process(target=_command, args=arguments, daemon=True)
        self._process.start()
        self.store_faults = []

    def kill(self):
        """With SIGKILL."""
        self._process.kill()

    def wait(self):
        """Its exit code, which is negative if it was killed."""
        give_up_at = time.monotonic() + _LONGEST_SECONDS
        while ready := wait([self._news, self._process.sentinel], give_up_at - time.monotonic()):
            try:
                news = self._news.recv() if self._news in ready else None
            except EOFError:
                news = None
            if news is None:
                self._process.join()
                return self._process.exitcode
            self.kill() if news == "kill" else self.store_faults.append(news)
        self.kill()
        raise AssertionError(f"the command hung:\n{self.output}")

    @property
    def output(self):
        return self._log.read_text(encoding="utf-8")


def _command(main, args, environ, log, conditions, news):
    os.environ.clear()
    os.environ.update(environ)
    tempfile.tempdir = None
    sys.stdout = sys.stderr = log.open("w", encoding="utf-8", buffering=1)
    vendor_api.FIRST_PAUSE_SECONDS = 0.01
    vendor_api.REQUEST_SECONDS = conditions.timeout_seconds
    chat.TURN_SECONDS = conversation.TURN_SECONDS = conditions.timeout_seconds * 2
    if conditions.an_hour_later:
        client.local_deps = _an_hour_later
    if conditions.dynamo:
        conditions.dynamo.replace_sqlite(conditions.timeout_seconds)
    if conditions.sabotage:
        conditions.sabotage()
    _unsettle_the_store(conditions, news)
    sys.argv = ["dryline", *args]
    main()


def _an_hour_later(home):
    deps = local_deps(home)
    deps.clock = lambda: time.time() + 3_600
    return deps


def _unsettle_the_store(conditions, news):
    chance, writes = random.Random(conditions.seed), count()

    def unsettled(name, request):
        def faulty(*args):
            if name in _WRITES and next(writes) == conditions.kill_at_write:
                news.send("kill")
                time.sleep(_LONGEST_SECONDS)
            if chance.random() >= conditions.store_fault_rate:
                return request(*args)
            news.send(fault := chance.choice(["error", "lost reply", "stall", "throttle"]))
            if fault in ("stall", "throttle"):
                time.sleep(0.3)
            if fault == "stall":
                return request(*args)
            if fault == "lost reply":
                request(*args)
            raise Outage(f"the store failed: {fault}")

        return faulty

    for name in ("get", "query", *_WRITES):
        setattr(SqliteTable, name, unsettled(name, getattr(SqliteTable, name)))
