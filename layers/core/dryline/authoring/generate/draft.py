"""The model's reply, and the case that it stands for."""

from collections.abc import Iterator
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from dryline.authoring.generate.prompt import RecipePrompt
from dryline.checks import tool_calls
from dryline.checks.base import Check, check_from
from dryline.model.base import JsonObject
from dryline.model.case import Case
from dryline.model.recipe import fingerprint
from dryline.model.validation import validated
from dryline.model.values import dotted, parse_json

_TURNS = 16  # An intake by phone takes one turn for each detail.


class _Strict(BaseModel):
    """A model for strict structured outputs: no field has a default, and open-ended JSON travels as text."""

    model_config = ConfigDict(extra="forbid", defer_build=True, str_strip_whitespace=True)


class Cited(_Strict):
    source: Literal["agent", "tools", "facts", "services", "programs", "fees", "transfers", "zips", "recipe"]
    quote: str


class Expectation(Cited):
    text: str


class Transfer(Cited):
    number: str | None


class Fact(_Strict):
    name: str
    value: str


class DraftCaller(_Strict):
    customer_name: str
    address: str
    zip: str
    in_service_area: bool
    service_type: str
    other_facts: list[Fact]
    persona: str
    goal: str
    opening_line: str


class DraftMock(_Strict):
    tool: str
    when_json: str | None
    result_json: str | None
    error: str | None
    times: int | None


class ToolCheck(_Strict):
    kind: Literal["attempted", "succeeded", "never"]
    tool: str
    args_json: str | None


class Draft(_Strict):
    title: str
    as_of: str
    caller: DraftCaller
    mocks: list[DraftMock]
    tool_checks: list[ToolCheck]
    transfer: Transfer | None
    says: list[Expectation]
    never_says: list[str]
    rubric: list[Expectation]

    @property
    def citations(self) -> list[Cited]:
        return [*self.rubric, *self.says, *([self.transfer] if self.transfer else [])]


class DraftReply(_Strict):
    not_applicable: str | None
    case: Draft | None


def case_of(draft: Draft, prompt: RecipePrompt) -> Case:
    """The case that a draft stands for, true or not. Raises `BadInput` if it is no valid case."""
    recipe, caller = prompt.recipe, draft.caller
    facts = {
        "customerName": caller.customer_name,
        "address": caller.address,
        "zip": caller.zip,
        "serviceType": caller.service_type,
    }
    others = {fact.name: fact.value for fact in caller.other_facts if fact.name not in facts}
    written = {
        "id": recipe.case_id,
        "title": draft.title,
        "tags": recipe.case_tags,
        "critical": recipe.critical,
        "caller": {
            "persona": caller.persona,
            "goal": caller.goal,
            "facts": facts | others | prompt.facts,
            "script": [caller.opening_line],
        },
        "max_turns": _TURNS,
        "context": {"calling_from": prompt.numbers[0], "as_of": draft.as_of},
        "mocks": [*_failures(prompt), *map(_mock, draft.mocks)],
        "checks": _with_recipe_checks(list(_checks(draft)), prompt),
        "rubric": [line.text for line in draft.rubric],
    }
    case = validated(Case, written, lambda where: dotted(where) or "the case")
    origin = {
        "recipe": recipe.id,
        "model": prompt.inputs.team.models.generator.name,
        "cites": list(
            dict.fromkeys(f"{each.source}: {each.quote}" for each in draft.citations if each.source != "recipe")
        ),
        "inputs": prompt.input_hashes,
        "fingerprint": fingerprint(case),
    }
    return Case.model_validate(written | {"origin": origin})


def _json(text: str | None, what: str) -> Any:
    return parse_json(text, what) if text else None


def _failures(prompt: RecipePrompt) -> Iterator[JsonObject]:
    for failure in prompt.recipe.failures:
        yield from (failure.as_written() | {"tool": tool} for tool in prompt.inputs.tools_for(failure.tool))


def _mock(mock: DraftMock) -> JsonObject:
    return {
        "tool": mock.tool,
        "when": _json(mock.when_json, f"when_json of {mock.tool}"),
        "result": _json(mock.result_json, f"result_json of {mock.tool}"),
        "error": mock.error or None,
        "times": mock.times,
    }


def _checks(draft: Draft) -> Iterator[JsonObject]:
    checks = [(check, _json(check.args_json, f"args_json of {check.tool}")) for check in draft.tool_checks]
    with_arguments = {(check.kind, check.tool) for check, args in checks if args}
    for check, args in checks:
        is_said_better = check.kind != "never" and (check.kind, check.tool) in with_arguments
        if args or not is_said_better:
            yield {check.kind: check.tool} | ({"args": args} if args else {})
    if draft.transfer:
        yield {"transferred": draft.transfer.number or True}
    yield from ({"says": each.text} for each in draft.says)
    yield from ({"never_says": text} for text in draft.never_says)


def _with_recipe_checks(drafted: list[JsonObject], prompt: RecipePrompt) -> list[JsonObject]:
    added = [each for check in prompt.recipe.checks for each in _for_team(check_from(check), drafted, prompt)]
    return drafted + [check for check in added if check not in drafted]


def _for_team(check: Check, drafted: list[JsonObject], prompt: RecipePrompt) -> list[JsonObject]:
    """A recipe's check, on the team's own tools."""
    if not isinstance(check, tool_calls.ToolCheck):
        is_said_better = check.as_written() == {"transferred": True} and any("transferred" in each for each in drafted)
        return [] if is_said_better else [check.as_written()]
    tools = prompt.inputs.tools_for(check.tool)
    if not check.forbids:
        # Of several tools with one capability, the model knows best which this call needs.
        chosen = [tool for each in drafted if (tool := each.get("succeeded") or each.get("attempted")) in tools]
        tools = (chosen or tools)[:1]
        # Each check uses up a call, so beside the model's own a bare one would demand a second try.
        if check.as_written().keys() == {check.kind} and any(each.get(check.kind) in tools for each in drafted):
            return []
    return [check.as_written() | {check.kind: tool} for tool in tools]
