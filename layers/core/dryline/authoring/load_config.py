"""Resolving a config, and finding what would stop cases from running on it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from dryline.checks.base import Setup, checks_like
from dryline.checks.lint import case_mistakes, check_objections
from dryline.checks.timing import YieldsWithin
from dryline.deps import Deps
from dryline.dispatch.forward import list_mcp_tools, with_secrets
from dryline.errors import BadInput, DrylineError
from dryline.formats.folder import Folder
from dryline.formats.mcp import tool_fields
from dryline.llm.client import ChatModel
from dryline.model.addresses import ToolAddresses
from dryline.model.audio_settings import AudioSettings
from dryline.model.base import Location
from dryline.model.bundle import TeamBundle
from dryline.model.case import Case
from dryline.model.config import Agent, ModelSpec
from dryline.model.team import AuditSettings, Team
from dryline.model.tools import Target
from dryline.model.trial import Mode
from dryline.model.validation import raise_problems, validated
from dryline.model.values import dotted
from dryline.platforms.base import Platform, platform_named
from dryline.platforms.vendor_api import VendorApi

_LEFT_BY_INIT = "dialect: vapi\n  # sandbox_url: https://staging.example.com/tools"  # As Dryline 0.1 wrote it.


@dataclass(frozen=True)
class LoadedConfig:
    platform: Platform
    agent: Agent
    team: Team
    """With the config's tools, and without its configs: all that a trial needs to know of the team."""


def load_config(deps: Deps, bundle: TeamBundle, config: str | None) -> LoadedConfig:
    bundle = _with_mcp_tools(deps, bundle)
    platform, agent = _load(deps, bundle, config)
    agent = agent.replace(variables=agent.variables | bundle.team.variables)
    return LoadedConfig(platform, agent, _with_tools_of(deps, bundle, agent))


def team_with_addresses(deps: Deps, bundle: TeamBundle) -> Team:
    """The team for calls that come from no agent of ours, with the default config's tools where those matter."""
    bundle = _with_mcp_tools(deps, bundle)
    team, dispatcher = bundle.team, bundle.team.dispatcher
    may_be_one_tools = dispatcher.dialect == "vapi" and dispatcher.tools is None
    needs_addresses = (may_be_one_tools or not dispatcher.url) and any(
        tool.kind == "read" and tool.offered and not (tool.url or team.sandbox(name))
        for name, tool in team.tools.items()
    )
    try:
        if not (team.config(team.config_name()).definition or needs_addresses):
            return for_trials(team)
        _, agent = _load(deps, bundle, None)
    except BadInput as error:
        # Where the tools are known to live apart, a read with no address could land on another tool's.
        lives_apart = any(tool.url and tool.dialect for tool in team.tools.values())
        if team.configs and needs_addresses and may_be_one_tools and lives_apart:
            advice = "The config says where the team's reads are. To do without it, list them in dispatcher.tools"
            raise BadInput(f"{error}\n{advice}") from None
        return for_trials(team)
    return _with_tools_of(deps, bundle, agent)


def _with_mcp_tools(deps: Deps, bundle: TeamBundle) -> TeamBundle:
    """The team with the tools that its dispatcher lists, if that is an MCP server, beneath its own entries."""
    team, place = bundle.team, bundle.place(None, ("dispatcher",))
    target = team.dispatcher.dialect == "mcp" and (team.sandbox("") or team.production(""))
    if not target:
        return bundle
    try:
        listed = list_mcp_tools(deps, team, target)
    except DrylineError as error:
        raise type(error)(f"{place}: {error}") from None
    own = {name: tool.model_dump(mode="json", exclude_unset=True) for name, tool in team.tools.items()}
    found = {name: tool_fields(each) | own.get(name, {}) for name, each in listed.items()}
    return replace(
        bundle,
        team=validated(Team, team.as_written() | {"tools": own | found}, lambda where: f"{place}: {dotted(where)}"),
    )


def _load(deps: Deps, bundle: TeamBundle, config: str | None) -> tuple[Platform, Agent]:
    name = bundle.team.config_name(config)
    platform = platform_named(bundle.team.config(name).platform)
    try:
        return platform, platform.load(deps, bundle.team, name)
    except BadInput as error:
        place = bundle.place(None, ("configs", name))
        raise BadInput("\n".join(f"{place}: {line}" for line in str(error).splitlines())) from None


def _with_tools_of(deps: Deps, bundle: TeamBundle, agent: Agent) -> Team:
    addresses = ToolAddresses(bundle.team, agent.tools, partial(deps.secrets.reveal_url, bundle.team.id))
    problems = [*addresses.problems(), *_doubts_about_init(bundle, addresses)]
    raise_problems(f"{bundle.place(None, where)}: {why}" for where, why in problems)
    return for_trials(validated(Team, addresses.merged_team(), lambda where: bundle.place(None, where)))


