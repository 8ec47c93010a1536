"""What changed between a run and the one that it is compared with."""

from difflib import unified_diff
from itertools import islice

from pydantic import Field

from dryline.deps import Deps
from dryline.model.base import Name, Record
from dryline.model.config import Agent
from dryline.model.errors import Conflict, NotFound
from dryline.model.outcome import RECORDED
from dryline.model.run import CaseHeading, CaseResult, Gate, Run, Subject
from dryline.store.keys import Key
from dryline.web.access import needs
from dryline.web.operations.results import get_report

_RUNS_SEARCHED = 20


class ChangedCase(CaseHeading):
    before: Gate
    after: Gate


class Changes(Record):
    run: str | None = None
    """What it is compared with, unless that is a config which ran beside it."""
    config: str | None = None
    """None if there is nothing to compare with."""
    compared: int = 0
    """How many cases both sides ran."""
    cases: list[ChangedCase] = Field(default_factory=list)
    """Those whose result differs, the newly failing first."""
    prompt_diff: list[str] | None = None
    """The lines of a unified diff. None if either side judged recorded calls."""


@needs("viewer")
def get_changes(deps: Deps, asker: Key, team: str, run: str, *, against: Name | None = None) -> Changes:
    """Against another run. By default, against this run's baseline, or else the last run of the same cases."""
    this, cases = deps.runs.of_team(team, run), get_report(deps, asker, team, run).result.cases
    before: dict[str, Gate]
    if against is None and "baseline" in this.subjects:
        other, subject = None, this.subjects["baseline"]
        before = {case.id: status for case in cases if (status := _baseline_status(case))}
    elif other := deps.runs.of_team(team, against) if against else _natural_comparison(deps, this):
        subject, statuses = other.subjects["candidate"], deps.runs.statuses(other.id)
        if statuses is None:
            raise Conflict(f"run {other.id} has not finished")
        before = statuses
    else:
        return Changes()
    shared = [case for case in cases if case.id in before]
    changed = [
        ChangedCase(id=case.id, title=case.title, critical=case.critical, before=before[case.id], after=case.status)
        for case in shared
        if before[case.id] != case.status
    ]
    return Changes(
        run=other.id if other else None,
        config=subject.config,
        compared=len(shared),
        cases=sorted(changed, key=lambda case: case.after),
        prompt_diff=_prompt_diff(deps, subject, this.subjects["candidate"]),
    )


def _baseline_status(case: CaseResult) -> Gate | None:
    if case.baseline is None or not case.baseline.trials:
        return None
    return "fail" if case.known_failure or case.baseline.failures >= case.baseline.passes else "pass"


def _natural_comparison(deps: Deps, run: Run) -> Run | None:
    if named := run.rejudges or (run.baseline and run.baseline.run):
        try:
            return deps.runs.of_team(run.team, named)
        except NotFound:  # It has expired, or its tallies came from another machine.
            return None
    earlier = islice(deps.runs.newest_first(run.team, run, _RUNS_SEARCHED), _RUNS_SEARCHED)
    finished = (each for each in earlier if each.gate)
    return min(finished, key=lambda each: _selection(each) != _selection(run), default=None)


def _selection(run: Run) -> tuple[object, ...]:
    return run.request.suite, run.request.cases, run.request.tags


def _prompt_diff(deps: Deps, before: Subject, after: Subject) -> list[str] | None:
    if RECORDED in (before.platform, after.platform):
        return None
    old, new = (deps.snapshots.get(each.agent_snapshot, Agent).prompt.splitlines() for each in (before, after))
    return list(unified_diff(old, new, lineterm="", n=2))[2:]
