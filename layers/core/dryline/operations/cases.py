"""A team's cases and their mocks, and the default mocks of every team."""

from dryline.checks.lint import case_mistakes, tools_named
from dryline.errors import NotFound, suggestion
from dryline.model.case import Case
from dryline.model.mocks import Mock
from dryline.model.validation import raise_field_errors
from dryline.model.values import counted
from dryline.operations.access import check_case_change
from dryline.operations.base import PAGE, Context, Cursor, Limit, Page, operation, page_of
from dryline.operations.teams import with_config_tools
from dryline.store.teams import DefaultMocks
from dryline.store.versions import Versioned, require_version


@operation("GET /teams/{team}/cases", role="viewer")
def list_cases(ctx: Context, team: str, *, cursor: Cursor = None, limit: Limit = PAGE) -> Page[Versioned[Case]]:
    ctx.deps.teams.as_written(team)
    return page_of(ctx.deps.teams.case_collection(team).after(cursor, limit + 1), limit, lambda each: each.value.id)


@operation("GET /teams/{team}/cases/{case}", role="viewer")
def get_case(ctx: Context, team: str, case: str) -> Versioned[Case]:
    return ctx.deps.teams.case_collection(team).get(case)


@operation("PUT /teams/{team}/cases/{case}", role="editor")
def save_case(ctx: Context, team: str, case: Case, *, version: str | None = None) -> Versioned[Case]:
    """Make a case, or with `version` replace it. A tool that the team does not have is refused."""
    known, unread = with_config_tools(
        ctx.deps, ctx.deps.teams.as_written(team), (name for _, name in tools_named(case))
    )
    raise_field_errors((where, " ".join([why, *unread])) for where, why in case_mistakes(case, known))
    check_vendor_id(ctx, team, case)
    return ctx.deps.teams.case_collection(team).save(case.id, case, version)


@operation("DELETE /teams/{team}/cases/{case}", role="editor")
def delete_case(ctx: Context, team: str, case: str, *, version: str) -> None:
    ctx.deps.teams.case_collection(team).delete(case, version)


def check_vendor_id(ctx: Context, team: str, case: Case) -> None:
    stored = ctx.deps.teams.case_collection(team).find(case.id) if case.hamming_case_id else None
    check_case_change(ctx.key, stored.value if stored else None, case)


@operation("GET /teams/{team}/cases/{case}/mocks", role="viewer")
def list_mocks(ctx: Context, team: str, case: str) -> Versioned[list[Mock]]:
    return _mocks_of(get_case(ctx, team, case))


@operation("POST /teams/{team}/cases/{case}/mocks", role="editor", status=201)
def add_mock(ctx: Context, team: str, case: str, mock: Mock, *, version: str | None = None) -> Versioned[list[Mock]]:
    """Add a mock to the end of a case's. That overwrites nothing, so `version` is optional."""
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
    """Get every team's default mocks. They come after a team's own, and those of the files that it extends."""
    return ctx.deps.teams.global_defaults()


@operation("PUT /default-mocks", role="admin")
def save_global_defaults(ctx: Context, defaults: DefaultMocks, *, version: str) -> Versioned[DefaultMocks]:
    """Replace every team's default mocks. A tool that no team has is refused."""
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
