"""A team's cases."""

from dryline.checks.lint import case_mistakes, tools_named
from dryline.model.case import Case
from dryline.model.validation import raise_field_errors
from dryline.operations.access import check_case_change
from dryline.operations.base import Context, operation
from dryline.operations.paging import PAGE, Cursor, Limit, Page, page_of
from dryline.operations.team_rules import with_config_tools
from dryline.store.versions import Versioned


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
