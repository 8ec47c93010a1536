"""Whether a check fails significantly more often than it does on the baseline."""

from dataclasses import dataclass
from math import comb
from typing import Literal

from dryline.model.run import Tally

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
