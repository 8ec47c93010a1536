"""A config with some things changed, for one run: to find the edit that broke a case, or to break it on purpose."""

from typing import Literal

from pydantic import Field

from dryline.model.audit import TranscriptLine
from dryline.model.base import InputModel, JsonObject, Name, Record, Text
from dryline.model.run import CaseHeading, Gate
from dryline.model.tools import Destination, Tool


class ToolText(InputModel):
    """What the agent is told of a tool, and where a transfer leads. Its kind and address are never varied."""

    description: Text = ""
    parameters: JsonObject | None = None
    destinations: list[Destination] = Field(default_factory=list)

    @classmethod
    def of(cls, tool: Tool) -> "ToolText":
        return cls(description=tool.description, parameters=tool.parameters, destinations=tool.destinations)


class Variant(InputModel):
    prompts: dict[str, str] = Field(default_factory=dict, description="By member, or under '' for the only one.")
    greetings: dict[str, str] = Field(default_factory=dict)
    offered: dict[str, list[str]] = Field(default_factory=dict, description="The tools that each member has.")
    model_of: Name | None = Field(None, description="The config whose `model` it takes.")
    tools: dict[Name, ToolText] = Field(default_factory=dict)
    variables: JsonObject | None = Field(None, description="In place of the team's.")


class Outline(Record):
    """All of an agent that can be varied, and a hash of the rest."""

    config: str
    platform: str
    prompts: dict[str, str]
    greetings: dict[str, str]
    offered: dict[str, list[str]]
    model: str
    """Its name and settings, or nothing if the config does not choose it."""
    tools: dict[str, ToolText]
    variables: JsonObject
    rest: str


class Edit(Record):
    what: Literal["prompt", "greeting", "model", "tool", "variable", "other settings"]
    where: str = Field("", description="The member, tool or variable.")
    before: str
    after: str


class ChangedCase(CaseHeading):
    before: Gate
    after: Gate


class Conversations(Record):
    """A case that now fails: a conversation in which it passed, and one in which it does not."""

    case: str
    before: list[TranscriptLine]
    after: list[TranscriptLine]


class Changes(Record):
    run: str | None = Field(None, description="What it is compared with, unless that is a config which ran beside it.")
    config: str | None = Field(None, description="None if there is nothing to compare with.")
    compared: int = Field(0, description="How many cases both sides ran.")
    cases: list[ChangedCase] = Field(
        default_factory=list, description="Those whose result differs, the newly failing first."
    )
    prompt_diff: list[str] | None = Field(
        None, description="The lines of a unified diff. None if either side judged recorded calls."
    )
    edits: list[Edit] = Field(default_factory=list, description="Changes to the agent other than its prompt.")
    added: list[str] = Field(default_factory=list, description="Cases that only this run had.")
    rewritten: list[str] = Field(default_factory=list, description="Cases that were edited in between.")
    conversations: list[Conversations] = Field(default_factory=list, description="For the first few that now fail.")
