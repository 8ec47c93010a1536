"""Whether a baseline excuses a failing case. It can excuse only the checks that it fails itself."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from dryline.model.run import CheckTally, Tally, TrialRow
from dryline.model.suite import Criteria
from dryline.model.values import brief
from dryline.verdicts.comparison import STEP, Comparison, compare, most_candidate_trials
from dryline.verdicts.stopping import standing_on_totals


@dataclass(frozen=True)
class Excuse:
    status: Literal["fail", "known", "open", "unknowable"]
    why: str = ""
    candidate_wanted: int = 0
    baseline_wanted: int = 0


def check_tally(trials: Sequence[TrialRow | None]) -> CheckTally:
    judged = [row for row in trials if row]
    passes, versions = sum(row.status == "pass" for row in judged), {row.version for row in judged}
    failed = Counter(check for row in judged for check in row.failed)
    version = versions.pop() if len(versions) == 1 else ""
    return CheckTally(passes=passes, failures=len(judged) - passes, version=version, failed=dict(failed))


def excuse(
    trials: Sequence[TrialRow | None], baseline: CheckTally, criteria: Criteria, cases_compared: int, *, can_run: bool
) -> Excuse:
    """`trials` are the candidate's, by index, with None where there is no verdict."""
    candidate = check_tally(trials)
    comparisons = {
        check: compare(_of(candidate, check), _of(baseline, check), cases_compared, baseline_can_run=can_run)
        for check in candidate.failed
    }
    if worse := next((check for check, each in comparisons.items() if each.status == "worse"), None):
        return Excuse("fail", f"significantly worse at {_named(worse)}")
    shared = {check: each for check, each in comparisons.items() if check in baseline.failed}
    # The rest of the case must pass as it would with no baseline. A trial that also had an error shows nothing of it.
    rest = [
        None if row is None else False if set(row.failed) - shared.keys() else None if row.error else True
        for row in trials
    ]
    standing = standing_on_totals(rest, criteria)
    waiting = [each for each in shared.values() if each.status == "open"]
    if standing.status == "fail":
        new = max(comparisons.keys() - shared.keys(), key=lambda check: (candidate.failed[check], check))
        if comparisons[new].status == "known":
            return Excuse("fail", f"the baseline never failed at {_named(new)}")
        if comparisons[new].status == "unknowable":
            return Excuse("unknowable")
        waiting.append(comparisons[new])
    elif standing.status == "open":
        wanted = min(len(trials) + STEP, most_candidate_trials(baseline_can_run=can_run))
        waiting.append(Comparison("open", wanted, STEP if can_run and not baseline.trials else 0))
    if not waiting:
        return Excuse("known", "not significantly worse")
    most = Excuse("open", candidate_wanted=max(each.candidate_wanted for each in waiting))
    return replace(most, baseline_wanted=max(each.baseline_wanted for each in waiting))


def _of(tally: CheckTally, check: str) -> Tally:
    failures = tally.failed.get(check, 0)
    return Tally(passes=tally.trials - failures, failures=failures)


def _named(check: str) -> str:
    return f"'{brief(check, 80)}'"
