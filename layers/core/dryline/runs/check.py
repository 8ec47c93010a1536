"""What `dryline check` finds before any money is spent."""

from collections.abc import Iterator
from typing import Literal

from dryline.authoring.generate.compiler import known_result
from dryline.authoring.generate.inputs import GenerationInputs
from dryline.authoring.generate.prompt import RecipePrompt
from dryline.authoring.load_config import LoadedConfig, load_config, missing_secrets, mode_problems, run_problems
from dryline.authoring.recipes import recipes_of
from dryline.checks.base import Setup
from dryline.checks.lint import impossible_checks, unused_mocks
from dryline.deps import Deps
from dryline.formats.knowledge import read_knowledge
from dryline.model.base import Record
from dryline.model.bundle import TeamBundle
from dryline.model.knowledge import Knowledge
from dryline.model.recipe import Recipe, Status
from dryline.model.tools import Kind
from dryline.resolver.precedence import Resolver
from dryline.runs.selection import broken_suites


class ToolInTests(Record):
    name: str
    kind: Kind
    unmocked: str
    """What answers a call that no mock does, and why."""


class RecipeStatus(Record):
    """What `generate` would do with a recipe."""

    recipe: str
    status: Status | Literal["to compile"] = "to compile"
    reason: str = ""


class Readiness(Record):
    recipes: list[RecipeStatus]
    capabilities: dict[str, str]
    """By tool."""


class CheckReport(Record):
    config: str
    platform: str
    tools: list[ToolInTests]
    notes: list[str]
    """What a test copy leaves out."""
    knowledge: Knowledge
    readiness: Readiness | None
    """Only on the default config, and for a team that has knowledge or a suite of recipes."""
    missing_secrets: list[str]
    mistakes: list[str]


def check_bundle(deps: Deps, bundle: TeamBundle, config: str | None) -> CheckReport:
    loaded = load_config(deps, bundle, config)
    knowledge = read_knowledge(bundle.knowledge(), bundle.team.locale)
    return CheckReport(
        config=loaded.agent.config,
        platform=loaded.agent.platform,
        tools=list(_tools(loaded)),
        notes=loaded.agent.notes,
        knowledge=knowledge,
        readiness=_readiness(deps, bundle, loaded, knowledge),
        missing_secrets=list(dict.fromkeys(missing_secrets(deps, loaded, list(bundle.cases.values())))),
        mistakes=_mistakes(bundle, loaded),
    )


def _tools(loaded: LoadedConfig) -> Iterator[ToolInTests]:
    resolver = Resolver(loaded.team, None, "chat")
    for name in loaded.agent.tools:
        last = resolver.last_resort(name)
        may_be_mocked = last.source == "blocked" and loaded.team.defaults_for(name)
        why = "unless a default mock matches" if may_be_mocked else last.why
        yield ToolInTests(name=name, kind=loaded.team.tool(name).kind, unmocked=f"{last.source}: {why}")


def _readiness(deps: Deps, bundle: TeamBundle, loaded: LoadedConfig, knowledge: Knowledge) -> Readiness | None:
    team, recipes = bundle.team, recipes_of(bundle).values()
    uses_recipes = knowledge.texts or any(suite.recipes for suite in team.suites.values())
    if not uses_recipes or not (len(team.configs) == 1 or loaded.agent.config == team.default_config):
        return None
    inputs = GenerationInputs(team=loaded.team, agent=loaded.agent, knowledge=knowledge)

    def prospect(recipe: Recipe) -> RecipeStatus:
        known = known_result(deps, bundle, RecipePrompt(recipe, inputs))
        if known is None or known.status == "compiled":
            return RecipeStatus(recipe=recipe.id)
        return RecipeStatus(recipe=recipe.id, status=known.status, reason=known.reason)

    capabilities = {tool: capability for tool, capability in inputs.capabilities.items() if capability}
    return Readiness(recipes=list(map(prospect, recipes)), capabilities=capabilities)


def _mistakes(bundle: TeamBundle, loaded: LoadedConfig) -> list[str]:
    cases = list(bundle.cases.values())
    # Checks that need a phone call are left to the run, which knows whether it is one.
    problems = [*run_problems(bundle, loaded, cases, "voice"), *broken_suites(bundle)]
    if loaded.platform.takes_audio and (bundle.team.models.speech or not loaded.platform.takes_text):
        suites = (each.audio for each in bundle.team.suites.values() if each.audio and each.audio.interrupt)
        problems += mode_problems(bundle, loaded, [case for case in cases if case.caller], "audio", next(suites, None))
    return problems or [
        f"{bundle.place(case.id, where)}: {why}"
        for case in cases
        for where, why in (*unused_mocks(case, loaded.team), *impossible_checks(Setup(case, loaded.team, loaded.agent)))
    ]
