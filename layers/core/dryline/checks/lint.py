"""What is wrong with a case before it runs, by asking each of its checks."""

from collections.abc import Iterator

from dryline.checks.arguments import impossible_arguments
from dryline.checks.base import Setup, checks_of
from dryline.model.base import Location
from dryline.model.case import Case
from dryline.model.team import Team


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
