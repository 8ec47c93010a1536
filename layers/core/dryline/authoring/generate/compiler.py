"""Compiling recipes into cases, asking the model only for those that are missing or out of date."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from math import inf

from pydantic import Field

from dryline.authoring.generate.coverage import Covered, coverage
from dryline.authoring.generate.draft import DraftReply, case_of
from dryline.authoring.generate.grounding import faults_in
from dryline.authoring.generate.inputs import GenerationInputs, generation_inputs
from dryline.authoring.generate.prompt import SHARED, RecipePrompt
from dryline.authoring.recipes import recipes_named
from dryline.deps import Deps
from dryline.errors import BadInput, Conflict, NotFound, Outage
from dryline.llm.budget import CEILING_REACHED, Budget, Costs, WorkItem
from dryline.llm.client import ChatModel, Meter, UnusableReply
from dryline.model.base import JsonObject, Record
from dryline.model.bundle import TeamBundle
from dryline.model.case import Origin
from dryline.model.knowledge import BLOCKS, Unused
from dryline.model.outcome import Usage
from dryline.model.recipe import Described, Generated, Plan, Recipe, case_id_of, is_edited
from dryline.model.validation import validated
from dryline.model.values import dotted, to_json
from dryline.store.teams import Plans
from dryline.threads import map_concurrently

_AT_ONCE = 32
_WORTH_WARMING = 20_000  # Characters of shared knowledge.
NOT_DRAFTED = "no case was drafted"
_LONGEST_DESCRIPTION = 10_000


class Compiled(Record):
    results: list[Generated]
    coverage: list[Covered]
    """Once the results are kept."""
    unused: list[Unused] = Field(default_factory=list, description="What the knowledge leaves unclear.")


def known_result(deps: Deps, bundle: TeamBundle, prompt: RecipePrompt, *, again: bool = False) -> Generated | None:
    """What is known of a recipe without asking the model. None if it has to be compiled."""
    recipe, hashes = prompt.recipe.id, prompt.input_hashes
    case = bundle.cases.get(prompt.recipe.case_id)
    made_from = case.origin.inputs if case and case.origin else {}
    if case and bundle.edited(case):
        changed = [name for name in hashes | made_from if made_from and hashes.get(name) != made_from.get(name)]
        reason = f"changed since it was compiled: {', '.join(changed)}" if changed else ""
        return Generated(recipe=recipe, status="edited", case=case, reason=reason)
    if why := prompt.why_not():
        return Generated(recipe=recipe, status="skipped", reason=why)
    if again:
        return None
    if made_from == hashes:
        return Generated(recipe=recipe, status="current", case=case)
    plan = next((each for each in bundle.declined() if each.inputs == hashes), None)
    plan = plan or Plans(deps.records, bundle.team.id).find(recipe, hashes)
    if plan is None:
        return None
    status = "compiled" if plan.case else "skipped"
    return Generated(recipe=recipe, status=status, case=plan.case, reason=plan.reason, plan=plan)


def generate(
    deps: Deps,
    bundle: TeamBundle,
    inputs: GenerationInputs,
    recipes: Sequence[Recipe],
    *,
    again: bool = False,
    max_cost: float = inf,
    on_spent: Callable[[Usage], None] = lambda usage: None,
) -> list[Generated]:
    """Give each recipe's result, compiling those that need it. `keep_in_store` or `keep_in_folder` saves them."""
    prompts = [RecipePrompt(recipe, inputs) for recipe in recipes]
    known = [known_result(deps, bundle, each, again=again) for each in prompts]
    unknown = [each for each, found in zip(prompts, known, strict=True) if not found]
    compiled = iter(compile_all(deps, unknown, max_cost, on_spent))
    return [found or next(compiled) for found in known]


def compile_suite(deps: Deps, bundle: TeamBundle, names: Sequence[str], *, again: bool = False) -> Compiled:
    """Compile the recipes and groups that are named, or else all of them."""
    recipes, inputs = recipes_named(bundle, names or ["all"]), generation_inputs(deps, bundle)
    results = generate(deps, bundle, inputs, recipes, again=again)
    cases = {**bundle.cases} | {case_id_of(each.recipe): each.case for each in results if each.status != "failed"}
    return Compiled(
        results=results, coverage=coverage(inputs, filter(None, cases.values())), unused=inputs.knowledge.unused
    )


def keep_in_store(deps: Deps, team: str, results: Sequence[Generated]) -> None:
    """Save what was compiled and delete what no longer applies, unless a person has edited it meanwhile."""
    collection = deps.teams.case_collection(team)
    for result in (each for each in results if each.status in ("compiled", "skipped")):
        stored = collection.find(case_id_of(result.recipe))
        if stored and is_edited(stored.value):
            continue
        with suppress(Conflict, NotFound):
            if result.case:
                collection.save(result.case.id, result.case, stored.version if stored else None)
            elif stored:
                collection.delete(stored.value.id, stored.version)


