"""Loading a config with a variant's changes, and describing one so that it can be compared and varied."""

from dataclasses import replace

from dryline.authoring.load_config import LoadedConfig, load_config
from dryline.deps import Deps
from dryline.model.base import JsonObject
from dryline.model.bundle import TeamBundle
from dryline.model.config import Agent, Config
from dryline.model.team import Team
from dryline.model.tools import Tool
from dryline.model.values import digest, leaves, to_json
from dryline.model.variant import Outline, ToolText, Variant
from dryline.platforms.base import platform_named


def load_variant(deps: Deps, bundle: TeamBundle, config: str | None, variant: Variant | None) -> LoadedConfig:
    if variant is None:
        return load_config(deps, bundle, config)
    team, name = bundle.team, bundle.team.config_name(config)
    chosen = team.config(name)
    if variant.model_of:
        chosen = chosen.replace(model=team.config(team.config_name(variant.model_of)).model)
    if chosen.tools:  # It may name a tool that is gone today. With no entry, that is a write.
        team = team.replace(
            tools={each: Tool(offered=False) for each in chosen.tools if each in variant.tools} | team.tools
        )
    variables = team.variables if variant.variables is None else variant.variables
    team = team.replace(configs=team.configs | {name: chosen}, variables=variables)
    loaded = load_config(deps, replace(bundle, team=team), name)
    tools = loaded.team.tools | {
        each: loaded.team.tool(each).replace(**dict(text)) for each, text in variant.tools.items()
    }
    members = {
        each: member.replace(
            prompt=variant.prompts.get(key, member.prompt),
            first_message=variant.greetings.get(key, member.first_message),
            tools=variant.offered.get(key, member.tools),
        )
        for key, (each, member) in zip(_keys(loaded.agent), loaded.agent.members.items(), strict=True)
    }
    agent = loaded.agent if members == loaded.agent.members else loaded.platform.with_members(loaded.agent, members)
    return LoadedConfig(loaded.platform, agent, loaded.team.replace(tools=tools))


def _keys(agent: Agent) -> list[str]:
    """A lone member is named after its config or assistant, which two versions need not share."""
    return [*agent.members] if len(agent.members) != 1 else [""]


def outline_of(agent: Agent, team: Team, config: Config | None = None) -> Outline:
    """With its `config`, an agent's model counts even where a vendor runs it."""
    members = dict(zip(_keys(agent), agent.members.values(), strict=True))
    model, platform = config.model if config else agent.model, platform_named(agent.platform)
    said = {text for each in members.values() for text in (each.prompt, each.first_message)} | {model and model.name}
    is_ours = agent.platform == "prompt"  # Elsewhere a tool's text is inside the vendor's definition, or the code.
    rest = [leaf for _, leaf in leaves(agent.definition) if not isinstance(leaf, str) or leaf not in said]
    offered = {name for each in members.values() for name in each.tools}
    return Outline(
        config=agent.config,
        platform=agent.platform,
        prompts={
            key: each.prompt
            for key, each in members.items()
            if not platform.runs_unseen_code or agent.definition.get("prompt") is not None
        },
        greetings={key: each.first_message for key, each in members.items()},
        offered={} if platform.runs_unseen_code else {key: each.tools for key, each in members.items()},
        model=f"{model.name} {_options(model.options) if model.options else ''}".strip() if model else "",
        tools={
            name: ToolText.of(tool)
            for name, tool in team.tools.items()
            if name in offered and (is_ours or tool.destinations)
        },
        variables=team.variables,
        rest=digest(to_json([agent.platform, rest, [*members], [each.handoffs for each in members.values()]])),
    )


def _options(options: JsonObject) -> str:
    """Any role reads these, so a value that could be an address or a secret's name is only a hash."""

    def shown(value: object) -> object:
        is_plain = isinstance(value, int | float) or (isinstance(value, str) and value.isalpha())
        return value if is_plain else f"…{digest(to_json(value))[:8]}"

    return to_json({name: shown(value) for name, value in options.items()})
