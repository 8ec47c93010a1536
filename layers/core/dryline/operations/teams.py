"""Teams, and the sections of them that are edited alone."""

from collections.abc import Callable, Iterable, Iterator
from ipaddress import ip_address
from threading import Lock
from typing import Any
from urllib.parse import urlsplit

from pydantic import Field

from dryline.authoring.load_config import LoadedConfig, load_config, team_with_addresses
from dryline.deps import Deps
from dryline.dispatch.team_cache import TeamCache
from dryline.errors import BadInput, DrylineError, NotFound
from dryline.formats.credentials import URL_FIELDS
from dryline.model.base import InputModel, JsonObject, Location, Record
from dryline.model.bundle import TeamBundle
from dryline.model.cron import next_time
from dryline.model.suite import Schedule
from dryline.model.team import AuditSettings, Team
from dryline.model.validation import parsed, raise_field_errors
from dryline.model.values import leaves
from dryline.operations.access import check_team_change, refuse_new_code, team_as_seen, tools_as_seen
from dryline.operations.base import PAGE, Context, Cursor, Limit, Page, operation, page_of
from dryline.resolver.precedence import Resolver
from dryline.store.keys import Key
from dryline.store.teams import DefaultMocks
from dryline.store.versions import Versioned, require_version, versioned

_ROUTING = ("webhook_secret", "dispatcher", "tools", "configs")
_PRIVATE_DOMAINS = (".localhost", ".local", ".internal", ".lan", ".home.arpa")
_FRESH_SECONDS = 30


# Data, and a vendor's export, whose addresses the team may have replaced.
_NOT_CALLED = {
    "default_mocks",
    "global_mocks",
    "parameters",
    "options",
    "headers",
    "definition",
    "tool_definitions",
    "caller_model",
    "caller_voice",
}


def out_of_reach(deps: Deps, before: Team | None, after: Team) -> Iterator[tuple[Location, str]]:
    """The new addresses that a stack's functions could never reach, since they run in no network of the user's."""
    if deps.reaches_private_networks:
        return
    stored = dict(leaves(before.as_written() if before else {}))
    for where, url in leaves(after.as_written()):
        is_ours = where[-1] in URL_FIELDS and _NOT_CALLED.isdisjoint(where)
        if (
            is_ours
            and isinstance(url, str)
            and url != stored.get(where)
            and _is_private(host := urlsplit(url).hostname or "")
        ):
            yield (
                where,
                f"a stack cannot reach {host}, which is on loopback or a private network. Give a public address",
            )


def _is_private(host: str) -> bool:
    try:
        return not ip_address(host).is_global
    except ValueError:
        name = host.rstrip(".")
        return bool(name) and "${" not in name and ("." not in name or name.endswith(_PRIVATE_DOMAINS))


def misrouted_on_hooks(deps: Deps, before: Team | None, after: Team) -> Iterator[tuple[Location, str]]:
    """The tools that live elsewhere, which /hooks would send to the dispatcher since it reads no config."""
    dispatcher = after.dispatcher
    if not (after.webhook_secret and dispatcher.url and dispatcher.dialect == "vapi" and dispatcher.tools is None):
        return
    if before and all(getattr(before, key) == getattr(after, key) for key in _ROUTING):
        return
    known = team_with_addresses(deps, TeamBundle(after, {}))
    for name, tool in after.tools.items():
        if tool.kind == "read" and tool.offered and not tool.url and not known.dispatcher.serves(name):
            why = f"/hooks would send {name} to dispatcher.url, which the config does not give as its address"
            yield ("tools", name), f"{why}. Give the tool a 'url', or list it in dispatcher.tools"


def _bad_crons(deps: Deps, before: Team | None, after: Team) -> Iterator[tuple[Location, str]]:
    """The new ones that would never run. One that is already stored must not stand in the way of other edits."""
    for where, cron in after.crons().items():
        if not (before and cron in before.crons().values()):
            try:
                if next_time(cron, after.timezone, deps.clock()) is None:
                    yield where, "this time never comes"
            except BadInput as error:
                yield where, str(error)


class LoadedConfigs:
    """A cache of configs: a push checks many cases in a row, and should not ask the vendor for each."""

    def __init__(self, deps: Deps) -> None:
        self._deps = deps
        self._lock = Lock()
        self._known: dict[tuple[str, str], tuple[Team, float, LoadedConfig]] = {}

    def of(self, team: Team, config: str) -> LoadedConfig:
        with self._lock:
            known, now = self._known.get((team.id, config)), self._deps.clock()
            if known is None or known[0] != team or now - known[1] > _FRESH_SECONDS:
                known = self._known[team.id, config] = team, now, load_config(self._deps, TeamBundle(team, {}), config)
            return known[2]


def with_config_tools(deps: Deps, team: Team, wanted: Iterable[str] | None = None) -> tuple[Team, list[str]]:
    """The team with its configs' tools, and why any config could not be read. It stops once `wanted` are found."""
    names = None if wanted is None else set(wanted)
    tools, unread = dict(team.tools), []
    for config in sorted(team.configs, key=lambda name: name != team.default_config):
        if names is not None and names <= tools.keys():
            break
        try:
            tools |= {
                name: tool
                for name, tool in deps.shared(LoadedConfigs).of(team, config).team.tools.items()
                if name not in tools
            }
        except DrylineError as error:
            unread.append(f"The tools of config {config} could not be read: {error}")
    return team.replace(tools=tools), unread


CHANGED_BY_NAME = ("configs", "tools", "suites")


class TeamHeading(Record):
    id: str
    timezone: str
    default_config: str | None
    configs: list[str]
    suites: list[str]


