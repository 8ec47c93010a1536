"""Giving each expectation a call of its own."""

from collections import deque
from collections.abc import Sequence


def pair_up(options: Sequence[Sequence[int]]) -> dict[int, int]:
    """A largest pairing of expectations to calls, where `options[n]` lists the calls that would satisfy number n.

    Taking the first call that fits would let a loose expectation use up the only call that fits a strict one.
    """
    call_of: dict[int, int] = {}
    owner_of: dict[int, int] = {}
    for newcomer in range(len(options)):
        reached_from: dict[int, int] = {}
        queue = deque([newcomer])
        free: int | None = None
        while queue and free is None:
            expectation = queue.popleft()
            for call in options[expectation]:
                if call not in reached_from:
                    reached_from[call] = expectation
                    if call not in owner_of:
                        free = call
                        break
                    queue.append(owner_of[call])
        while free is not None:
            expectation = reached_from[free]
            owner_of[free] = expectation
            call_of[expectation], free = free, call_of.get(expectation)
    return call_of
