"""One version of a team's agent: as the team describes it, and as a run fixes it."""

from collections.abc import Iterator
from typing import Literal

from pydantic import Field

from dryline.model.base import Authored, JsonObject, Line, Location, Names, Record, Text
from dryline.model.model_spec import ModelChoice, ModelSpec
from dryline.model.tools import Headers, Tool, Url
from dryline.model.values import digest

type PlatformName = Literal["prompt", "vapi", "elevenlabs"]

SOURCES = ("assistant_id", "squad_id", "agent_id", "assistant_request_url", "definition")
_SOURCES_OF = {
    "prompt": set(SOURCES),
    "vapi": {"assistant_id", "squad_id", "assistant_request_url", "definition"},
    "elevenlabs": {"agent_id", "definition"},
}


class Config(Authored):
    """`prompt_file`, `file` and `tool_files` are read into `prompt`, `definition` and `tool_definitions`."""

    platform: PlatformName | None = None
    base: Line | None = Field(None, alias="from")
    """Another config, which this one changes."""
    model: ModelChoice | None = None
    prompt: Text | None = None
    first_message: Text | None = None
    tools: Names | None = None
    """For `prompt`: the tools that the model is given. By default, all of the team's."""
    member: Line | None = None
    """The squad member whose prompt `prompt` replaces."""
    assistant_id: Line | None = None
    squad_id: Line | None = None
    agent_id: Line | None = None
    branch_id: Line | None = None
    """The branch of `agent_id` to test. By default, its main one."""
    simulation: bool = False
    """Let ElevenLabs play the callers that have a `goal`. It keeps each result, with what the tools returned."""
    assistant_request_url: Url | None = None
    headers: Headers = Field(default_factory=dict)
    """Sent to `assistant_request_url`."""
    phone_number: Line | None = None
    """The number that `assistant_request_url` is told was called."""
    phone_number_id: Line | None = None
    definition: JsonObject | None = None
    tool_definitions: list[JsonObject] = Field(default_factory=list)

    @classmethod
    def written_keys(cls) -> set[str]:
        return super().written_keys() | {"prompt_file", "file", "tool_files"}

    def over(self, base: "Config") -> "Config":
        """`base` with this config's changes."""
        changes = self.as_written()
        inherited = base.as_written()
        if changes.keys() & SOURCES:
            inherited = {key: value for key, value in inherited.items() if key not in (*SOURCES, "branch_id")}
        return Config.model_validate({**inherited, **changes, "from": None})

    def problems(self) -> Iterator[tuple[Location, str]]:
        if self.base:
            return
        if not self.platform:
            yield (), "a config needs a 'platform' (prompt, vapi or elevenlabs) or 'from'"
            return
        given = [source for source in SOURCES if getattr(self, source)]
        allowed = _SOURCES_OF[self.platform]
        if self.platform == "prompt":
            if not self.model:
                yield (), "a prompt config needs a 'model'"
            if self.prompt is None and not given:
                yield (), "a prompt config needs a 'prompt_file' or a 'prompt'"
        if len(given) > 1 or (not given and self.platform != "prompt"):
            yield (), f"give exactly one of: {', '.join(sorted(allowed)).replace('definition', 'file')}"
        for source in set(given) - allowed:
            yield (source,), f"this does not apply to {self.platform}"
        if self.simulation and self.platform != "elevenlabs":
            yield ("simulation",), f"this does not apply to {self.platform}"
        if self.branch_id and not self.agent_id:
            yield ("branch_id",), "this needs an ElevenLabs 'agent_id'"


class Member(Record):
    """One of the agents that can have the call."""

    prompt: str
    first_message: str = ""
    tools: list[str] = Field(default_factory=list)
    handoffs: dict[str, dict[str, str]] = Field(default_factory=dict)
    """By tool: the members that it leads to, and when to choose each."""
    static: dict[str, JsonObject] = Field(default_factory=dict)
    """By tool: the arguments that the vendor adds to the model's. They may hold `{{variables}}`."""

    def handoff(self, tool: str, args: JsonObject) -> str | None:
        """The member that this call leads to, if any."""
        choices = list(self.handoffs.get(tool, ()))
        return choices[0] if len(choices) == 1 else next((to for to in choices if to == args.get("destination")), None)


class Agent(Record):
    """A config as its platform resolved it at the start of a run. It holds no secret."""

    config: str
    platform: PlatformName
    prompt: str
    tools: dict[str, Tool]
    """What the config itself says of its tools. The team's own entries go on top."""
    model: ModelSpec | None = None
    first_message: str = ""
    members: dict[str, Member] = Field(default_factory=dict)
    """The first one answers."""
    variables: JsonObject = Field(default_factory=dict)
    """The config's own values, which a case's replace."""
    notes: list[str] = Field(default_factory=list)
    """What a test copy leaves out."""
    stand_in: bool = False
    """Another vendor's export, run as a plain prompt."""
    definition: JsonObject = Field(default_factory=dict)
    """Whatever else the platform needs in order to make a scratch copy."""


def prompt_hash(prompt: str) -> str:
    return digest(prompt)[:12]
