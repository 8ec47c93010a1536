"""A run's cost ceiling: what has been spent against it, and how many trials it has room for."""

from collections.abc import Sequence
from itertools import accumulate
from math import inf

from dryline.deps import Deps
from dryline.llm.budget import Budget, Costs, WorkItem
from dryline.model.run import Run, Slot, TrialRow


def work_item(deps: Deps, run: Run, slot: Slot) -> WorkItem:
    """A trial as a piece of work. It tells what another may cost only if it uses the same models."""
    if not run.criteria.max_cost:
        return WorkItem(slot.side)
    case = deps.runs.case(run.id, slot.case)
    uses = {"judge": case.rubric, "caller": case.caller and case.caller.goal, "conversation": not case.history}
    return WorkItem(" ".join([slot.side, *(name for name, is_used in uses.items() if is_used)]), slot.case)


def costs_of(deps: Deps, run: Run, rows: Sequence[TrialRow]) -> Costs:
    """What generation and every trial that has ended have cost. A run with no ceiling reads nothing."""
    costs = Costs(run.criteria.unreported_cost)
    if run.criteria.max_cost:
        costs.add(WorkItem("generation"), deps.runs.generation_usage(run.id), finished=False)
        # Errors last, since what one did not report is taken from the others.
        for row in sorted(rows, key=lambda row: row.status == "error"):
            if row.status != "running":
                costs.add(work_item(deps, run, row), row.usage, finished=row.status != "error")
    return costs


def dollars_left(run: Run, costs: Costs) -> float:
    return run.criteria.max_cost - costs.total if run.criteria.max_cost else inf


def stop_at_ceiling(deps: Deps, run: Run, costs: Costs) -> None:
    """Stop a run that has more to do, if its ceiling is reached or cannot hold."""
    if costs.total == inf:
        why = "a vendor did not say what a trial cost, so the ceiling cannot hold: set the suite's 'unreported_cost'"
        deps.runs.stop(run.id, f"stopped because {why}")
    elif dollars_left(run, costs) <= 0:
        deps.runs.stop(run.id, f"stopped at the cost ceiling of ${run.criteria.max_cost:g}")


def affordable_calls(deps: Deps, run: Run, costs: Costs, slots: list[Slot], under_way: Sequence[Slot]) -> list[Slot]:
    """The first of `slots`, as long as the calls before each could not use up the ceiling."""
    if not run.criteria.max_cost:
        return slots
    reserved = list(
        accumulate((costs.reserve(work_item(deps, run, slot)) for slot in (*under_way, *slots)), initial=0.0)
    )
    return [slot for before, slot in enumerate(slots, len(under_way)) if reserved[before] < dollars_left(run, costs)]


def affordable_seats(deps: Deps, run: Run, costs: Costs, slots: Sequence[Slot]) -> int:
    """How many trials may run at once. Several workers need enough for every seat, since each has only its share."""
    seats = min(run.request.concurrency, len(slots))
    if not (run.criteria.max_cost and slots):
        return seats
    dearest = max(costs.reserve(work_item(deps, run, slot)) for slot in slots)
    return min(seats, max(deps.conversations_per_worker, int(max(dollars_left(run, costs), 0) // dearest) - 1))


def worker_budget(deps: Deps, run: Run, shard: int) -> Budget:
    """A worker's share of what was left when its wave was planned. Phone calls were afforded before they were dealt."""
    if not run.criteria.max_cost or run.request.mode == "voice":
        return Budget(inf, Costs())
    share = (run.criteria.max_cost - run.spent) * run.seats[shard] / sum(run.seats)
    return Budget(share, costs_of(deps, run, deps.runs.rows(run.id)), one_of_several=len(run.seats) > 1)
