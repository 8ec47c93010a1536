"""The failures that Dryline explains in a sentence. Anything else is a bug."""

from collections.abc import Iterable
from difflib import get_close_matches


class DrylineError(Exception):
    exit_code = 2
    http_status = 400


class BadInput(DrylineError):
    """The user can fix it. The message names the place and the cause, one problem a line."""


class Unauthorized(DrylineError):
    http_status = 401


class Forbidden(DrylineError):
    http_status = 403


class NotFound(BadInput):
    http_status = 404


class Conflict(DrylineError):
    """Someone else changed it first."""

    http_status = 409


class Closed(DrylineError):
    """The trial takes no more calls."""

    http_status = 410


class TooLarge(BadInput):
    http_status = 413


class Outage(DrylineError):
    """A model, vendor, dispatcher or store let us down. It says nothing about the agent."""

    exit_code = 3
    http_status = 503


class AgentFault(DrylineError):
    """The agent under test crashed, hung or answered nonsense, which fails its trial."""


class SimulatorFault(Outage):
    """The simulated caller misbehaved."""


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest right name, or else lists the choices."""
    by_folded = {each.casefold(): each for each in known}
    if nearest := get_close_matches(name.casefold(), by_folded, n=1):
        return f"Did you mean '{by_folded[nearest[0]]}'?"
    names = sorted(by_folded.values())
    return f"Choose from: {', '.join(names[:20])}{', …' if len(names) > 20 else ''}." if names else "There are none."
