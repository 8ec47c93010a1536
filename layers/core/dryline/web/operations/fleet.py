"""How every team stands."""

from collections import Counter
from itertools import islice
from typing import Literal

from dryline.deps import Deps
from dryline.model.base import Record
from dryline.model.run import Gate
from dryline.store.keys import Key
from dryline.threads import map_concurrently
from dryline.web.access import needs
from dryline.web.operations.runs import RunHeading

type Standing = Gate | Literal["untested"]

_TREND_RUNS = 10
_READERS = 16
_WORST_FIRST: list[Standing] = ["fail", "inconclusive", "untested", "pass"]


class TeamStanding(Record):
    team: str
    gate: Standing
    """Of the latest finished run. Runs of chosen cases do not count, since one easy case would hide a failure."""
    runs: list[RunHeading]
    """The latest ten that finished, newest first."""
    running: list[str]


class Fleet(Record):
    counts: dict[Standing, int]
    teams: list[TeamStanding]
    """The failing ones first."""


@needs("viewer")
def get_fleet(deps: Deps, asker: Key) -> Fleet:
    """Every team that this key may see, at one store request a team."""

    def standing(team: str) -> TeamStanding:
        latest = list(islice(deps.runs.newest_first(team, page=2 * _TREND_RUNS), 2 * _TREND_RUNS))
        finished = [RunHeading.of(run) for run in latest if run.gate and not run.request.cases][:_TREND_RUNS]
        gate: Standing = next((run.gate for run in finished if run.gate), "untested")
        return TeamStanding(team=team, gate=gate, runs=finished, running=[run.id for run in latest if not run.gate])

    teams = map_concurrently(standing, [asker.team] if asker.team else deps.teams.ids(), _READERS)
    teams.sort(key=lambda each: _WORST_FIRST.index(each.gate))
    return Fleet(counts=Counter(each.gate for each in teams), teams=teams)
