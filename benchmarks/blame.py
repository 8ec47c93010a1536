"""How often `blame` names the right one of 16 edits, and in how many new trials, by seeded simulation of its search.

It starts from a failing run of 8 trials a side. Run `uv run python -m benchmarks.blame`.
"""

import sys
from random import Random
from statistics import fmean

from dryline.experiments.culprit import LIKELY, MOST_TRIALS, Search
from dryline.model.experiment import Observation

EDITS, EARLIER = 16, 8


def one_search(culprits, before, after, dice):
    def trial(edits):
        return Observation(
            edits=edits, failed=dice.random() < (after if culprits and {*culprits} <= {*edits} else before)
        )

    search, trials = Search(EDITS, (trial(each) for each in ([], [*range(EDITS)]) for _ in range(EARLIER))), 0
    while trials < MOST_TRIALS and (edits := search.next_trial()) is not None:
        search.add(trial(edits))
        trials += 1
    found, confidence = search.verdict()
    is_named = not found or confidence >= LIKELY
    return is_named and found == culprits, is_named and found != culprits, trials


def main(searches):
    print("| Broken by | Failure rate | Right | Wrong | New trials |\n|---|---|--:|--:|--:|")
    rows = [(1, 0, 1), (1, 0.1, 0.9), (1, 0.2, 0.8), (1, 0, 0.2), (2, 0, 1), (2, 0.1, 0.9), (0, 0, 0), (0, 0.3, 0.3)]
    for needed, before, after in rows:
        dice = Random(f"{needed} {before}")
        results = [
            one_search(tuple(sorted(dice.sample(range(EDITS), needed))), before, after, dice) for _ in range(searches)
        ]
        right, wrong, trials = map(fmean, zip(*results, strict=True))
        what = ("Nothing", "One edit", "Two together")[needed]
        print(f"| {what} | {before:.0%} to {after:.0%} | {right:.1%} | {wrong:.1%} | {trials:.1f} |")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1_000)
