"""A run's recipes: sorted out when it is planned, and compiled in its first step."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

from pydantic import AliasChoices, Field

from dryline.authoring.generate.compiler import generate, generator_of, keep_in_store, known_result
from dryline.authoring.generate.inputs import GenerationInputs, generation_inputs
from dryline.authoring.generate.prompt import RecipePrompt
from dryline.authoring.load_config import LoadedConfig, run_problems
from dryline.deps import Deps
from dryline.llm.budget import CEILING_REACHED
from dryline.model.base import Record
from dryline.model.bundle import TeamBundle
from dryline.model.case import Case
from dryline.model.config import Agent
from dryline.model.recipe import Recipe
from dryline.model.run import Run
from dryline.model.team import Team
from dryline.model.values import counted
from dryline.platforms.base import platform_named
from dryline.runs.ceiling import costs_of, dollars_left


class PendingRecipes(Record):
    """All that a run's first step needs to compile, so that it reads no folder and later edits do not reach it."""

    inputs: GenerationInputs = Field(validation_alias=AliasChoices("inputs", "grounds"))  # As format 1 stores it.
    recipes: list[Recipe]
    keep: bool
    """Whether the cases are also saved as the stored team's."""


@dataclass
class RecipeSelection:
    ready: list[Case] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    pending_recipes: PendingRecipes | None = None
    needs_the_generator: bool = False


def select_recipes(
    deps: Deps, bundle: TeamBundle, recipes: Sequence[Recipe], candidate: LoadedConfig
) -> RecipeSelection:
    found = RecipeSelection()
    if not recipes:
        return found
    inputs, pending = generation_inputs(deps, bundle, candidate), []
    for recipe in recipes:
        known = known_result(deps, bundle, RecipePrompt(recipe, inputs))
        if known is None:
            generator_of(deps, inputs)  # A missing key is refused now, and only if it is needed.
            found.needs_the_generator = True
        if known is None or known.status == "compiled":
            pending.append(recipe)
        elif known.case:
            found.ready.append(known.case)
        else:
            found.skipped.append(f"recipe {recipe.id} does not apply: {known.reason}")
    if pending:
        found.pending_recipes = PendingRecipes(inputs=inputs, recipes=pending, keep=bundle.is_stored)
    return found


def compile_for_run(deps: Deps, run: Run) -> None:
    """Compile the run's pending recipes. Safe to repeat: plans are reused, and a case is added once."""
    assert run.pending_recipes is not None
    pending = deps.snapshots.get(run.pending_recipes, PendingRecipes)
    bundle = TeamBundle(pending.inputs.team, {})
    left, on_spent = dollars_left(run, costs_of(deps, run, [])), partial(deps.runs.add_generation_usage, run.id)
    results = generate(deps, bundle, pending.inputs, pending.recipes, max_cost=left, on_spent=on_spent)
    if pending.keep:
        keep_in_store(deps, run.team, results)
    failed = [each for each in results if each.status == "failed"]
    gaps = [f"recipe {each.recipe} failed: {each.reason}" for each in failed if each.reason != CEILING_REACHED]
    if unpaid := len(failed) - len(gaps):
        gaps.append(f"{counted(unpaid, 'recipe')} could not be compiled within the cost ceiling")
    candidate, cases = _candidate(deps, run), []
    for case in (each.case for each in results if each.case):
        if stopped_by := list(run_problems(bundle, candidate, [case], run.request.mode)):
            gaps += stopped_by
        else:
            cases.append(case)
    deps.runs.add_cases(run.id, cases)
    deps.runs.change(
        run.id, lambda latest: latest.replace(pending_recipes=None, gaps=list(dict.fromkeys(latest.gaps + gaps)))
    )


def _candidate(deps: Deps, run: Run) -> LoadedConfig:
    subject = run.subjects["candidate"]
    agent = deps.snapshots.get(subject.agent_snapshot, Agent)
    return LoadedConfig(platform_named(agent.platform), agent, deps.snapshots.get(subject.team_snapshot, Team))
