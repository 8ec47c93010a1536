"""A request that brings its own settings and cases, as CI does from a folder, and changes nothing stored."""

from collections import Counter

from pydantic import Field

from dryline.deps import Deps
from dryline.model import limits
from dryline.model.base import Authored, JsonObject
from dryline.model.case import Case
from dryline.model.catalog import Catalog
from dryline.store.keys import Key
from dryline.web.mistakes import refuse_mistakes
from dryline.web.operations.cases import check_vendor_id
from dryline.web.operations.teams import changed
from dryline.web.privileges import check_team_change


class OwnCopy(Authored):
    team_changes: JsonObject = Field(default_factory=dict)
    """For this request alone, such as a candidate under `configs`. Roles apply as when a team is changed."""
    own_cases: list[Case] | None = Field(None, max_length=limits.CASES_PER_RUN)
    """For this request alone, in place of the stored cases."""

    def catalog(self, deps: Deps, asker: Key, team: str) -> Catalog:
        before = deps.teams.as_written(team)
        # Schedules play no part here, and may name a suite that this copy lacks.
        after = changed(before, self.team_changes | {"schedules": None})
        check_team_change(asker, before, after)
        stored = deps.teams.catalog(team)
        if self.own_cases is None and not self.team_changes:
            return stored
        cases = stored.cases if self.own_cases is None else _checked(deps, asker, team, self.own_cases)
        return _Unstored(
            deps.teams.with_global_defaults(after), cases, knowledge=stored.knowledge, recipes=stored.recipes
        )


class _Unstored(Catalog):
    is_stored = False  # So that cases compiled for it do not replace the stored team's.


def _checked(deps: Deps, asker: Key, team: str, cases: list[Case]) -> dict[str, Case]:
    repeated = [name for name, times in Counter(case.id for case in cases).items() if times > 1]
    refuse_mistakes((("own_cases",), f"two cases have the id {name}") for name in repeated)
    for case in cases:
        check_vendor_id(deps, asker, team, case)
    return {case.id: case for case in cases}
