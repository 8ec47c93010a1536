"""What a stored team is checked against: the addresses that a stack can use, and its configs' tools."""

from collections.abc import Iterable, Iterator
from ipaddress import ip_address
from threading import Lock
from urllib.parse import urlsplit

from dryline.authoring.load_config import load_config, team_with_addresses
from dryline.deps import Deps
from dryline.errors import DrylineError
from dryline.formats.credentials import URL_FIELDS
from dryline.model.base import Location
from dryline.model.bundle import TeamBundle
from dryline.model.team import Team
from dryline.model.tools import Tool
from dryline.model.values import leaves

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
    """The standing routes read no config, so they would send a tool that lives elsewhere to the dispatcher."""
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


class _ConfigTools:
    """A push checks many cases in a row, and should not ask the vendor for each."""

    def __init__(self, deps: Deps) -> None:
        self._deps = deps
        self._lock = Lock()
        self._known: dict[tuple[str, str], tuple[Team, float, dict[str, Tool]]] = {}

    def of(self, team: Team, config: str) -> dict[str, Tool]:
        with self._lock:
            read_for, read_at, tools = self._known.get((team.id, config), (None, 0, {}))
            if read_for != team or self._deps.clock() - read_at > _FRESH_SECONDS:
                tools = load_config(self._deps, TeamBundle(team, {}), config).team.tools
                self._known[team.id, config] = team, self._deps.clock(), tools
            return tools


def with_config_tools(deps: Deps, team: Team, wanted: Iterable[str] | None = None) -> tuple[Team, list[str]]:
    """The team with its configs' tools, and why any config could not be read. It stops once `wanted` are found."""
    names = None if wanted is None else set(wanted)
    tools, unread = dict(team.tools), []
    for config in sorted(team.configs, key=lambda name: name != team.default_config):
        if names is not None and names <= tools.keys():
            break
        try:
            tools |= {
                name: tool for name, tool in deps.shared(_ConfigTools).of(team, config).items() if name not in tools
            }
        except DrylineError as error:
            unread.append(f"The tools of config {config} could not be read: {error}")
    return team.replace(tools=tools), unread
