"""The gate's error rates and cost, by seeded simulation through `decide`, wave by wave as in a real run.

uv run python benchmarks/gate.py [RUNS]
"""

import sys
from collections import Counter
from collections.abc import Callable
from dataclasses import asdict
from itertools import count
from math import comb
from random import Random
from statistics import fmean

from dryline.model.run import Baseline, CaseHeading, CheckTally, TrialRow
from dryline.model.suite import Criteria
from dryline.verdicts.gate import Decision, decide

CASES = 28
# How often each of tau-bench's 50 airline tasks passed in four trials (Yao, Shinn, Razavi and Narasimhan).
AIRLINE_RATES = [1.0] * 10 + [0.75] * 4 + [0.5] * 10 + [0.25] * 12 + [0.0] * 14


def simulate(
    random: Random, rates: list[float], baseline_rates=(), baseline=None, repeat=None, critical=False
) -> Decision:
    cases = [CaseHeading(id=str(number), critical=critical) for number in range(len(rates))]
    chances, criteria, rows = {"candidate": rates, "baseline": baseline_rates}, Criteria(repeat=repeat), []
    while (decision := decide(cases, rows, criteria, baseline)).wanted:
        for slot in decision.wanted:
            status = "pass" if random.random() < chances[slot.side][int(slot.case)] else "fail"
            rows.append(TrialRow(**asdict(slot), trial="", status=status, failed=("check",) * (status == "fail")))
    return decision


def measure(name: str, runs: int, one_run: Callable[[Random], Decision]) -> tuple[float, float, float]:
    """The share of runs that failed, the share in which the first case failed the gate, and conversations a case."""
    random, gates, caught, conversations = Random(name), Counter(), 0, 0.0
    for _ in range(runs):
        decision = one_run(random)
        first = decision.cases[0]
        gates[decision.gate] += 1
        caught += first.status == "fail" and not first.known_failure
        conversations += fmean(len(case.trials) for case in decision.cases)
    shares = "".join(f"{gates[gate] / runs:>14.1%}" for gate in ("fail", "inconclusive"))
    print(f"{name:<62}{runs:>6}{shares}{caught / runs:>12.1%}{conversations / runs:>15.2f}", flush=True)
    return gates["fail"] / runs, caught / runs, conversations / runs


def fixed_repeats_for(false_alarms: float, caught_at_tenth: float, caught_at_half: float) -> int:
    """The fewest repeats that do as well with the best pass mark, by the binomial distribution."""
    healthy = [0.9 + 0.1 * (step + 0.5) / 200 for step in range(200)]

    def fails(trials: int, mark: int, rate: float) -> float:
        return sum(comb(trials, n) * rate**n * (1 - rate) ** (trials - n) for n in range(mark))

    return next(
        trials
        for trials in count(1)
        for mark in range(1, trials + 1)
        if 1 - (1 - fmean(fails(trials, mark, rate) for rate in healthy)) ** CASES <= false_alarms
        and fails(trials, mark, 0.1) >= caught_at_tenth
        and fails(trials, mark, 0.5) >= caught_at_half
    )


def without_a_baseline(runs: int) -> None:
    def with_first_at(*first: float):
        return lambda random: simulate(random, [*first, *(random.uniform(0.9, 1) for _ in range(CASES - len(first)))])

    false_alarms, _, conversations = measure("28 cases at 0.9 to 1.0", runs, with_first_at())
    _, at_tenth, _ = measure("  one falls to 0.1", runs, with_first_at(0.1))
    _, at_half, _ = measure("  one falls to 0.5", runs, with_first_at(0.5))
    measure("one critical case at 0.7", runs, lambda random: simulate(random, [0.7], critical=True))
    repeats = fixed_repeats_for(false_alarms, at_tenth, at_half)
    print(f"  fixed repeats need {repeats} a case to match; early stopping uses {conversations / repeats:.0%} of that")


def with_a_baseline(runs: int) -> None:
    def stored(repeat: int | None):
        def baseline(random: Random) -> Baseline:
            earlier = simulate(random, AIRLINE_RATES, repeat=repeat)
            tallies = {case.id: CheckTally(**dict(case.tally), failed=case.failed) for case in earlier.cases}
            return Baseline(label="earlier", tallies=tallies)

        return baseline

    def with_first_at(first: float, baseline: Callable[[Random], Baseline]):
        return lambda random: simulate(random, [first, *AIRLINE_RATES[1:]], AIRLINE_RATES, baseline(random))

    baselines = {
        "a config": lambda random: Baseline(label="live", config="live"),
        "a run of --repeat 10": stored(10),
        "a run that stopped early": stored(None),
    }
    for name, baseline in baselines.items():
        measure(f"50 airline rates, unchanged, against {name}", runs, with_first_at(1.0, baseline))
        measure("  one falls from 1.0 to 0", runs, with_first_at(0.0, baseline))


if __name__ == "__main__":
    total = int(sys.argv[1]) if len(sys.argv) > 1 else 10_000
    print(f"{'':<62}{'runs':>6}{'gate fails':>14}{'inconclusive':>14}{'case fails':>12}{'trials a case':>15}")
    without_a_baseline(total)
    with_a_baseline(max(total // 20, 1))