def generator_of(deps: Deps, inputs: GenerationInputs) -> ChatModel:
    return ChatModel(deps, inputs.team.id, inputs.team.models.generator, "generator")


def compile_all(
    deps: Deps,
    prompts: Sequence[RecipePrompt],
    max_cost: float = inf,
    on_spent: Callable[[Usage], None] = lambda usage: None,
) -> list[Generated]:
    """Compile these recipes, until `max_cost` is spent. Each plan is stored at once, so none is paid for twice."""
    if not prompts:
        return []
    inputs = prompts[0].inputs
    model, plans = generator_of(deps, inputs), Plans(deps.records, inputs.team.id)
    budget = Budget(max_cost, Costs())

    def compile_one(prompt: RecipePrompt) -> Generated:
        with budget.tab(WorkItem("recipe")) as tab:
            if tab is None:
                return Generated(recipe=prompt.recipe.id, status="failed", reason=CEILING_REACHED)
            meter = Meter()
            try:
                result = planned(prompt, meter)
            finally:
                on_spent(meter.usage)
            tab.usage, tab.finished = meter.usage, result.status != "failed"
            return result.replace(usage=meter.usage)

    def planned(prompt: RecipePrompt, meter: Meter) -> Generated:
        try:
            plan = _plan(deps, model, prompt, meter)
        except Outage as error:
            return Generated(recipe=prompt.recipe.id, status="failed", reason=str(error))
        plans.save(plan)
        status = "compiled" if plan.case else "skipped"
        return Generated(recipe=plan.recipe, status=status, case=plan.case, reason=plan.reason, plan=plan)

    # Requests that start together all miss the provider's prompt cache, so with much knowledge one goes ahead.
    ahead = int(sum(len(inputs.sources.get(name, "")) for name in SHARED) > _WORTH_WARMING)
    return [*map(compile_one, prompts[:ahead]), *map_concurrently(compile_one, prompts[ahead:], _AT_ONCE)]


def describe_case(deps: Deps, bundle: TeamBundle, text: str, facts: Mapping[str, str] | None = None) -> Described:
    """One case from a person's description, under an id that the team has not used. Nothing is saved."""
    if not text.strip() or len(text) > _LONGEST_DESCRIPTION:
        raise BadInput(f"describe the case in 1 to {_LONGEST_DESCRIPTION:,} characters")
    recipe = Recipe(
        id="described",
        generation_instructions=text,
        focus_areas=["Handles the call as described"],
        reads=list(BLOCKS),
        caller_zip="either",
    )
    inputs, meter = generation_inputs(deps, bundle), Meter()
    plan = _plan(deps, generator_of(deps, inputs), RecipePrompt(recipe, inputs, dict(facts or {})), meter)
    if plan.case is None or plan.case.origin is None:
        raise BadInput(f"{NOT_DRAFTED}: {plan.reason}")
    stem = "-".join(re.findall(r"[^\W_]+", plan.case.title.lower())[:8])[:80] or recipe.id
    names = [stem, *(f"{stem}-{number}" for number in range(2, len(bundle.cases) + 2))]
    taken = {name.lower() for name in bundle.cases}
    origin = Origin(model=plan.model, cites=plan.case.origin.cites)
    case = plan.case.replace(id=next(name for name in names if name not in taken), tags=[], origin=origin)
    return Described(case=case, usage=meter.usage)


@cache
def _schema() -> JsonObject:
    return DraftReply.model_json_schema()


def _plan(deps: Deps, model: ChatModel, prompt: RecipePrompt, meter: Meter) -> Plan:
    messages = prompt.messages(datetime.fromtimestamp(deps.clock(), UTC))
    for _ in range(2):
        if deps.stopping.is_set():
            raise Outage("generation was interrupted")
        try:
            reply = model.structured(messages, "test_case", _schema(), meter)
            messages.append({"role": "assistant", "content": to_json(reply)})
            return _verified(reply, prompt, model.spec.name)
        except (UnusableReply, BadInput) as error:
            faults = str(error).splitlines()
        messages.append({"role": "user", "content": to_json({"answer_again_in_full_and_fix": faults})})
    raise UnusableReply("; ".join(faults))


def _verified(data: object, prompt: RecipePrompt, model: str) -> Plan:
    reply = validated(DraftReply, data, lambda where: dotted(where) or "the reply")
    plan = Plan(recipe=prompt.recipe.id, model=model, inputs=prompt.input_hashes)
    if reply.case is None:
        if not reply.not_applicable:
            raise UnusableReply("the reply has neither a case nor a reason why the recipe does not apply")
        return plan.replace(reason=reply.not_applicable)
    case = case_of(reply.case, prompt)
    if faults := faults_in(reply.case, case, prompt):
        raise UnusableReply("\n".join(faults))
    return plan.replace(case=case)
