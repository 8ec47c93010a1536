"""Whether a baseline excuses a failing case: it does if no check fails significantly more often than there."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import comb
from typing import Literal

from dryline.model.run import CheckTally, Tally, TrialRow
from dryline.model.suite import Criteria
from dryline.model.values import brief
from dryline.verdicts.thresholds import standing_on_totals

FALSE_ALARM_RATE = 0.05
MOST_TRIALS_A_SIDE = 20
MOST_TRIALS_AGAINST_STORED = 60
ENOUGH_TO_COMPARE = 10
STEP = 4


@dataclass(frozen=True)
class Comparison:
    status: Literal["worse", "known", "open", "unknowable"]
    candidate_wanted: int = 0
    baseline_wanted: int = 0


def chance_of_so_few_passes(candidate: Tally, baseline: Tally) -> float:
    """Fisher's exact test, one-sided."""
    passes, trials = candidate.passes + baseline.passes, candidate.trials + baseline.trials
    ways = sum(comb(passes, n) * comb(trials - passes, candidate.trials - n) for n in range(candidate.passes + 1))
    return ways / comb(trials, candidate.trials)


def most_candidate_trials(*, baseline_can_run: bool) -> int:
    return MOST_TRIALS_A_SIDE if baseline_can_run else MOST_TRIALS_AGAINST_STORED


def compare(candidate: Tally, baseline: Tally, cases_compared: int, *, baseline_can_run: bool) -> Comparison:
    threshold = FALSE_ALARM_RATE / cases_compared
    if chance_of_so_few_passes(candidate, baseline) <= threshold:
        return Comparison("worse")
    if baseline.failures >= STEP and baseline.passes * candidate.trials <= candidate.passes * baseline.trials:
        return Comparison("known")
    candidate_cap = max(most_candidate_trials(baseline_can_run=baseline_can_run), candidate.trials)
    baseline_cap = max(MOST_TRIALS_A_SIDE if baseline_can_run else 0, baseline.trials)
    # Go on only while the worst that could still happen would be significant.
    worst_candidate = Tally(passes=candidate.passes, failures=candidate_cap - candidate.passes)
    best_baseline = Tally(passes=baseline_cap - baseline.failures, failures=baseline.failures)
    if chance_of_so_few_passes(worst_candidate, best_baseline) > threshold:
        if baseline.failures or baseline.trials >= ENOUGH_TO_COMPARE:
            return Comparison("known")
        # Against a few passes and no failure, not even a steep fall is significant, so that proves nothing.
        if baseline.trials < baseline_cap:
            return Comparison("open", baseline_wanted=min(baseline.trials + STEP, baseline_cap))
        return Comparison("unknowable")
    if not baseline_can_run:
        return Comparison("open", min(candidate.trials + STEP, candidate_cap))
    both = min(candidate.trials, baseline.trials) + STEP
    return Comparison("open", min(both, candidate_cap), min(both, baseline_cap))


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
    """Whether the baseline excuses the candidate's `trials`, which have None where there is no verdict."""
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
