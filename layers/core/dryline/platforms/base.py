"""What a platform adapter does."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar, NamedTuple

from dryline.deps import Deps
from dryline.errors import BadInput, suggestion
from dryline.formats.http import Request
from dryline.model.audio import Audio
from dryline.model.base import InputModel, JsonObject, Location, refuse
from dryline.model.case import Case
from dryline.model.config import Agent, Config, Member
from dryline.model.recorded import RecordedCall
from dryline.model.team import Team
from dryline.model.tools import Tool
from dryline.model.trial import Mode
from dryline.platforms.phones import Phones
from dryline.platforms.scratch import ScratchKind
from dryline.platforms.session import Session
from dryline.platforms.variables import joined_prompt, unfilled_variables
from dryline.platforms.vendor_api import Vendor
from dryline.plugins import PLATFORMS, is_built_in


class Settings(InputModel):
    """The keys that a platform adds to a config."""


class CallPage(NamedTuple):
    """All of an agent's real calls that began before `through`, and are on no earlier page."""

    calls: Sequence[JsonObject | str]
    """Each as the vendor recorded it, or its id if it must be fetched."""
    through: float


class Platform(ABC):
    """A place where an agent runs. Defining a subclass with a `name` and `converse` registers it."""

    name: ClassVar[str]
    """What a config gives as its `platform`."""
    settings: ClassVar[type[Settings]] = Settings
    sources: tuple[str, ...] = ()
    """The keys that can say which agent it is. A config gives exactly one. `definition` stands for `file`."""
    vendor: Vendor | None = None
    scratch_kinds: tuple[ScratchKind, ...] = ()
    """In the order in which they are deleted."""
    phone_scratch_kinds: tuple[ScratchKind, ...] = ()
    """Those that only a voice trial stores."""

    agent_keys: tuple[str, ...] = ()
    """Where a fetched call names its agent, by one of the ids in `sources`."""
    calls_back = False
    """Whether the agent sends its tool calls to `session.url`."""
    reports_cost = True
    """Whether what the agent's own model costs is in the session's meter."""
    takes_history = False
    """Whether a conversation can start from a case's `history`."""
    takes_text, takes_audio = True, False
    """Whether it has `converse`, and `converse_aloud`."""
    runs_unseen_code = False
    """Whether the agent can change with nothing in its config changing."""
    keeps_member_names = False
    """Whether a real call names a squad's members as a test does, so that a pinned case can check a handoff."""

    def __init_subclass__(cls) -> None:
        if "name" in vars(cls):
            PLATFORMS.add(cls.name, cls)

    def read_settings(self, config: Config) -> Settings:
        """Validate the config's further keys. Raises `ValidationError`."""
        known, mistakes = self.settings.written_keys(), list[tuple[Location, str]]()
        for key in (key for key in config.settings if key not in known):
            if key in Config.written_keys():
                mistakes.append(((key,), "only a team's file can name a file: give 'prompt' or 'definition' itself"))
            elif not any(key in each.settings.written_keys() for each in all_platforms()):
                mistakes.append(((key,), f"unknown key. {suggestion(key, known | Config.written_keys())}"))
            elif config.settings[key]:  # Another platform's key may stay, if it is switched off.
                mistakes.append(((key,), f"this does not apply to {self.name}"))
        refuse(mistakes)
        settings = self.settings.model_validate({key: config.settings[key] for key in known & config.settings.keys()})
        if self.sources and sum(bool(getattr(config, source, None)) for source in self.sources) != 1:
            refuse([((), f"give exactly one of: {', '.join(sorted(self.sources)).replace('definition', 'file')}")])
        return settings

    def replaced_keys(self, changed: set[str]) -> set[str]:
        """The keys that a config which sets those `changed` does not inherit."""
        return set(self.sources) if changed.intersection(self.sources) else set()

    def load(self, deps: Deps, team: Team, name: str) -> Agent:
        """Resolve a config, changing nothing anywhere. Raise `BadInput` for one that cannot be tested safely.

        By default, the agent is what the config says, with the team's tools, and has its settings as `definition`.
        """
        config = team.config(name)
        offered = [each for each, tool in team.tools.items() if tool.offered] if config.tools is None else config.tools
        if unknown := next((each for each in offered if each not in team.tools), None):
            raise BadInput(team.no_tool(unknown))
        member = Member(prompt=config.prompt or "", first_message=config.first_message or "", tools=offered)
        return Agent(
            config=name,
            platform=self.name,
            prompt=member.prompt,
            tools={each: Tool() for each in offered},
            model=config.model,
            first_message=member.first_message,
            members={name: member},
            definition=self.read_settings(config).model_dump(mode="json"),
        )

    def with_members(self, agent: Agent, members: dict[str, Member]) -> Agent:
        """The agent with its members' prompts and greetings changed, or some of their tools taken away."""
        prompt, first = (
            joined_prompt({name: each.prompt for name, each in members.items()}),
            next(iter(members.values())),
        )
        definition = agent.definition | ({"prompt": prompt} if agent.definition.get("prompt") is not None else {})
        return agent.replace(members=members, prompt=prompt, first_message=first.first_message, definition=definition)

    def objections(self, case: Case, agent: Agent) -> Iterator[str]:
        """Why this platform cannot run this case."""

        if case.history and not self.takes_history:
            yield f"{self.name} cannot start from a 'history'. Give the case a 'caller', or use a prompt config"
        yield from agent.missing_member(case.context.start_at)
        yield from unfilled_variables(case, agent)

    @property
    def usual_mode(self) -> Mode:
        return "chat" if self.takes_text else "audio"

    def is_on_loopback(self, agent: Agent) -> bool:
        """Whether the agent is on this machine, and so can call back with no tunnel."""
        return False

    def plays_caller(self, case: Case, agent: Agent) -> bool:
        """Whether the vendor's own model improvises this case's caller, so that ours is not needed."""
        return False

    def fetch_call(self, deps: Deps, team: Team, call_id: str) -> JsonObject:
        """A real call, as the vendor recorded it."""
        raise BadInput("this config's platform keeps no calls to fetch: give the call as a file")

    def agent_id(self, config: Config) -> str | None:
        """The id by which real calls name this config's agent."""
        return None

    def list_calls(self, deps: Deps, team: Team, config: Config, since: float, until: float) -> Iterator[CallPage]:
        """The config's real calls between two times, oldest first. The last page goes through `until`."""
        raise BadInput("this config's platform keeps no calls to fetch: give them as files")

    def read_call(self, data: Any) -> RecordedCall | None:
        """A real call from its JSON, or None if that is not in this platform's format."""
        return None

    def timings(self, data: Any) -> Audio | None:
        """Who spoke when in a call that `read_call` has read, if that is too slow to work out for every call."""
        return None

    def is_export(self, export: JsonObject) -> bool:
        """Whether this file describes one of its agents, for `init` and for a stand-in."""
        return False

    def config_for_id(self, deps: Deps, team: str, agent_id: str) -> JsonObject | None:
        """For `init`: the settings that name the agent with this id, or None if it is not this platform's."""
        return None

    def signature(self, request: Request) -> tuple[str, list[str]]:
        """The time and the signatures on a post-call webhook."""
        return "", []

    def reported_call(self, message: JsonObject) -> str | None:
        """The id of the call that a post-call webhook reports on, or None if it is another kind of message."""
        return None

    def phones(self, deps: Deps, team: str) -> Phones:
        raise BadInput("this config's platform has no phone numbers")

    def refresh(self, session: Session) -> None:
        """Give the session its own agent, where production makes one for each call."""
        return

    def probe(self, agent: Agent, prompts: dict[str, str], tool: JsonObject) -> JsonObject:
        """For `dryline doctor`: the keys of a config with two members, on `agent`'s model, that both have `tool`.

        The first can hand off to the second, which can transfer the call.
        """
        raise BadInput("this config's platform has no vendor to examine")

    @abstractmethod
    def converse(self, session: Session) -> None:
        """Hold the conversation. Raise `Outage` for a fault that is not the agent's."""

    def converse_aloud(self, session: Session) -> None:
        """Hold the conversation by audio, with `dryline.platforms.aloud.hold_aloud`."""
        raise BadInput(f"{self.name} takes no audio")


def platform_named(name: str | None) -> Platform:
    """The platform of this name. Each is imported on use, so a run pays only for its own."""
    found: type[Platform] | None = PLATFORMS.find(str(name))
    if found is None:
        raise BadInput(f"the platform {name} is not installed here. {suggestion(str(name), PLATFORMS.all())}")
    return found()


def agent_ids(team: Team) -> list[str]:
    """The ids by which a vendor's calls name the team's agents."""
    configs = map(team.config, team.configs)
    return [agent for config in configs if (agent := platform_named(config.platform).agent_id(config))]


def all_platforms() -> list[Platform]:
    """Every platform, with other packages' first, since Dryline's own are the most generous in what they take."""
    return [each() for each in sorted(PLATFORMS.all().values(), key=is_built_in)]


def platform_of_export(export: JsonObject) -> Platform | None:
    return next((each for each in all_platforms() if each.is_export(export)), None)
