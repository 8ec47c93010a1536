"""Slowing every thread down together while an endpoint refuses for being asked too often."""

import re
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from threading import Lock

PATIENCE_SECONDS = 300
_LONGEST_GUESS_SECONDS = 30
_LONGEST_GAP_SECONDS = 2
_FORGET_AFTER_SECONDS = 60
_RETRY_DELAY = re.compile(r'"retryDelay":\s*"(\d+(?:\.\d+)?)s"')  # Gemini's, which sends no header.
# Not the word "quota": Gemini and Azure use it of a minute's allowance too.
_EXHAUSTED = re.compile(r"insufficient_quota|spend_limit|PerDay|per-day|limit: 0\b|Request too large")


def is_rate_limit(status: int, body: str) -> bool:
    """Whether waiting a little would help. It would not for a spent balance, or a request above a minute's limit."""
    if status == 429:
        return not _EXHAUSTED.search(body)
    return status == 529 or (status == 503 and "overloaded" in body)


def pause_asked_for(headers: Mapping[str, str], body: str, now: float) -> float | None:
    """In seconds."""
    with suppress(KeyError, ValueError):
        return max(0, float(headers["retry-after-ms"]) / 1000)
    with suppress(KeyError, ValueError):
        return max(0, float(headers["retry-after"]))
    with suppress(KeyError, ValueError):
        return max(0, parsedate_to_datetime(headers["retry-after"]).timestamp() - now)
    return float(found[1]) if (found := _RETRY_DELAY.search(body)) else None


class Pace:
    """When requests to one model may start. A refusal pauses them all and spaces them out; answers close the gap."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._next_at = 0.0
        self._gap = 0.0
        self._slowed_at = 0.0
        self._refused_since: float | None = None

    def take_turn(self, now: float) -> float:
        """Returns 0 if a request may start, or else the seconds to wait before asking again."""
        with self._lock:
            if now < self._next_at:
                return self._next_at - now
            if now > self._next_at + _FORGET_AFTER_SECONDS:
                self._gap, self._refused_since = 0, None
            self._next_at = now + self._gap if self._gap else 0
            return 0

    def note_answer(self) -> None:
        with self._lock:
            self._refused_since = None
            self._gap = self._gap * 0.8 if self._gap > 0.001 else 0

    def note_refusal(self, sent_at: float, now: float, pause: float | None) -> bool:
        """Returns whether to try again: not if the endpoint would then have answered nobody for too long."""
        with self._lock:
            if self._refused_since is None:
                self._refused_since = now
            refused_for = now - self._refused_since
            pause = pause or min(max(1, refused_for), _LONGEST_GUESS_SECONDS)
            if refused_for + pause > PATIENCE_SECONDS:
                return False
            if sent_at >= self._slowed_at:  # Requests that were already under way tell nothing new.
                self._slowed_at, self._gap = now, min(max(2 * self._gap, pause / 20), pause, _LONGEST_GAP_SECONDS)
            self._next_at = max(self._next_at, now + pause)
            return True
