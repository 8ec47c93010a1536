"""How a team stands: each case's latest result on the live config."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple

from pydantic import Field

from dryline.deps import Deps
from dryline.model.base import Record
from dryline.model.run import Gate, LatestResult
from dryline.model.team import Team
from dryline.store.case_index import CaseLine

type CaseState = Literal["fail", "inconclusive", "untested", "flaky", "pass"]
type Standing = Gate | Literal["untested"]
WORST_FIRST: tuple[CaseState, ...] = ("fail", "inconclusive", "untested", "flaky", "pass")


class CaseStatus(NamedTuple):
    id: str
    state: CaseState
    line: CaseLine
    latest: LatestResult | None
    """If the case is `untested` and has one, it was edited afterwards."""


class ConfigStatus(Record):
    config: str | None = Field(description="None if the team has several configs and no `default_config`.")
    gate: Standing = Field(description="The worst of its cases, where a flaky one passes.")
    cases: dict[CaseState, int] = Field(description="`inconclusive` is an outage. An edited case is `untested`.")
    oldest: int | None = Field(description="When the oldest of these results was reached.")
    newest: int | None
    failing_since: int | None


def state_of(version: str, latest: LatestResult | None) -> CaseState:
    if latest is None or latest.version != version:
        return "untested"
    return "flaky" if latest.status == "pass" and latest.failures else latest.status


def latest_on(deps: Deps, team: Team, config: str | None) -> dict[str, LatestResult]:
    return deps.runs.latest(team.id, team.identity(config)) if config else {}


def case_statuses(deps: Deps, team: Team, config: str | None, lines: Mapping[str, CaseLine]) -> Iterator[CaseStatus]:
    latest = latest_on(deps, team, config) if lines else {}
    for case, line in lines.items():
        result = latest.get(case)
        yield CaseStatus(case, state_of(line.version, result), line, result)


def summed_up(config: str | None, cases: list[CaseStatus]) -> ConfigStatus:
    counts = Counter(case.state for case in cases)
    worst = next((state for state in WORST_FIRST if counts[state]), "untested")
    results = [case.latest for case in cases if case.latest and case.state != "untested"]
    return ConfigStatus(
        config=config,
        gate="pass" if worst == "flaky" else worst,
        cases={state: counts[state] for state in WORST_FIRST if counts[state]},
        oldest=min((each.at for each in results), default=None),
        newest=max((each.at for each in results), default=None),
        failing_since=min((each.since for each in results if each.status == "fail"), default=None),
    )
