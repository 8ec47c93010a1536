"""Putting a case's caller, clock and variables into a prompt."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any
from zoneinfo import ZoneInfo

from dryline.model.values import as_text, dotted, leaves
from dryline.platforms.base import Session

VARIABLE = re.compile(r"\{\{\s*([\w.]+(?:[ -][\w.]+)*)\s*\}\}")
BUILT_IN = frozenset(
    {"now", "date", "time", "month", "day", "year", "customer.number"}
    | {"system__caller_id", "system__time", "system__time_utc", "system__timezone"}
)
_MENTIONS_CLOCK = re.compile(r"\{[{%][^{}]*(?<![\w.])(now|date|time|month|day|year|currentDateTime|system__time)")
_MENTIONS_CALLER = re.compile(r"\{[{%][^{}]*(customer\.number|system__caller_id)")
_LIQUID_DATE = re.compile(
    r"""\{\{\s*["']?now["']?\s*\|\s*date:\s*["']((?:[^%"'{}]|%-?[AaBbdHIMmpSYy])*)["']\s*(?:,\s*["']([\w/+-]+)["']\s*)?\}\}"""
)


def moment_of(session: Session) -> datetime:
    as_of = session.case.context.as_of or datetime.fromtimestamp(session.journal.trial.opened_at, UTC)
    return session.team.locale.local(as_of)


def caller_of(session: Session) -> str:
    typed = session.case.context.calling_from
    return (session.team.locale.phone(typed) or typed) if typed else ""


def clock_values(now: datetime) -> dict[str, str]:
    date, time = f"{now:%A, %B} {now.day}, {now.year}", f"{now.hour % 12 or 12}:{now:%M %p}"
    clock = {"now": f"{date}, {time} {now:%Z}", "date": date, "time": time}
    return clock | {"month": f"{now:%B}", "day": str(now.day), "year": str(now.year)}


def system_values(session: Session) -> dict[str, str]:
    """The caller and the clock, under ElevenLabs' names."""
    now = moment_of(session)
    return {
        "system__caller_id": caller_of(session),
        "system__time": f"{now:%A, %H:%M %d %B %Y}",
        "system__time_utc": now.astimezone(UTC).isoformat(),
        "system__timezone": session.team.timezone,
    }


def substituted(template: str, values: Mapping[str, Any]) -> str:
    """In one pass, so that a value which looks like a variable stays text."""
    named = by_name(values)
    return VARIABLE.sub(lambda found: as_text(named.get(found[1], found[0])), template)


def by_name(values: Mapping[str, Any]) -> dict[str, Any]:
    """The values, and those inside them under names such as `customer.name`."""
    return {dotted(path): leaf for path, leaf in leaves(dict(values))} | dict(values)


def with_dates(template: str, now: datetime) -> str:
    """Fills in Liquid's `{{"now" | date: FORMAT, ZONE}}`, for the format codes that every system has."""

    def date(found: re.Match[str]) -> str:
        try:
            there = now.astimezone(ZoneInfo(found[2] or "UTC"))
        except (KeyError, ValueError, OSError):
            return found[0]
        return there.strftime(re.sub(r"%-([dHIMmSy])", lambda code: str(int(there.strftime(f"%{code[1]}"))), found[1]))

    return _LIQUID_DATE.sub(date, template)


def filled(template: str, session: Session) -> str:
    now = moment_of(session)
    built_in = clock_values(now) | system_values(session) | {"customer.number": caller_of(session)}
    return substituted(with_dates(template, now), built_in | variables_of(session))


def is_unfilled(template: str, session: Session) -> bool:
    """Whether it names a variable that has no value."""
    return bool(set(VARIABLE.findall(template)) - BUILT_IN - by_name(variables_of(session)).keys())


def variables_of(session: Session) -> dict[str, Any]:
    return session.agent.variables | session.case.context.variables


def missing_context(template: str, session: Session) -> str:
    """What a prompt with no place for the case's clock or caller is told at its end."""
    context, lines = session.case.context, ""
    if context.as_of and not _MENTIONS_CLOCK.search(template):
        lines += f"\n\nIt is now {clock_values(moment_of(session))['now']}."
    if context.calling_from and not _MENTIONS_CALLER.search(template):
        lines += f"\n\nThe caller's number is {caller_of(session)}."
    return lines


def filled_prompt(template: str, session: Session) -> str:
    return filled(template, session) + missing_context(template, session)
