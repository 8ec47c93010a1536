"""What generated cases stand on: a team's knowledge and its default config."""

from functools import cached_property

from dryline.authoring.prepare import Prepared, prepare
from dryline.deps import Deps
from dryline.formats.knowledge import read_knowledge
from dryline.model import figures
from dryline.model.base import JsonObject, Record
from dryline.model.capabilities import capability_of
from dryline.model.catalog import Catalog
from dryline.model.config import Agent
from dryline.model.knowledge import Knowledge
from dryline.model.team import Team
from dryline.model.values import to_json
from dryline.platforms.registry import platform_named
from dryline.resolver.precedence import Resolver


class Grounds(Record):
    team: Team
    agent: Agent
    knowledge: Knowledge

    @property
    def prepared(self) -> Prepared:
        return Prepared(platform_named(self.agent.platform), self.agent, self.team)

    @cached_property
    def capabilities(self) -> dict[str, str | None]:
        """Of each tool that the agent is given."""
        return {name: capability_of(name, self.team.tool(name)) for name in sorted(self.agent.tools)}

    def tools_for(self, wanted: str) -> list[str]:
        """`wanted` is a capability or a tool's own name."""
        return [name for name, capability in self.capabilities.items() if wanted in (name, capability)]

    def needs_mock(self, tool: str) -> bool:
        return not self.team.defaults_for(tool) and self._resolver.last_resort(tool).source == "blocked"

    @cached_property
    def _resolver(self) -> Resolver:
        return Resolver(self.team, None, "chat")

    @cached_property
    def sources(self) -> dict[str, str]:
        """Everything that a case may cite, by name."""
        agent = [self.agent.first_message, self.agent.prompt, self.knowledge.texts.get("agent")]
        found = {str(block): text for block, text in self.knowledge.texts.items()}
        tools = "\n".join(to_json(self._described(name)) for name in self.capabilities)
        return found | {"agent": "\n".join(filter(None, agent)), "tools": tools}

    @cached_property
    def phones(self) -> list[str]:
        """The business's own numbers."""
        return [number for text in self.sources.values() for number in figures.phones(text, self.team.locale)]

    @cached_property
    def excluded_zips(self) -> list[str]:
        """Those that the service area's own text names as not served."""
        named = figures.zips(self.knowledge.texts.get("zips", ""), self.team.locale)
        return sorted(set(named) - set(self.knowledge.zips))

    def _described(self, name: str) -> JsonObject:
        """No address and no header: those are not the model's business."""
        tool = self.team.tool(name)
        described = {
            "name": name,
            "kind": tool.kind,
            "capability": self.capabilities[name],
            "description": tool.description,
            "parameters": tool.parameters,
            "good_result_satisfies": tool.ok_when,
            "example_results": [mock.result for mock in self.team.defaults_for(name) if mock.result is not None],
            "destinations": [each.as_written() for each in tool.destinations],
            "needs_mock": self.needs_mock(name),
        }
        return {key: value for key, value in described.items() if value}


def grounds_of(deps: Deps, catalog: Catalog, at_hand: Prepared | None = None) -> Grounds:
    """Always of the default config: a candidate must not set its own exam. `at_hand` saves loading it twice."""
    knowledge = read_knowledge(catalog.knowledge(), catalog.team.locale)
    is_default = at_hand and at_hand.agent.config == catalog.team.config_name()
    prepared = at_hand if at_hand and is_default else prepare(deps, catalog, None)
    return Grounds(team=prepared.team, agent=prepared.agent, knowledge=knowledge)
