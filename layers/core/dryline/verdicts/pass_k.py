"""pass^k: the chance that k trials of a case all pass, averaged over cases."""

from collections.abc import Sequence
from math import comb
from statistics import fmean

from dryline.model.run import Tally

LARGEST_K = 10


def pass_k(tallies: Sequence[Tally]) -> dict[str, float]:
    """For each k that every tried case has enough trials for."""
    tried = [tally for tally in tallies if tally.trials]
    largest = min(min((tally.trials for tally in tried), default=0), LARGEST_K)
    return {
        str(k): round(fmean(comb(tally.passes, k) / comb(tally.trials, k) for tally in tried), 6)
        for k in range(1, largest + 1)
    }
