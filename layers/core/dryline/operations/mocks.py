"""Mocks: a case's, one at a time by position from 0, and the default mocks of every team."""

from dryline.errors import NotFound, suggestion
from dryline.model.case import Case
from dryline.model.mocks import Mock
from dryline.model.validation import raise_field_errors
from dryline.model.values import counted
from dryline.operations.base import Context, operation
from dryline.operations.cases import get_case, save_case
from dryline.operations.team_rules import with_config_tools
from dryline.store.teams import DefaultMocks
from dryline.store.versions import Versioned, require_version


@operation("GET /teams/{team}/cases/{case}/mocks", role="viewer")
def list_mocks(ctx: Context, team: str, case: str) -> Versioned[list[Mock]]:
    return _mocks_of(get_case(ctx, team, case))


@operation("POST /teams/{team}/cases/{case}/mocks", role="editor", status=201)
def add_mock(ctx: Context, team: str, case: str, mock: Mock, *, version: str | None = None) -> Versioned[list[Mock]]:
    """It goes last. Adding overwrites nothing, so `version` is optional."""
    stored = get_case(ctx, team, case)
    return _save(ctx, team, stored, [*stored.value.mocks, mock], version or stored.version)


@operation("PUT /teams/{team}/cases/{case}/mocks/{position}", role="editor")
def replace_mock(
    ctx: Context, team: str, case: str, position: str, mock: Mock, *, version: str
) -> Versioned[list[Mock]]:
    stored = get_case(ctx, team, case)
    return _save(ctx, team, stored, _spliced(stored, position, [mock], version), version)


@operation("DELETE /teams/{team}/cases/{case}/mocks/{position}", role="editor")
def delete_mock(ctx: Context, team: str, case: str, position: str, *, version: str) -> Versioned[list[Mock]]:
    stored = get_case(ctx, team, case)
    return _save(ctx, team, stored, _spliced(stored, position, [], version), version)


def _spliced(stored: Versioned[Case], position: str, instead: list[Mock], version: str) -> list[Mock]:
    case = stored.value
    require_version(f"case '{case.id}'", stored.version, version)  # A position means nothing in another version.
    if position not in map(str, range(len(case.mocks))):
        raise NotFound(
            f"there is no mock {position}: {case.id} has {counted(len(case.mocks), 'mock')}, numbered from 0"
        )
    return [*case.mocks[: int(position)], *instead, *case.mocks[int(position) + 1 :]]


def _save(ctx: Context, team: str, stored: Versioned[Case], mocks: list[Mock], version: str) -> Versioned[list[Mock]]:
    return _mocks_of(save_case(ctx, team, stored.value.replace(mocks=mocks), version=version))


def _mocks_of(case: Versioned[Case]) -> Versioned[list[Mock]]:
    return Versioned(version=case.version, value=case.value.mocks)


@operation("GET /default-mocks", role="viewer")
def get_global_defaults(ctx: Context) -> Versioned[DefaultMocks]:
    """These come after a team's own defaults, and after those of the files that it extends."""
    return ctx.deps.teams.global_defaults()


@operation("PUT /default-mocks", role="admin")
def save_global_defaults(ctx: Context, defaults: DefaultMocks, *, version: str) -> Versioned[DefaultMocks]:
    """A tool that no team has is refused."""
    named = {
        ("mocks", index, key): name
        for index, mock in enumerate(defaults.mocks)
        for key, name in (("tool", mock.tool), ("after", mock.after))
        if name
    }
    teams = list(ctx.deps.teams.after())
    tools = {name for team in teams for name in team.tools}
    for team in teams:
        tools |= with_config_tools(ctx.deps, team, set(named.values()) - tools)[0].tools.keys()
    raise_field_errors(
        (where, f"no team has a tool '{name}'. {suggestion(name, tools)}")
        for where, name in named.items()
        if name not in tools
    )
    return ctx.deps.teams.save_global_defaults(defaults, version)