def _doubts_about_init(bundle: TeamBundle, addresses: ToolAddresses) -> Iterator[tuple[Location, str]]:
    """Notes on a dispatcher that is on none of the agent's servers, where `init` wrote it and the agent has moved."""
    team = bundle.team
    is_from_init = isinstance(bundle, Folder) and _LEFT_BY_INIT in bundle.team_file.documents[0].text
    if is_from_init and team.dispatcher.tools is None and not team.dispatcher.sandbox_url:
        for name in addresses.overruled():
            if team.tool(name).kind == "read":
                why = f"`init` may have copied this from another tool, and the config sends {name} elsewhere"
                yield ("dispatcher", "url"), f"{why}. Delete it, or list the tools that go here in dispatcher.tools"


def for_trials(team: Team) -> Team:
    return team.replace(configs={}, default_config=None, suites={}, schedules=[], audit=AuditSettings())


def run_problems(bundle: TeamBundle, loaded: LoadedConfig, cases: Sequence[Case], mode: Mode) -> Iterator[str]:
    for where, why in loaded.team.mistakes_in_defaults():
        yield f"{bundle.place(None, where)}: {why}"
    for case in cases:
        for where, why in case_mistakes(case, loaded.team):
            yield f"{bundle.place(case.id, where)}: {why}"
        for why in loaded.platform.objections(case, loaded.agent):
            yield f"{bundle.place(case.id, ())}: {why}"
        for where, why in check_objections(Setup(case, loaded.team, loaded.agent, mode)):
            yield f"{bundle.place(case.id, where)}: {why}"


def models_needed(loaded: LoadedConfig, cases: Sequence[Case], mode: Mode) -> dict[str, ModelSpec]:
    needed = {"agent": loaded.agent.model} if loaded.agent.model else {}
    improvised = [case for case in cases if case.caller and case.caller.goal]
    if any(
        mode == "audio" or (mode == "chat" and not loaded.platform.plays_caller(each, loaded.agent))
        for each in improvised
    ):
        needed["caller"] = loaded.team.models.caller
    if mode == "audio" and loaded.team.models.speech:
        needed["speech"] = loaded.team.models.speech
        needed |= {} if loaded.platform.vendor else {"transcription": loaded.team.models.transcription}
    if any(case.rubric for case in cases):
        needed["judge"] = loaded.team.models.judge
    return needed


def missing_secrets(deps: Deps, loaded: LoadedConfig, cases: Sequence[Case], mode: Mode = "chat") -> Iterator[str]:
    team = loaded.team
    if loaded.platform.vendor:
        try:
            VendorApi(deps, loaded.platform.vendor, team.id)
        except BadInput as error:
            yield str(error)
    for role, spec in models_needed(loaded, cases, mode).items():
        try:
            ChatModel(deps, team.id, spec, role)
        except BadInput as error:
            yield str(error)
    for name, tool in team.tools.items():
        target = team.sandbox(name) or (team.production(name) if tool.kind == "read" else None)
        if target:
            yield from unreachable(deps, team, target)


def unreachable(deps: Deps, team: Team, target: Target) -> Iterator[str]:
    """What would stop a request to `target` from being sent at all."""
    try:
        with_secrets(deps, team, target)
        _ = deps.http  # Making the client reads the proxy settings.
    except BadInput as error:
        yield str(error)


def mode_problems(
    bundle: TeamBundle, loaded: LoadedConfig, cases: Sequence[Case], mode: Mode, of_suite: AudioSettings | None
) -> Iterator[str]:
    platform, place = loaded.platform, bundle.place(None, ("configs", loaded.agent.config))
    if mode == "chat" and not platform.takes_text:
        yield f"{place}: a {platform.name} agent takes only audio. Add --audio"
    if mode != "audio":
        return
    if not platform.takes_audio:
        yield f"{place}: a {platform.name} config has no voice. --audio needs a media_stream, vapi or elevenlabs config"
    if loaded.team.models.speech is None:
        yield f"{bundle.place(None, ('models',))}: --audio needs a 'speech' model, on an OpenAI-compatible endpoint"
    for case in cases:
        settings = (case.audio or AudioSettings()).over(of_suite)
        if case.history:
            yield f"{bundle.place(case.id, ('history',))}: a call cannot start in mid-conversation. Choose other cases"
        if checks_like(case, YieldsWithin) and not settings.interrupt:
            yield f"{bundle.place(case.id, ('checks',))}: 'yields_within' needs an 'interrupt' in the case's 'audio'"
        for aside in filter(None, (case.audio.interrupt, case.audio.backchannel) if case.audio else ()):
            if case.caller and not case.caller.goal and aside.turn > len(case.caller.script):
                yield f"{bundle.place(case.id, ('audio',))}: the script ends before turn {aside.turn}"
