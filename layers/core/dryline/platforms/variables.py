"""Filling a case's caller, clock and variables into a prompt, and finding those that have no value."""

import re
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from typing import Any
from zoneinfo import ZoneInfo

from dryline.model.case import Case
from dryline.model.config import Agent
from dryline.model.values import as_text, dotted, leaves, to_json
from dryline.platforms.session import Session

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
_LIQUID_TAG = re.compile(r"\{%.*?%\}", re.DOTALL)
_VENDORS_OWN = re.compile(r"(?:call|customer|phoneNumber|transport|assistant|squad|chat|session)\.")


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
    """Fill in variables in one pass, so that a value which looks like a variable stays text."""
    named = flattened(values)
    return VARIABLE.sub(lambda found: as_text(named.get(found[1], found[0])), template)


def flattened(values: Mapping[str, Any]) -> dict[str, Any]:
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
    return bool(set(VARIABLE.findall(template)) - BUILT_IN - flattened(variables_of(session)).keys())


def variables_of(session: Session) -> dict[str, Any]:
    return session.agent.variables | session.team.variables | session.case.context.variables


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


def unfilled_variables(case: Case, agent: Agent) -> Iterator[str]:
    """Why the model would be shown braces, and so be tested on a prompt that no caller gets."""
    members = [text for member in agent.members.values() for text in (member.prompt, member.first_message)]
    texts = "\n".join(dict.fromkeys([agent.prompt, agent.first_message, *members]))
    if "{{" not in texts:
        return
    missing = set(VARIABLE.findall(texts)) - BUILT_IN - flattened(agent.variables | case.context.variables).keys()
    if missing and agent.platform != "prompt":
        # A vendor has values of its own, and its config can set more: in a tag, or from a tool's result.
        mentioned = " ".join([*_LIQUID_TAG.findall(texts), *re.findall(r'"(\w+)"', to_json(agent.definition))])
        elsewhere = {*re.findall(r"\w+", mentioned), "currentDateTime", "transcript", "forloop"}
        missing = {name for name in missing if not _VENDORS_OWN.match(name) and name.split(".")[0] not in elsewhere}
    for name in sorted(missing):
        advice = "set it in 'context.variables', or in the team's 'variables'"
        yield f"config {agent.config} has {{{{{name}}}}} in its prompt, with no value: {advice}"


def joined_prompt(prompts: Mapping[str, str]) -> str:
    """One text for all members, so that a change to any of them changes the hash."""
    if len(prompts) == 1:
        return next(iter(prompts.values()))
    return "\n\n".join(f"# {name}\n\n{prompt}" for name, prompt in prompts.items())
