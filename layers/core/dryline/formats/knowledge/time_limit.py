"""A limit on the time that reading one office file may take. Its size is no guide: a small one can take hours."""

import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from threading import Event, Lock, Thread, get_ident

from dryline.errors import TooLarge

SECONDS = 5.0
_LOOKS = 10
_TOOL = 4  # Python gives debuggers, coverage and profilers other numbers.
# Any other call could be a finaliser's, or be one that holds a lock.
_STOPPABLE = ("pypdf", "mammoth", "openpyxl", "xml.dom", "dryline.formats.knowledge")
_READING = Lock()


class _OutOfTime(BaseException):
    """The libraries catch `Exception` to work around a flaw, and would read on."""


@dataclass
class Deadline:
    at: float
    """In the thread's CPU time, so that waiting on a busy machine does not count."""


def read_in_time[T](file: str, read: Callable[[Deadline], T]) -> T:
    """Stop `read` soon after its deadline. Watching every call would slow it, so only one is watched now and then."""
    deadline, reader, is_done = Deadline(time.thread_time() + SECONDS), get_ident(), Event()

    def watch() -> None:
        while not is_done.wait(SECONDS / _LOOKS):
            sys.monitoring.set_events(_TOOL, sys.monitoring.events.PY_START)

    def on_call(*_: object) -> None:
        if get_ident() == reader and sys._getframe(1).f_globals.get("__name__", "").startswith(_STOPPABLE):
            sys.monitoring.set_events(_TOOL, sys.monitoring.events.NO_EVENTS)
            if time.thread_time() > deadline.at:
                raise _OutOfTime

    with _READING:
        sys.monitoring.use_tool_id(_TOOL, "dryline")
        sys.monitoring.register_callback(_TOOL, sys.monitoring.events.PY_START, on_call)
        (watcher := Thread(target=watch, daemon=True)).start()
        try:
            return read(deadline)
        except (_OutOfTime, Exception):  # A library may pass it on as an error of its own.
            if time.thread_time() <= deadline.at:
                raise
            why = f"reading this takes more than {SECONDS:g} s. Save only what callers ask about, as text or CSV"
        finally:
            is_done.set()
            watcher.join()
            sys.monitoring.set_events(_TOOL, sys.monitoring.events.NO_EVENTS)
            sys.monitoring.free_tool_id(_TOOL)
    raise TooLarge(f"{file}: {why}")
