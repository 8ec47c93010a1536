"""The client's events on the terminal: notes, and a line of progress that updates, or in a log recurs."""

import sys
import time
from collections import Counter
from math import inf
from threading import Lock
from typing import Any

from dryline.client import Client
from dryline.model.base import JsonObject
from dryline.model.values import counted
from dryline_cli.console import complain, say, warn

_SECONDS_BETWEEN = {True: 0.1, False: 10}
_SEVERAL = "several teams"
_WAITING = {
    "run-waiting": "waiting for other runs to free the vendor's lines. If one was killed, use `dryline sweep`",
    "line-waiting": "waiting for a test line. If the run that has it was killed, use `dryline sweep` where that ran",
}


def open_client(remote: str | None, **settings: Any) -> Client:
    """A client whose events are printed."""
    return Client(remote, on_event=Progress(), **settings)


class Progress:
    def __init__(self) -> None:
        self._on_terminal = sys.stderr.isatty()
        self._lock = Lock()
        self._labels: list[str] = []
        self._begin(None)

    def _begin(self, label: str | None) -> None:
        self._label, self._planned, self._counts = label, dict[str, int](), Counter[str]()
        self._shown_at, self._told = -inf, set[str]()

    def __call__(self, kind: str, detail: JsonObject) -> None:
        with self._lock:
            if kind in ("note", "warning", "problem", "ended") and self._on_terminal:
                sys.stderr.write("\r\x1b[K")
            match kind:
                case "started" | "ended":
                    is_joining = bool(self._labels)
                    (self._labels.append if kind == "started" else self._labels.remove)(detail["label"])
                    if is_joining and self._labels:
                        self._label = _SEVERAL
                    else:
                        self._begin(next(iter(self._labels), None))
                case "experiment-planned":
                    say(detail["text"])
                case "note":
                    say(f"note: {detail['text']}", "yellow")
                case "warning" | "problem":
                    (warn if kind == "warning" else complain)(detail["text"])
                case "run-crashed" if self._label is None:  # Under `serve`, no command waits to show it.
                    sys.stderr.write(detail["traceback"])
                case "run-refused" | "audit-refused":
                    warn(f"{detail['team']}: a schedule did not start: {detail['reason']}")
                case "wave-planned":
                    self._planned[detail["run"]] = max(self._planned.get(detail["run"], 0), detail["trials"])
                case "trial-finished":
                    self._counts[detail["status"]] += 1
                case _ if kind in _WAITING.keys() - self._told:
                    self._told.add(kind)
                    warn(_WAITING[kind])
            self._show()

    def _show(self) -> None:
        if len(self._planned) < len(self._labels) and not self._counts:  # The other teams' plans are about to come.
            return
        if self._label and self._planned and time.monotonic() - self._shown_at >= _SECONDS_BETWEEN[self._on_terminal]:
            self._shown_at = time.monotonic()
            counts = "".join(f", {number} {status}" for status, number in sorted(self._counts.items()))
            planned = counted(sum(self._planned.values()), "trial")
            label = counted(len(self._planned), "team") if self._label == _SEVERAL else self._label
            line = f"{label}: {self._counts.total()} of {planned} finished{counts}"
            sys.stderr.write(f"\r\x1b[K{line}" if self._on_terminal else f"{line}\n")
            sys.stderr.flush()
