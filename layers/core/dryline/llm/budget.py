"""Holding concurrent work to a cost ceiling, when what a piece of it costs is known only afterwards."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from math import inf
from threading import Condition, Lock
from typing import NamedTuple

from dryline.errors import Outage
from dryline.model.outcome import Usage

CEILING_REACHED = "the run reached its cost ceiling"
_FIRST_MARGIN, _LEAST_MARGIN = 100, 3
_MOST_BLIND = 2  # Pieces that may break off at an unknown cost before any has shown one.


class WorkItem(NamedTuple):
    """What a piece of work is. Those of one group, such as a config's trials, tell what the others may cost."""

    group: str
    case: str = ""


class Costs:
    """What pieces of work have cost, and so what the next may cost."""

    def __init__(self, unreported: float | None = None) -> None:
        """Start with no costs. `unreported` stands for each that a vendor does not tell, which else has no bound."""
        self._unreported = unreported
        self._dearest: dict[str, float] = defaultdict(float)
        self._finished: Counter[str] = Counter()
        self._known: set[WorkItem] = set()
        self._blind = 0
        self.total = 0.0

    def add(self, piece: WorkItem, usage: Usage, *, finished: bool) -> float:
        """Note a piece, and return what it counts as. One that broke off does not show what its like cost."""
        cost, dearest = usage.cost, self._dearest[piece.group]
        if finished:
            self._finished[piece.group] += 1
            self._known.add(piece)
        if usage.unpriced and finished:
            cost += inf if self._unreported is None else usage.unpriced * self._unreported
        elif usage.unpriced:
            cost = max(cost, dearest or max(self._dearest.values()), self._unreported or 0)
            self._blind += not cost and self._unreported is None
            cost = inf if not cost and self._blind > _MOST_BLIND else cost
        self._dearest[piece.group] = max(dearest, cost)
        self.total += cost
        return cost

    def reserve(self, piece: WorkItem) -> float:
        """What to set aside for a piece: a multiple of the dearest so far, which falls as more is known."""
        dearest, finished = self._dearest[piece.group], self._finished[piece.group]
        if not (dearest and finished):
            return inf
        return dearest * max(_LEAST_MARGIN, _FIRST_MARGIN / (finished if piece in self._known else 1))


@dataclass(eq=False)
class Reservation:
    """One piece of work under way."""

    piece: WorkItem
    usage: Usage
    finished: bool = False
    step: float = 0
    """The most that it has spent between two checks."""


class Budget:
    """Dollars for threads to share. A piece starts once those under way could not use them up.

    So only the last to start can go over. A budget that is `one_of_several` leaves room for that one too.
    """

    def __init__(self, dollars: float, costs: Costs, *, one_of_several: bool = False) -> None:
        self._left = dollars
        self._is_limited = dollars < inf
        self._costs = costs
        self._one_of_several = one_of_several
        self._open: list[Reservation] = []
        self._last_allowed: Reservation | None = None
        self._changed = Condition()
        self._queue = Lock()

    @contextmanager
    def tab(self, piece: WorkItem) -> Iterator[Reservation | None]:
        """Wait until a piece may start, or give None if it never may. What its tab shows at the end is charged."""
        tab = Reservation(piece, Usage())
        if not self._is_limited:
            yield tab
        elif not self._admit(tab):
            yield None
        else:
            try:
                yield tab
            finally:
                with self._changed:
                    self._open.remove(tab)
                    self._left -= self._costs.add(piece, tab.usage, finished=tab.finished)
                    self._changed.notify()

    def _admit(self, tab: Reservation) -> bool:
        def fits() -> bool:
            counted = [*self._open, tab] if self._one_of_several else self._open
            return sum(max(each.usage.cost, self._costs.reserve(each.piece)) for each in counted) < self._left

        with self._queue, self._changed:  # Without the queue, a thread that has just finished would go first again.
            self._changed.wait_for(lambda: fits() or not self._open)
            if not self._open:
                self._last_allowed = None
            if admitted := fits():
                self._open.append(tab)
            return admitted

    def check(self, tab: Reservation, usage: Usage) -> None:
        """Note what a piece has spent. If one more step of each would use up the budget, raise for all but one."""
        if not self._is_limited:
            return
        with self._changed:
            tab.step, tab.usage = max(tab.step, usage.cost - tab.usage.cost), usage
            if sum(each.usage.cost + each.step for each in self._open) >= self._left:
                self._last_allowed = self._last_allowed or tab
                if self._one_of_several or tab is not self._last_allowed:
                    raise Outage(CEILING_REACHED)
