"""Addresses that a store must not take, although a run from the team's folder would work."""

from collections.abc import Iterator
from ipaddress import ip_address
from urllib.parse import urlsplit

from dryline.authoring.prepare import team_with_addresses
from dryline.deps import Deps
from dryline.formats.credentials import URL_FIELDS
from dryline.model.base import Location
from dryline.model.catalog import Catalog
from dryline.model.team import Team
from dryline.model.values import leaves

_ROUTING = ("webhook_secret", "dispatcher", "tools", "configs")
_PRIVATE_DOMAINS = (".localhost", ".local", ".internal", ".lan", ".home.arpa")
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
    known = team_with_addresses(deps, Catalog(after, {}))
    for name, tool in after.tools.items():
        if tool.kind == "read" and tool.offered and not tool.url and not known.dispatcher.serves(name):
            why = f"/hooks would send {name} to dispatcher.url, which the config does not give as its address"
            yield ("tools", name), f"{why}. Give the tool a 'url', or list it in dispatcher.tools"
