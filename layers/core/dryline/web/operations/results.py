"""What a run decided, and its evidence."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import batched

from dryline.deps import Deps
from dryline.model.base import Record
from dryline.model.errors import Conflict, NotFound
from dryline.model.outcome import Outcome, Verdicts
from dryline.model.run import CaseResult, RunResult
from dryline.reports.report import Report
from dryline.store.keys import Key
from dryline.threads import map_concurrently
from dryline.web.access import needs
from dryline.web.paging import PAGE, Cursor, Limit, Page, page_of, past

_READERS = 16


class Evidence(Record):
    outcome: Outcome
    verdicts: Verdicts


class _Results:
    """A result never changes, and each page of a large one would otherwise read all of it again."""

    def __init__(self, deps: Deps) -> None:
        self._deps = deps
        self.of = lru_cache(maxsize=4)(self._read)

    def _read(self, team: str, run: str) -> RunResult:
        self._deps.runs.of_team(team, run)
        if result := self._deps.runs.result(run):
            return result
        raise Conflict(f"run {run} has not finished")


@needs("viewer")
def get_report(deps: Deps, asker: Key, team: str, run: str) -> Report:
    """The whole result, for a caller in this process."""
    return Report.from_store(deps, deps.shared(_Results).of(team, run))


@needs("viewer")
def get_result(deps: Deps, asker: Key, team: str, run: str) -> RunResult:
    """The gate, its reasons and the totals. `cases` is empty here, since they are listed a page at a time."""
    return get_report(deps, asker, team, run).result.but(cases=[])


@needs("viewer")
def list_case_results(
    deps: Deps, asker: Key, team: str, run: str, *, cursor: Cursor = None, limit: Limit = PAGE
) -> Page[CaseResult]:
    cases = past(get_report(deps, asker, team, run).result.cases, cursor, lambda case: case.id)
    return page_of(cases, limit, lambda case: case.id)


@needs("viewer")
def list_outcomes(
    deps: Deps, asker: Key, team: str, run: str, *, cursor: Cursor = None, limit: Limit = PAGE
) -> Page[Evidence]:
    """In the order of the result's cases and their trials. Any trial's id serves as a cursor."""
    report = get_report(deps, asker, team, run)
    trials = past([row.trial for case in report.result.cases for row in case.trials], cursor, str)

    def read() -> Iterator[Evidence]:
        for batch in batched(trials[: limit + 1], _READERS, strict=False):
            for outcome, verdicts in map_concurrently(report.evidence, batch, _READERS):
                yield Evidence(outcome=outcome, verdicts=verdicts)

    return page_of(read(), limit, lambda each: each.outcome.id)


@needs("viewer")
def get_outcome(deps: Deps, asker: Key, team: str, run: str, trial: str) -> Evidence:
    """A trial can be read as soon as it is judged, before its run has finished."""
    deps.runs.of_team(team, run)
    verdicts = deps.trials.verdicts(trial, run)
    outcome = deps.trials.outcome(trial) if verdicts else None
    if outcome is None or verdicts is None:
        raise NotFound(f"run {run} has no finished trial '{trial}'")
    return Evidence(outcome=outcome, verdicts=verdicts)
