"""What is wrong with a case before it runs: what its checks say, and patterns that no call could match."""

from collections.abc import Iterator

from dryline.checks.base import Setup, checks_of
from dryline.errors import suggestion
from dryline.model.base import JsonObject, Location
from dryline.model.case import Case
from dryline.model.team import Team
from dryline.model.tools import Tool
from dryline.model.values import as_text, brief


def tools_named(case: Case) -> Iterator[tuple[Location, str]]:
    for index, recording in enumerate(case.replay):
        yield ("replay", index, "tool"), recording.tool
    for index, mock in enumerate(case.mocks):
        yield ("mocks", index, "tool"), mock.tool
        if mock.after:
            yield ("mocks", index, "after"), mock.after
    for index, check in enumerate(checks_of(case)):
        for where, tool in check.tools_named():
            yield ("checks", index, *where), tool


def case_mistakes(case: Case, team: Team) -> Iterator[tuple[Location, str]]:
    """What makes a case wrong for a team, once the config's tools have been added to it."""
    yield from ((where, team.no_tool(name)) for where, name in tools_named(case) if name not in team.tools)
    for index, check in enumerate(checks_of(case)):
        yield from ((("checks", index, *where), why) for where, why in check.mistakes(team))
    if case.context.calling_from and not team.locale.phone(case.context.calling_from):
        yield ("context", "calling_from"), team.not_a_number(case.context.calling_from)


def check_objections(setup: Setup) -> Iterator[tuple[Location, str]]:
    for index, check in enumerate(checks_of(setup.case)):
        yield from ((("checks", index), why) for why in check.objections(setup))


def impossible_checks(setup: Setup) -> Iterator[tuple[Location, str]]:
    """The checks that a run would pay for and could never pass."""
    for index, check in enumerate(checks_of(setup.case)):
        if why := next(iter(check.lint(setup)), None):
            yield ("checks", index), f"this can never pass: {why}"


def unused_mocks(case: Case, team: Team) -> Iterator[tuple[Location, str]]:
    """The mocks that no call could match. One with an `error` may be meant for arguments that the schema forbids."""
    for index, mock in enumerate(case.mocks):
        if not mock.error and (why := next(impossible_arguments(mock.tool, team.tool(mock.tool), mock.when), None)):
            yield ("mocks", index), f"this can never apply: {why}"


_JSON_TYPES: dict[str, tuple[type, ...]] = {
    "string": (str,),
    "integer": (int, float),
    "number": (int, float),
    "boolean": (bool,),
}


def impossible_arguments(name: str, tool: Tool, pattern: JsonObject, *, any_type: bool = False) -> Iterator[str]:
    """Why no call could match `pattern`, by the tool's schema. With `any_type`, 1 and "1" are the same."""
    schema = tool.parameters or {}
    properties = schema.get("properties") or {}
    for argument, value in pattern.items():
        if argument in tool.static or not properties:
            continue
        if argument not in properties:
            if not schema.get("additionalProperties"):
                yield f"{name} has no argument '{argument}'. {suggestion(argument, properties)}"
            continue
        declared = properties[argument] if isinstance(properties[argument], dict) else {}
        kind = str(declared.get("type"))
        if (
            not any_type
            and isinstance(value, str | int | float)
            and not isinstance(value, _JSON_TYPES.get(kind, object))
        ):
            advice = "put it in quotes" if kind == "string" else "take off any quotes"
            yield f"{name} takes '{argument}' as {kind}, so {brief(value)} cannot match: {advice}"
        choices = declared.get("enum")
        if isinstance(choices, list) and isinstance(value, str) and value not in map(as_text, choices):
            yield f"{name} does not take {value!r} as '{argument}'. {suggestion(value, map(str, choices))}"
