"""The default mocks of every team."""

from dryline.deps import Deps
from dryline.model.errors import suggestion
from dryline.store.keys import Key
from dryline.store.shelves import Versioned
from dryline.store.teams import DefaultMocks
from dryline.web.access import needs
from dryline.web.known_tools import knowing_tools
from dryline.web.mistakes import refuse_mistakes


@needs("viewer")
def get_global_defaults(deps: Deps, asker: Key) -> Versioned[DefaultMocks]:
    """These come after a team's own defaults, and after those of the files that it extends."""
    return deps.teams.global_defaults()


@needs("admin")
def save_global_defaults(deps: Deps, asker: Key, defaults: DefaultMocks, *, version: str) -> Versioned[DefaultMocks]:
    """A tool that no team has is refused."""
    named = {
        ("mocks", index, key): name
        for index, mock in enumerate(defaults.mocks)
        for key, name in (("tool", mock.tool), ("after", mock.after))
        if name
    }
    teams = list(deps.teams.after())
    tools = {name for team in teams for name in team.tools}
    for team in teams:
        tools |= knowing_tools(deps, team, set(named.values()) - tools)[0].tools.keys()
    refuse_mistakes(
        (where, f"no team has a tool '{name}'. {suggestion(name, tools)}")
        for where, name in named.items()
        if name not in tools
    )
    return deps.teams.save_global_defaults(defaults, version)
