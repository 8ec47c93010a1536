"""How many trials a case gets, and the counts at which it passes or fails."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from dryline.model.run import CaseResult, Tally
from dryline.model.suite import Criteria

FAILURES_TO_FAIL = 7
CRITICAL_TRIALS = 9  # An agent that fails three calls in ten passes them all in 4% of runs.
TRIALS_FOR_A_RATE = 10


@dataclass(frozen=True)
class Standing:
    status: Literal["pass", "fail", "open"]
    wanted: int
    """The trials, from the first, that the case needs before anything can change."""


def tally(results: Sequence[bool | None]) -> Tally:
    return Tally(passes=results.count(True), failures=results.count(False))


def fixed_trials(criteria: Criteria, critical: bool) -> int | None:
    """How many trials a case gets, unless its results decide that."""
    return criteria.repeat or (CRITICAL_TRIALS if critical else TRIALS_FOR_A_RATE if criteria.pass_rate else None)


def standing(results: Sequence[bool | None], criteria: Criteria, critical: bool) -> Standing:
    """How a case stands on its `results`, which are by trial index, with None where there is none yet."""
    if trials := fixed_trials(criteria, critical):
        return _fixed(results, trials, 1 if critical else criteria.pass_rate or 1)
    passes = failures = 0
    for passed in results:
        # Failures tend to take longer than passes, so looking past a gap would favour the agent.
        if passed is None:
            break
        passes, failures = passes + passed, failures + (not passed)
        if failures == FAILURES_TO_FAIL:
            return Standing("fail", passes + failures)
        if passes >= _passes_needed(failures):
            return Standing("pass", passes + failures)
    nearest_decision = min(_passes_needed(failures) - passes, FAILURES_TO_FAIL - failures)
    return Standing("open", passes + failures + nearest_decision)


def standing_in_hindsight(results: Sequence[bool | None], criteria: Criteria, critical: bool) -> Standing:
    """How a case stands on stored trials that other verdicts stopped: all count, and there can be no more."""
    if fixed_trials(criteria, critical):
        return standing(results, criteria, critical)
    score = tally(results)
    if score.failures >= FAILURES_TO_FAIL or (score.failures >= _passes_needed(0) and not score.passes):
        return Standing("fail", 0)
    return Standing("pass" if None not in results and score.passes >= _passes_needed(score.failures) else "open", 0)


def standing_on_totals(results: Sequence[bool | None], criteria: Criteria) -> Standing:
    """How a case stands on trials that other verdicts stopped, and to which more can be added."""
    if fixed_trials(criteria, critical=False):
        return standing(results, criteria, critical=False)
    score = tally(results)
    if score.passes >= _passes_needed(score.failures):
        return Standing("pass", 0)
    return Standing("fail" if score.failures >= FAILURES_TO_FAIL else "open", 0)


def is_a_firm_pass(score: Tally, critical: bool) -> bool:
    """Whether these trials would pass by the usual rule too, and not only because few were asked for."""
    return score.passes >= (CRITICAL_TRIALS if critical else _passes_needed(score.failures))


def failed_on_baseline(cases: Iterable[CaseResult], criteria: Criteria) -> Iterator[CaseResult]:
    """The cases that the baseline's own trials fail, each with its score there."""
    for case in cases:
        if score := case.baseline:
            results = [False] * score.failures + [True] * score.passes
            # A comparison may take more trials than the criteria fix, and all of them count.
            rule = criteria.replace(repeat=score.trials) if score.trials and fixed_trials(criteria, False) else criteria
            if standing_in_hindsight(results, rule, critical=False).status == "fail":
                yield case.replace(tally=score)


def _passes_needed(failures: int) -> int:
    return 4 + 2 * failures if failures else 3


def _fixed(results: Sequence[bool | None], trials: int, pass_rate: float) -> Standing:
    so_far = tally(results[:trials])
    if (trials - so_far.failures) / trials < pass_rate:
        return Standing("fail", trials)
    return Standing("pass" if so_far.trials == trials else "open", trials)
