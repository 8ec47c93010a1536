"""A team's tools: those that it lists, and those that only its configs know of."""

from collections.abc import Iterable
from threading import Lock

from dryline.authoring.prepare import prepare
from dryline.deps import Deps
from dryline.model.catalog import Catalog
from dryline.model.errors import DrylineError
from dryline.model.team import Team
from dryline.model.tools import Tool

_FRESH_SECONDS = 30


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
                tools = prepare(self._deps, Catalog(team, {}), config).team.tools
                self._known[team.id, config] = team, self._deps.clock(), tools
            return tools


def knowing_tools(deps: Deps, team: Team, wanted: Iterable[str] | None = None) -> tuple[Team, list[str]]:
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
    return team.but(tools=tools), unread
