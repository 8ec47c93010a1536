"""A team's cases."""

from dryline.deps import Deps
from dryline.model.case import Case
from dryline.store.keys import Key
from dryline.store.shelves import Versioned
from dryline.web.access import needs
from dryline.web.known_tools import knowing_tools
from dryline.web.mistakes import refuse_mistakes
from dryline.web.paging import PAGE, Cursor, Limit, Page, page_of
from dryline.web.privileges import check_case_change


@needs("viewer")
def list_cases(
    deps: Deps, asker: Key, team: str, *, cursor: Cursor = None, limit: Limit = PAGE
) -> Page[Versioned[Case]]:
    deps.teams.as_written(team)
    return page_of(deps.teams.case_shelf(team).after(cursor, limit + 1), limit, lambda each: each.value.id)


@needs("viewer")
def get_case(deps: Deps, asker: Key, team: str, case: str) -> Versioned[Case]:
    return deps.teams.case_shelf(team).get(case)


@needs("editor")
def save_case(deps: Deps, asker: Key, team: str, case: Case, *, version: str | None = None) -> Versioned[Case]:
    """Make a case, or with `version` replace it. A tool that the team does not have is refused."""
    known, unread = knowing_tools(deps, deps.teams.as_written(team), (name for _, name in case.tools_named()))
    refuse_mistakes((where, " ".join([why, *unread])) for where, why in known.mistakes_in(case))
    check_vendor_id(deps, asker, team, case)
    return deps.teams.case_shelf(team).save(case.id, case, version)


@needs("editor")
def delete_case(deps: Deps, asker: Key, team: str, case: str, *, version: str) -> None:
    deps.teams.case_shelf(team).delete(case, version)


def check_vendor_id(deps: Deps, asker: Key, team: str, case: Case) -> None:
    stored = deps.teams.case_shelf(team).find(case.id) if case.hamming_case_id else None
    check_case_change(asker, stored.value if stored else None, case)