class Tools(Record):
    tools: dict[str, JsonObject]
    unread: list[str] = Field(description="Why the tools of a config are missing.")
    without_defaults: list[str] = Field(
        default_factory=list, description="The tools to which no default mock applies in a text run."
    )


class Schedules(InputModel):
    schedules: list[Schedule] = Field(default_factory=list)


def teams_of(ctx: Context, after: str | None = None) -> list[Team]:
    """The teams that this key may see."""
    if ctx.key.team is None:
        return list(ctx.deps.teams.after(after))
    return [ctx.deps.teams.as_written(ctx.key.team)] if ctx.key.team > (after or "") else []


@operation("GET /teams", role="viewer")
def list_teams(ctx: Context, *, cursor: Cursor = None, limit: Limit = PAGE) -> Page[TeamHeading]:
    """The teams that this key may see."""
    headings = (
        TeamHeading(
            id=team.id,
            timezone=team.timezone,
            default_config=team.default_config,
            configs=list(team.configs),
            suites=list(team.suites),
        )
        for team in teams_of(ctx, cursor)
    )
    return page_of(headings, limit, lambda each: each.id)


@operation("GET /teams/{team}", role="viewer")
def get_team(ctx: Context, team: str) -> Versioned[JsonObject]:
    """Get a team. Only an admin is shown addresses, headers, secrets' names, vendors' ids and agent definitions."""
    return _as_seen(ctx.key, ctx.deps.teams.as_written(team))


@operation("PUT /teams/{team}", role="admin")
def save_team(ctx: Context, team: Team, *, version: str | None = None) -> Versioned[JsonObject]:
    """Make a team, or with `version` replace it."""

    def replaced(before: Team | None) -> Team:
        if before != team:
            require_version(f"team '{team.id}'", versioned(before).version if before else None, version)
        return team

    return _as_seen(ctx.key, _store(ctx, team.id, replaced))


@operation("PATCH /teams/{team}", role="editor")
def change_team(ctx: Context, team: str, changes: JsonObject, *, version: str) -> Versioned[JsonObject]:
    """Replace the keys given, and within `configs`, `tools` and `suites` the names given. Null removes one."""
    return _as_seen(ctx.key, _change(ctx, team, changes, version, lambda before: before))


@operation("GET /teams/{team}/tools", role="viewer")
def list_tools(ctx: Context, team: str) -> Tools:
    """The tools that mocks and checks may name, including those that only a config knows of."""
    known, unread = with_config_tools(ctx.deps, ctx.deps.teams.as_written(team))
    resolver = Resolver(known, None, "chat")
    answered = [name for name in known.tools if resolver.last_resort(name).source != "blocked"]
    return Tools(tools=tools_as_seen(known), unread=unread, without_defaults=answered)


@operation("GET /teams/{team}/schedules", role="viewer")
def get_schedules(ctx: Context, team: str) -> Versioned[Schedules]:
    return versioned(_schedules(ctx.deps.teams.as_written(team)))


@operation("PUT /teams/{team}/schedules", role="editor")
def save_schedules(ctx: Context, team: str, schedules: Schedules, *, version: str) -> Versioned[Schedules]:
    changes = {"schedules": schedules.as_written().get("schedules")}
    return versioned(_schedules(_change(ctx, team, changes, version, _schedules)))


@operation("GET /teams/{team}/default-mocks", role="viewer")
def get_team_defaults(ctx: Context, team: str) -> Versioned[DefaultMocks]:
    return versioned(_defaults(ctx.deps.teams.as_written(team)))


@operation("PUT /teams/{team}/default-mocks", role="editor")
def save_team_defaults(ctx: Context, team: str, defaults: DefaultMocks, *, version: str) -> Versioned[DefaultMocks]:
    changes = {"default_mocks": defaults.as_written().get("mocks")}
    return versioned(_defaults(_change(ctx, team, changes, version, _defaults)))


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
        raise_field_errors([(("id",), "a team's id cannot change")])
    return parsed(Team.model_validate, data)


def _change(ctx: Context, team: str, changes: JsonObject, version: str, part: Callable[[Team], Any]) -> Team:
    """Change a team. `version` is that of one `part`, so edits to different parts never conflict."""

    def change(before: Team | None) -> Team:
        if before is None:
            raise NotFound(f"there is no team '{team}'")
        after = changed(before, changes)
        if after != before:
            require_version(f"team '{team}'", versioned(part(before)).version, version)
        return after

    return _store(ctx, team, change)


def _store(ctx: Context, team: str, change: Callable[[Team | None], Team]) -> Team:
    replaced: Team | None = None

    def checked(before: Team | None) -> Team:
        nonlocal replaced
        replaced, after = before, change(before)
        check_team_change(ctx.key, before, after)
        if not ctx.in_process:
            refuse_new_code(before, after)
        raise_field_errors(out_of_reach(ctx.deps, before, after))
        raise_field_errors(misrouted_on_hooks(ctx.deps, before, after))
        raise_field_errors(_bad_crons(ctx.deps, before, after))
        named = {name for mock in after.default_mocks for name in (mock.tool, mock.after) if name}
        known, unread = with_config_tools(ctx.deps, after, named)
        raise_field_errors((where, " ".join([why, *unread])) for where, why in known.mistakes_in_defaults())
        return after

    stored = ctx.deps.teams.change(team, checked)
    ctx.deps.shared(TeamCache).invalidate(replaced, stored)
    try:
        # Even when nothing changed: repeating an edit then mends a scheduler that was down the first time.
        ctx.deps.sync_schedules(stored)
    except BadInput:  # Only the scheduler knows every rule for a cron expression.
        undone = replaced or stored.replace(schedules=[], audit=AuditSettings())
        ctx.deps.sync_schedules(
            ctx.deps.teams.change(team, lambda latest: latest if latest and latest != stored else undone)
        )
        raise
    return stored
