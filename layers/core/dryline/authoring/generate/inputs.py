"""What cases are generated from: a team's knowledge and its default config."""

from functools import cached_property

from dryline.authoring.load_config import LoadedConfig, load_config
from dryline.deps import Deps
from dryline.formats.knowledge import read_knowledge
from dryline.model import knowledge
from dryline.model.base import JsonObject, Record
from dryline.model.bundle import TeamBundle
from dryline.model.config import Agent
from dryline.model.knowledge import Knowledge
from dryline.model.team import Team
from dryline.model.values import to_json
from dryline.platforms.base import platform_named
from dryline.platforms.variables import substituted
from dryline.resolver.actions import capability_of
from dryline.resolver.precedence import Resolver


class GenerationInputs(Record):
    team: Team
    agent: Agent
    knowledge: Knowledge

    @property
    def loaded(self) -> LoadedConfig:
        return LoadedConfig(platform_named(self.agent.platform), self.agent, self.team)

    @cached_property
    def capabilities(self) -> dict[str, str | None]:
        """The capability of each tool that the agent is given."""
        return {name: capability_of(name, self.team.tool(name)) for name in sorted(self.agent.tools)}

    def tools_for(self, wanted: str) -> list[str]:
        """The tools that have the capability, or the name, that is `wanted`."""
        return [name for name, capability in self.capabilities.items() if wanted in (name, capability)]

    def needs_mock(self, tool: str) -> bool:
        return not self.team.defaults_for(tool) and self._resolver.last_resort(tool).source == "blocked"

    @cached_property
    def _resolver(self) -> Resolver:
        return Resolver(self.team, None, "chat")

    @cached_property
    def sources(self) -> dict[str, str]:
        """Everything that a case may cite, by name."""
        told = (substituted(text, self.team.variables) for text in (self.agent.first_message, self.agent.prompt))
        agent = [*told, self.knowledge.texts.get("agent")]
        found = {str(block): text for block, text in self.knowledge.texts.items()}
        tools = "\n".join(to_json(self._described(name)) for name in self.capabilities)
        return found | {"agent": "\n".join(filter(None, agent)), "tools": tools}

    @cached_property
    def phones(self) -> list[str]:
        """The business's own numbers."""
        return [number for text in self.sources.values() for number in knowledge.phones(text, self.team.locale)]

    def _described(self, name: str) -> JsonObject:
        """A tool as the model is shown it, with no address and no header."""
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


def generation_inputs(deps: Deps, bundle: TeamBundle, at_hand: LoadedConfig | None = None) -> GenerationInputs:
    """What recipes are compiled from. It is the default config's, since a candidate must not set its own exam."""
    knowledge = read_knowledge(bundle.knowledge(), bundle.team.locale)
    is_default = at_hand and at_hand.agent.config == bundle.team.config_name()
    loaded = at_hand if at_hand and is_default else load_config(deps, bundle, None)
    return GenerationInputs(team=loaded.team, agent=loaded.agent, knowledge=knowledge)
