"""Addresses that a store must not take, although a run from the team's folder would work."""

from collections.abc import Iterator

from dryline.authoring.prepare import team_with_addresses
from dryline.deps import Deps
from dryline.model.base import Location
from dryline.model.catalog import Catalog
from dryline.model.team import Team

_ROUTING = ("webhook_secret", "dispatcher", "tools", "configs")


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
