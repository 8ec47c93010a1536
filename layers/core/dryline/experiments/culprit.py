"""Which edit broke a case, from noisy trials of agents that have some of the edits.

The explanations are each edit, each pair of edits together, and none. Under one, an agent that has its edits fails at
one unknown rate and any other at a lower one. Each new trial is of the agent that splits the remaining belief in half.
"""

from collections import Counter
from collections.abc import Iterable
from functools import cache
from itertools import accumulate, combinations
from math import exp, inf, lgamma, log

from dryline.model.experiment import Observation

SURE = 0.95
LIKELY = 0.8
"""Enough to name an edit, when the trials have run out."""
MOST_TRIALS = 80
_PAIRS, _NONE = 0.05, 0.15
_MOST_EDITS_FOR_PAIRS = 150
_BROKEN, _FINE, _ALIKE = (6.0, 1.2), (1.2, 6.0), (1.0, 1.5)
"""Beta priors on a failure rate. They were chosen by `benchmarks/blame.py`, and trials soon outweigh them."""
_SLIGHTLY_BROKEN, _SPOTLESS, _SLIGHT = (2.0, 5.0), (0.5, 30.0), 0.06
"""An edit may also add a few failures to a case that had none."""
_MOST_AT_AN_END, _TO_SEE_A_PASS = 20, 4
_IN_DOUBT = 0.2


def _evidence(failures: int, passes: int, prior: tuple[float, float]) -> float:
    a, b = prior
    return (
        lgamma(a + failures)
        + lgamma(b + passes)
        - lgamma(a + b + failures + passes)
        - lgamma(a)
        - lgamma(b)
        + lgamma(a + b)
    )


class Search:
    def __init__(self, edits: int, seen: Iterable[Observation] = ()) -> None:
        self._edits = edits
        pairs = [*combinations(range(edits), 2)] if edits <= _MOST_EDITS_FOR_PAIRS else []
        self._priors: dict[tuple[int, ...], float] = {(each,): (1 - _PAIRS - _NONE) / edits for each in range(edits)}
        self._priors |= dict.fromkeys(pairs, _PAIRS / max(len(pairs), 1))
        self._with = {each: [0, 0] for each in self._priors}
        """Failures and passes of the agents that had all of an explanation's edits."""
        self._all = [0, 0]
        self._ends = {0: [0, 0], edits: [0, 0]}
        for each in seen:
            self.add(each)

    def add(self, seen: Observation) -> None:
        had, place = set(seen.edits), int(not seen.failed)
        for counts in (
            self._all,
            *(c for each, c in self._with.items() if had.issuperset(each)),
            self._ends.get(len(had), [0, 0]),
        ):
            counts[place] += 1

    def belief(self) -> dict[tuple[int, ...], float]:
        """The chance of each explanation. The empty one is that the two agents do not really differ."""
        failures, passes = self._all

        @cache
        def fit(failed: int, passed: int) -> float:
            others = failures - failed, passes - passed
            if failed * sum(others) < others[0] * (failed + passed) and min(failed + passed, sum(others)) > 2:
                return -inf  # It does better with these edits than without.
            plainly = _evidence(failed, passed, _BROKEN) + _evidence(*others, _FINE)
            if failed < 3:
                return plainly
            slightly = log(_SLIGHT) + _evidence(failed, passed, _SLIGHTLY_BROKEN) + _evidence(*others, _SPOTLESS)
            return max(plainly, slightly)

        logs = {each: log(prior) + fit(*self._with[each]) for each, prior in self._priors.items()}
        logs[()] = log(_NONE) + _evidence(failures, passes, _ALIKE)
        top = max(logs.values())
        total = sum(exp(each - top) for each in logs.values())
        return {each: exp(value - top) / total for each, value in logs.items()}

    def next_trial(self) -> list[int] | None:
        """The edits of the agent to try next, or None once the search is over."""
        belief = self.belief()
        least = min(self._ends, key=lambda end: (sum(self._ends[end]), -end))
        if self._ends[0][0] < _TO_SEE_A_PASS and not self._all[1]:  # Nothing has passed yet.
            return []
        if max(belief.values()) >= SURE or not self._all[1]:
            return None
        if belief[()] > _IN_DOUBT or not sum(self._ends[least]):  # First find out whether there is anything to find.
            return None if sum(self._ends[least]) >= _MOST_AT_AN_END else [*range(least)]
        suspicion = Counter[int]()
        for each, chance in belief.items():
            suspicion.update(dict.fromkeys(each, chance))
        order = sorted(range(self._edits), key=lambda edit: -suspicion[edit])
        rank, broken_from = {edit: place for place, edit in enumerate(order)}, [0.0] * self._edits
        for each, chance in belief.items():
            if each:
                broken_from[max(map(rank.__getitem__, each))] += chance / (1 - belief[()])
        broken = [*accumulate(broken_from)]
        size = min(range(1, max(self._edits, 2)), key=lambda size: abs(broken[size - 1] - 0.5))
        return sorted(order[:size])

    def verdict(self) -> tuple[tuple[int, ...], float]:
        """The likeliest explanation, and its chance."""
        belief = self.belief()
        is_none = belief[()] > _IN_DOUBT or not self._all[1]
        return ((), belief[()]) if is_none else max(belief.items(), key=lambda each: each[1])
