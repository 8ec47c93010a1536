"""Putting a case's caller, clock and variables into a prompt."""

import re
from datetime import UTC, datetime

from dryline.model.values import as_text
from dryline.platforms.base import Session

_VARIABLE = re.compile(r"\{\{\s*([\w.]+)\s*\}\}")
_CLOCK = {"now", "date", "time", "month", "day", "year"}
_CALLER = "customer.number"


def moment_of(session: Session) -> datetime:
    as_of = session.case.context.as_of or datetime.fromtimestamp(session.journal.trial.opened_at, UTC)
    return session.team.locale.local(as_of)


def caller_of(session: Session) -> str:
    typed = session.case.context.calling_from
    return (session.team.locale.phone(typed) or typed) if typed else ""


def _values(session: Session) -> dict[str, str]:
    now = moment_of(session)
    date, time = f"{now:%A, %B} {now.day}, {now.year}", f"{now.hour % 12 or 12}:{now:%M %p}"
    clock = {"now": f"{date}, {time} {now:%Z}", "date": date, "time": time}
    parts = {"month": f"{now:%B}", "day": str(now.day), "year": str(now.year)}
    given = {name: as_text(value) for name, value in session.case.context.variables.items()}
    return clock | parts | {_CALLER: caller_of(session)} | given


def filled(template: str, session: Session) -> str:
    """In one pass, so that a value which looks like a variable stays text."""
    values = _values(session)
    return _VARIABLE.sub(lambda found: values.get(found[1], found[0]), template)


def filled_prompt(template: str, session: Session) -> str:
    """A prompt that has no place for the case's clock or caller is told them at its end."""
    named, context = set(_VARIABLE.findall(template)), session.case.context
    extra = ["It is now {{now}}."] * bool(context.as_of and not named & _CLOCK)
    extra += ["The caller's number is {{customer.number}}."] * bool(context.calling_from and _CALLER not in named)
    return filled("\n\n".join([template, *extra]), session)
