"""Asking the model for a case: one request, and one more if the reply cannot be used."""

import re
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from functools import cache
from math import inf

from dryline.authoring.generate.assignment import SHARED, Assignment
from dryline.authoring.generate.draft import DraftReply, case_of
from dryline.authoring.generate.grounding import faults_in
from dryline.authoring.generate.grounds import Grounds, grounds_of
from dryline.deps import Deps
from dryline.llm.budget import CEILING_REACHED, Budget, Costs, Piece
from dryline.llm.client import ChatModel, Meter, UnusableReply
from dryline.model.base import JsonObject
from dryline.model.case import Origin
from dryline.model.catalog import Catalog, validated
from dryline.model.errors import BadInput, Outage
from dryline.model.knowledge import BLOCKS
from dryline.model.outcome import Usage
from dryline.model.plan import Described, Generated, Plan
from dryline.model.recipe import Recipe
from dryline.model.values import dotted, to_json
from dryline.store.plans import Plans
from dryline.threads import map_concurrently

_AT_ONCE = 32
_WORTH_WARMING = 20_000  # Characters of shared knowledge.
_LONGEST_DESCRIPTION = 10_000


def generator_of(deps: Deps, grounds: Grounds) -> ChatModel:
    return ChatModel(deps, grounds.team.id, grounds.team.models.generator, "generator")


def compile_all(
    deps: Deps,
    assignments: Sequence[Assignment],
    max_cost: float = inf,
    on_spent: Callable[[Usage], None] = lambda usage: None,
) -> list[Generated]:
    """Compile these recipes, until `max_cost` is spent. Each plan is stored at once, so none is paid for twice."""
    if not assignments:
        return []
    grounds = assignments[0].grounds
    model, plans = generator_of(deps, grounds), Plans(deps.records, grounds.team.id)
    budget = Budget(max_cost, Costs())

    def compile_one(assignment: Assignment) -> Generated:
        with budget.tab(Piece("recipe")) as tab:
            if tab is None:
                return Generated(recipe=assignment.recipe.id, status="failed", reason=CEILING_REACHED)
            meter = Meter()
            try:
                result = planned(assignment, meter)
            finally:
                on_spent(meter.usage)
            tab.usage, tab.finished = meter.usage, result.status != "failed"
            return result.but(usage=meter.usage)

    def planned(assignment: Assignment, meter: Meter) -> Generated:
        try:
            plan = _plan(deps, model, assignment, meter)
        except Outage as error:
            return Generated(recipe=assignment.recipe.id, status="failed", reason=str(error))
        plans.save(plan)
        status = "compiled" if plan.case else "skipped"
        return Generated(recipe=plan.recipe, status=status, case=plan.case, reason=plan.reason, plan=plan)

    # Requests that start together all miss the provider's prompt cache, so with much knowledge one goes ahead.
    ahead = int(sum(len(grounds.sources.get(name, "")) for name in SHARED) > _WORTH_WARMING)
    return [*map(compile_one, assignments[:ahead]), *map_concurrently(compile_one, assignments[ahead:], _AT_ONCE)]


def describe_case(deps: Deps, catalog: Catalog, text: str, facts: Mapping[str, str] | None = None) -> Described:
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
    grounds, meter = grounds_of(deps, catalog), Meter()
    plan = _plan(deps, generator_of(deps, grounds), Assignment(recipe, grounds, dict(facts or {})), meter)
    if plan.case is None or plan.case.origin is None:
        raise BadInput(f"no case was drafted: {plan.reason}")
    stem = "-".join(re.findall(r"[^\W_]+", plan.case.title.lower())[:8])[:80] or recipe.id
    names = [stem, *(f"{stem}-{number}" for number in range(2, len(catalog.cases) + 2))]
    taken = {name.lower() for name in catalog.cases}
    origin = Origin(model=plan.model, cites=plan.case.origin.cites)
    case = plan.case.but(id=next(name for name in names if name not in taken), tags=[], origin=origin)
    return Described(case=case, usage=meter.usage)


@cache
def _schema() -> JsonObject:
    return DraftReply.model_json_schema()


def _plan(deps: Deps, model: ChatModel, assignment: Assignment, meter: Meter) -> Plan:
    messages = assignment.messages(datetime.fromtimestamp(deps.clock(), UTC))
    for _ in range(2):
        if deps.stopping.is_set():
            raise Outage("generation was interrupted")
        try:
            reply = model.structured(messages, "test_case", _schema(), meter)
            messages.append({"role": "assistant", "content": to_json(reply)})
            return _verified(reply, assignment, model.spec.name)
        except (UnusableReply, BadInput) as error:
            faults = str(error).splitlines()
        messages.append({"role": "user", "content": to_json({"answer_again_in_full_and_fix": faults})})
    raise UnusableReply("; ".join(faults))


def _verified(data: object, assignment: Assignment, model: str) -> Plan:
    reply = validated(DraftReply, data, lambda where: dotted(where) or "the reply")
    plan = Plan(recipe=assignment.recipe.id, model=model, inputs=assignment.inputs)
    if reply.case is None:
        if not reply.not_applicable:
            raise UnusableReply("the reply has neither a case nor a reason why the recipe does not apply")
        return plan.but(reason=reply.not_applicable)
    case = case_of(reply.case, assignment)
    if faults := faults_in(reply.case, case, assignment):
        raise UnusableReply("\n".join(faults))
    return plan.but(case=case)
