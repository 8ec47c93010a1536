"""How far a run has got: one line that updates on a terminal, an occasional line in a log."""

import sys
import time
from collections import Counter
from threading import Lock

from dryline.model.base import JsonObject
from dryline.model.values import counted
from dryline_cli.console import warn

_SECONDS_BETWEEN = {True: 0.1, False: 10}


class Progress:
    def __init__(self, label: str) -> None:
        self._label = label
        self._on_terminal = sys.stderr.isatty()
        self._lock = Lock()
        self._counts: Counter[str] = Counter()
        self._planned = 0
        self._shown_at = time.monotonic()
        self._closed = False
        self._has_waited = False

    def __call__(self, kind: str, detail: JsonObject) -> None:
        with self._lock:
            first = not self._planned
            if kind == "wave-planned":
                self._planned = detail["trials"]
            elif kind == "trial-finished":
                self._counts[detail["status"]] += 1
            elif kind == "run-waiting" and not self._has_waited:
                self._has_waited = True
                warn("waiting for other runs to free the vendor's lines. If one was killed, use `dryline sweep`")
            due = time.monotonic() - self._shown_at >= _SECONDS_BETWEEN[self._on_terminal]
            if (first or due) and self._planned and not self._closed:
                self._shown_at = time.monotonic()
                counts = "".join(f", {number} {status}" for status, number in sorted(self._counts.items()))
                line = f"{self._label}: {self._counts.total()} of {counted(self._planned, 'trial')} finished{counts}"
                sys.stderr.write(f"\r\x1b[K{line}" if self._on_terminal else f"{line}\n")
                sys.stderr.flush()

    def close(self) -> None:
        with self._lock:
            self._closed = True
            if self._on_terminal:
                sys.stderr.write("\r\x1b[K")
