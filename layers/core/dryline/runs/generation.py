"""A run's recipes: sorted out when it is planned, and compiled in its first step."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

from dryline.authoring.generate.assignment import Assignment
from dryline.authoring.generate.compiler import generator_of
from dryline.authoring.generate.grounds import Grounds, grounds_of
from dryline.authoring.generate.suite import generate, keep_in_store, standing
from dryline.authoring.prepare import Prepared, obstacles
from dryline.deps import Deps
from dryline.llm.budget import CEILING_REACHED
from dryline.model.base import Record
from dryline.model.case import Case
from dryline.model.catalog import Catalog
from dryline.model.config import Agent
from dryline.model.recipe import Recipe
from dryline.model.run import Run
from dryline.model.team import Team
from dryline.model.values import counted
from dryline.platforms.registry import platform_named
from dryline.runs.ceiling import costs_of, dollars_left


class Order(Record):
    """All that the step needs, so that it reads no folder and later edits do not reach it."""

    grounds: Grounds
    recipes: list[Recipe]
    keep: bool
    """Whether the cases are also saved as the stored team's."""


@dataclass
class Sorted:
    ready: list[Case] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    order: Order | None = None
    needs_the_generator: bool = False


def sort_recipes(deps: Deps, catalog: Catalog, recipes: Sequence[Recipe], candidate: Prepared) -> Sorted:
    found = Sorted()
    if not recipes:
        return found
    grounds, pending = grounds_of(deps, catalog, candidate), []
    for recipe in recipes:
        known = standing(deps, catalog, Assignment(recipe, grounds))
        if known is None:
            generator_of(deps, grounds)  # A missing key is refused now, and only if it is needed.
            found.needs_the_generator = True
        if known is None or known.status == "compiled":
            pending.append(recipe)
        elif known.case:
            found.ready.append(known.case)
        else:
            found.skipped.append(f"recipe {recipe.id} does not apply: {known.reason}")
    if pending:
        found.order = Order(grounds=grounds, recipes=pending, keep=catalog.is_stored)
    return found


def compile_for_run(deps: Deps, run: Run) -> None:
    """Compile the run's order. Safe to repeat: plans are reused, a case is added once, and the order is lifted last."""
    assert run.order is not None
    order = deps.snapshots.get(run.order, Order)
    catalog = Catalog(order.grounds.team, {})
    left, on_spent = dollars_left(run, costs_of(deps, run, [])), partial(deps.runs.add_generation_usage, run.id)
    results = generate(deps, catalog, order.grounds, order.recipes, max_cost=left, on_spent=on_spent)
    if order.keep:
        keep_in_store(deps, run.team, results)
    failed = [each for each in results if each.status == "failed"]
    gaps = [f"recipe {each.recipe} failed: {each.reason}" for each in failed if each.reason != CEILING_REACHED]
    if unpaid := len(failed) - len(gaps):
        gaps.append(f"{counted(unpaid, 'recipe')} could not be compiled within the cost ceiling")
    candidate, cases = _candidate(deps, run), []
    for case in (each.case for each in results if each.case):
        if stopped_by := list(obstacles(catalog, candidate, [case], run.request.mode)):
            gaps += stopped_by
        else:
            cases.append(case)
    deps.runs.add_cases(run.id, cases)
    deps.runs.change(run.id, lambda latest: latest.but(order=None, gaps=list(dict.fromkeys(latest.gaps + gaps))))


def _candidate(deps: Deps, run: Run) -> Prepared:
    subject = run.subjects["candidate"]
    agent = deps.snapshots.get(subject.agent_snapshot, Agent)
    return Prepared(platform_named(agent.platform), agent, deps.snapshots.get(subject.team_snapshot, Team))
