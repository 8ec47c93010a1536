"""Teams, and the sections of them that are edited alone."""

from collections.abc import Callable
from typing import Any

from pydantic import Field

from dryline.deps import Deps
from dryline.intercept.directory import Directory
from dryline.model.base import Authored, JsonObject, Record
from dryline.model.errors import BadInput, NotFound
from dryline.model.suite import Schedule
from dryline.model.team import Team
from dryline.store.keys import Key
from dryline.store.shelves import Versioned, require_version, versioned
from dryline.store.teams import DefaultMocks
from dryline.web.access import needs
from dryline.web.addresses import misrouted_on_hooks, out_of_reach
from dryline.web.known_tools import knowing_tools
from dryline.web.mistakes import parsed, refuse_mistakes
from dryline.web.paging import PAGE, Cursor, Limit, Page, page_of
from dryline.web.privileges import check_team_change, team_as_seen, tools_as_seen

CHANGED_BY_NAME = ("configs", "tools", "suites")


class TeamHeading(Record):
    id: str
    timezone: str
    default_config: str | None
    configs: list[str]
    suites: list[str]


class Tools(Record):
    tools: dict[str, JsonObject]
    unread: list[str]
    """Why the tools of a config are missing."""


class Schedules(Authored):
    schedules: list[Schedule] = Field(default_factory=list)


def teams_of(deps: Deps, asker: Key, after: str | None = None) -> list[Team]:
    """Those that this key may see."""
    if asker.team is None:
        return list(deps.teams.after(after))
    return [deps.teams.as_written(asker.team)] if asker.team > (after or "") else []


@needs("viewer")
def list_teams(deps: Deps, asker: Key, *, cursor: Cursor = None, limit: Limit = PAGE) -> Page[TeamHeading]:
    """The teams that this key may see."""
    headings = (
        TeamHeading(
            id=team.id,
            timezone=team.timezone,
            default_config=team.default_config,
            configs=list(team.configs),
            suites=list(team.suites),
        )
        for team in teams_of(deps, asker, cursor)
    )
    return page_of(headings, limit, lambda each: each.id)


@needs("viewer")
def get_team(deps: Deps, asker: Key, team: str) -> Versioned[JsonObject]:
    """Only an admin is shown addresses, headers, secrets' names, vendors' ids and agent definitions."""
    return _as_seen(asker, deps.teams.as_written(team))


@needs("admin")
def save_team(deps: Deps, asker: Key, team: Team, *, version: str | None = None) -> Versioned[JsonObject]:
    """Make a team, or with `version` replace it."""

    def replaced(before: Team | None) -> Team:
        if before != team:
            require_version(f"team '{team.id}'", versioned(before).version if before else None, version)
        return team

    return _as_seen(asker, _store(deps, asker, team.id, replaced))


@needs("editor")
def change_team(deps: Deps, asker: Key, team: str, changes: JsonObject, *, version: str) -> Versioned[JsonObject]:
    """Replace the keys given, and within `configs`, `tools` and `suites` the names given. Null removes one."""
    return _as_seen(asker, _change(deps, asker, team, changes, version, lambda before: before))


@needs("viewer")
def list_tools(deps: Deps, asker: Key, team: str) -> Tools:
    """The tools that mocks and checks may name, including those that only a config knows of."""
    known, unread = knowing_tools(deps, deps.teams.as_written(team))
    return Tools(tools=tools_as_seen(known), unread=unread)


@needs("viewer")
def get_schedules(deps: Deps, asker: Key, team: str) -> Versioned[Schedules]:
    return versioned(_schedules(deps.teams.as_written(team)))


@needs("editor")
def save_schedules(deps: Deps, asker: Key, team: str, schedules: Schedules, *, version: str) -> Versioned[Schedules]:
    changes = {"schedules": schedules.as_written().get("schedules")}
    return versioned(_schedules(_change(deps, asker, team, changes, version, _schedules)))


@needs("viewer")
def get_team_defaults(deps: Deps, asker: Key, team: str) -> Versioned[DefaultMocks]:
    return versioned(_defaults(deps.teams.as_written(team)))


@needs("editor")
def save_team_defaults(
    deps: Deps, asker: Key, team: str, defaults: DefaultMocks, *, version: str
) -> Versioned[DefaultMocks]:
    changes = {"default_mocks": defaults.as_written().get("mocks")}
    return versioned(_defaults(_change(deps, asker, team, changes, version, _defaults)))


def _schedules(team: Team) -> Schedules:
    return Schedules(schedules=team.schedules)


def _defaults(team: Team) -> DefaultMocks:
    return DefaultMocks(mocks=team.default_mocks)


def _as_seen(asker: Key, team: Team) -> Versioned[JsonObject]:
    return Versioned(version=versioned(team).version, value=team_as_seen(asker, team))


def changed(team: Team, changes: JsonObject) -> Team:
    data = team.as_written()
    for key, value in changes.items():
        if key in CHANGED_BY_NAME and isinstance(value, dict):
            value = {name: each for name, each in (data.get(key, {}) | value).items() if each is not None}
        data[key] = value
    if data["id"] != team.id:
        refuse_mistakes([(("id",), "a team's id cannot change")])
    return parsed(Team.model_validate, data)


def _change(deps: Deps, asker: Key, team: str, changes: JsonObject, version: str, part: Callable[[Team], Any]) -> Team:
    """`version` is that of one `part`, so edits to different parts never conflict."""

    def change(before: Team | None) -> Team:
        if before is None:
            raise NotFound(f"there is no team '{team}'")
        after = changed(before, changes)
        if after != before:
            require_version(f"team '{team}'", versioned(part(before)).version, version)
        return after

    return _store(deps, asker, team, change)


def _store(deps: Deps, asker: Key, team: str, change: Callable[[Team | None], Team]) -> Team:
    replaced: Team | None = None

    def checked(before: Team | None) -> Team:
        nonlocal replaced
        replaced, after = before, change(before)
        check_team_change(asker, before, after)
        refuse_mistakes(out_of_reach(deps, before, after))
        refuse_mistakes(misrouted_on_hooks(deps, before, after))
        named = {name for mock in after.default_mocks for name in (mock.tool, mock.after) if name}
        known, unread = knowing_tools(deps, after, named)
        refuse_mistakes((where, " ".join([why, *unread])) for where, why in known.mistakes_in_defaults())
        return after

    stored = deps.teams.change(team, checked)
    deps.shared(Directory).put_in_force(replaced, stored)
    try:
        # Even when nothing changed: repeating an edit then mends a scheduler that was down the first time.
        deps.sync_schedules(stored)
    except BadInput:  # Only the scheduler knows every rule for a cron expression.
        undone = replaced or stored.but(schedules=[])
        deps.sync_schedules(deps.teams.change(team, lambda latest: latest if latest and latest != stored else undone))
        raise
    return stored
