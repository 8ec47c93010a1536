"""What can be told of a team before any money is spent."""

from collections.abc import Iterator
from typing import Literal

from dryline.authoring.check import hopeless_checks, idle_mocks
from dryline.authoring.generate.assignment import Assignment
from dryline.authoring.generate.grounds import Grounds
from dryline.authoring.generate.suite import standing
from dryline.authoring.prepare import Prepared, missing_secrets, obstacles, prepare
from dryline.authoring.recipes import recipes_of
from dryline.deps import Deps
from dryline.formats.knowledge import read_knowledge
from dryline.model.base import Record
from dryline.model.catalog import Catalog
from dryline.model.knowledge import Knowledge
from dryline.model.plan import Status
from dryline.model.recipe import Recipe
from dryline.model.tools import Kind
from dryline.resolver.precedence import Resolver
from dryline.runs.selection import broken_suites


class ToolInTests(Record):
    name: str
    kind: Kind
    unmocked: str
    """What answers a call that no mock does, and why."""


class Prospect(Record):
    """What `generate` would do with a recipe."""

    recipe: str
    status: Status | Literal["to compile"] = "to compile"
    reason: str = ""


class Readiness(Record):
    recipes: list[Prospect]
    capabilities: dict[str, str]
    """By tool."""


class Checkup(Record):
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


def check_up(deps: Deps, catalog: Catalog, config: str | None) -> Checkup:
    prepared = prepare(deps, catalog, config)
    knowledge = read_knowledge(catalog.knowledge(), catalog.team.locale)
    return Checkup(
        config=prepared.agent.config,
        platform=prepared.agent.platform,
        tools=list(_tools(prepared)),
        notes=prepared.agent.notes,
        knowledge=knowledge,
        readiness=_readiness(deps, catalog, prepared, knowledge),
        missing_secrets=list(dict.fromkeys(missing_secrets(deps, prepared, list(catalog.cases.values())))),
        mistakes=_mistakes(catalog, prepared),
    )


def _tools(prepared: Prepared) -> Iterator[ToolInTests]:
    resolver = Resolver(prepared.team, None, "chat")
    for name in prepared.agent.tools:
        last = resolver.last_resort(name)
        may_be_mocked = last.source == "blocked" and prepared.team.defaults_for(name)
        why = "unless a default mock matches" if may_be_mocked else last.why
        yield ToolInTests(name=name, kind=prepared.team.tool(name).kind, unmocked=f"{last.source}: {why}")


def _readiness(deps: Deps, catalog: Catalog, prepared: Prepared, knowledge: Knowledge) -> Readiness | None:
    team, recipes = catalog.team, recipes_of(catalog).values()
    uses_recipes = knowledge.texts or any(suite.recipes for suite in team.suites.values())
    if not uses_recipes or not (len(team.configs) == 1 or prepared.agent.config == team.default_config):
        return None
    grounds = Grounds(team=prepared.team, agent=prepared.agent, knowledge=knowledge)

    def prospect(recipe: Recipe) -> Prospect:
        known = standing(deps, catalog, Assignment(recipe, grounds))
        if known is None or known.status == "compiled":
            return Prospect(recipe=recipe.id)
        return Prospect(recipe=recipe.id, status=known.status, reason=known.reason)

    capabilities = {tool: capability for tool, capability in grounds.capabilities.items() if capability}
    return Readiness(recipes=list(map(prospect, recipes)), capabilities=capabilities)


def _mistakes(catalog: Catalog, prepared: Prepared) -> list[str]:
    cases = list(catalog.cases.values())
    # Checks that need a phone call are left to the run, which knows whether it is one.
    return [*obstacles(catalog, prepared, cases, "voice"), *broken_suites(catalog)] or [
        f"{catalog.place(case.id, where)}: {why}"
        for case in cases
        for where, why in (*idle_mocks(case, prepared.team), *hopeless_checks(case, prepared))
    ]
