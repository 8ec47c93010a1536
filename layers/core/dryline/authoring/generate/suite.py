"""Bringing a team's generated cases up to date, compiling only what has to be."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from math import inf

from dryline.authoring.generate.assignment import Assignment
from dryline.authoring.generate.compiler import compile_all
from dryline.authoring.generate.coverage import Covered, coverage
from dryline.authoring.generate.grounds import Grounds, grounds_of
from dryline.authoring.recipes import recipes_named
from dryline.deps import Deps
from dryline.model.base import Record
from dryline.model.catalog import Catalog
from dryline.model.errors import Conflict, NotFound
from dryline.model.outcome import Usage
from dryline.model.plan import Generated, is_edited
from dryline.model.recipe import Recipe, case_id_of
from dryline.store.plans import Plans


class Compiled(Record):
    results: list[Generated]
    coverage: list[Covered]
    """Once the results are kept."""


def standing(deps: Deps, catalog: Catalog, assignment: Assignment, *, again: bool = False) -> Generated | None:
    """What is known of a recipe without asking the model. None if it has to be compiled."""
    recipe, inputs = assignment.recipe.id, assignment.inputs
    case = catalog.cases.get(assignment.recipe.case_id)
    made_from = case.origin.inputs if case and case.origin else {}
    if case and catalog.edited(case):
        changed = [name for name in inputs | made_from if made_from and inputs.get(name) != made_from.get(name)]
        reason = f"changed since it was compiled: {', '.join(changed)}" if changed else ""
        return Generated(recipe=recipe, status="edited", case=case, reason=reason)
    if why := assignment.why_not():
        return Generated(recipe=recipe, status="skipped", reason=why)
    if again:
        return None
    if made_from == inputs:
        return Generated(recipe=recipe, status="current", case=case)
    plan = next((each for each in catalog.declined() if each.inputs == inputs), None)
    plan = plan or Plans(deps.records, catalog.team.id).find(recipe, inputs)
    if plan is None:
        return None
    status = "compiled" if plan.case else "skipped"
    return Generated(recipe=recipe, status=status, case=plan.case, reason=plan.reason, plan=plan)


def generate(
    deps: Deps,
    catalog: Catalog,
    grounds: Grounds,
    recipes: Sequence[Recipe],
    *,
    again: bool = False,
    max_cost: float = inf,
    on_spent: Callable[[Usage], None] = lambda usage: None,
) -> list[Generated]:
    """One result a recipe, in order. Save them with `keep_in_store` or `keep_in_folder`."""
    assignments = [Assignment(recipe, grounds) for recipe in recipes]
    known = [standing(deps, catalog, each, again=again) for each in assignments]
    unknown = [each for each, found in zip(assignments, known, strict=True) if not found]
    compiled = iter(compile_all(deps, unknown, max_cost, on_spent))
    return [found or next(compiled) for found in known]


def compile_suite(deps: Deps, catalog: Catalog, names: Sequence[str], *, again: bool = False) -> Compiled:
    """`generate` for these recipes and groups, or with no names for all."""
    recipes, grounds = recipes_named(catalog, names or ["all"]), grounds_of(deps, catalog)
    results = generate(deps, catalog, grounds, recipes, again=again)
    cases = {**catalog.cases} | {case_id_of(each.recipe): each.case for each in results if each.status != "failed"}
    return Compiled(results=results, coverage=coverage(grounds, filter(None, cases.values())))


def keep_in_store(deps: Deps, team: str, results: Sequence[Generated]) -> None:
    """Save what was compiled and delete what no longer applies, unless a person has edited it meanwhile."""
    shelf = deps.teams.case_shelf(team)
    for result in (each for each in results if each.status in ("compiled", "skipped")):
        stored = shelf.find(case_id_of(result.recipe))
        if stored and is_edited(stored.value):
            continue
        with suppress(Conflict, NotFound):
            if result.case:
                shelf.save(result.case.id, result.case, stored.version if stored else None)
            elif stored:
                shelf.delete(stored.value.id, stored.version)
