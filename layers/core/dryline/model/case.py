"""A situation to put an agent in, and what must be true afterwards."""

import json
from collections.abc import Iterator
from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from dryline.model import limits
from dryline.model.base import Authored, JsonObject, Line, Lines, Location, Name, Text
from dryline.model.checks import Check
from dryline.model.mocks import Mock, Recording
from dryline.model.values import digest

IMPROVISED_TURNS = 12


class Caller(Authored):
    persona: Text = ""
    goal: Text = ""
    """What a model playing the caller tries to get. Without one, the call ends with the script."""
    facts: dict[str, Text] = Field(default_factory=dict)
    script: Lines = Field(default_factory=list, max_length=limits.TURNS)
    """Said first, word for word."""

    def problems(self) -> Iterator[tuple[Location, str]]:
        if not self.goal and not self.script:
            yield (), "a caller needs a 'goal', a 'script' or both"


def _iso_time(value: Any) -> Any:
    # Left to itself, pydantic would read 20270704 as seconds since 1970.
    try:
        return value if isinstance(value, datetime) else datetime.fromisoformat(str(value))
    except ValueError:
        raise ValueError(f"write {str(value)!r} as year-month-day, such as 2027-07-04T21:30") from None


class Context(Authored):
    calling_from: Line | None = None
    as_of: Annotated[datetime, BeforeValidator(_iso_time)] | None = None
    """The time of the call; in the team's time zone unless it has an offset."""
    variables: JsonObject = Field(default_factory=dict)
    start_at: Line | None = None
    """The squad member that answers."""


class FunctionCall(Authored):
    name: Name
    arguments: JsonObject | str = Field(default_factory=dict)


class MessageCall(Authored):
    id: Text = ""
    type: Literal["function"] = "function"
    function: FunctionCall


class Message(Authored):
    """An earlier message, as OpenAI writes them."""

    role: Literal["user", "assistant", "tool"]
    content: Text = ""
    tool_calls: list[MessageCall] = Field(default_factory=list)
    tool_call_id: Text = ""
    name: Text = ""


class Origin(Authored):
    """Where a case came from, when a person did not write it."""

    call: Text = ""
    prompt_hash: Text = ""
    """Of the production prompt that the pinned call ran on."""
    recipe: Text = ""
    model: Text = ""
    cites: Lines = Field(default_factory=list)
    """The business's own words behind what the case expects."""
    inputs: dict[str, Text] = Field(default_factory=dict)
    """A hash of each thing that the recipe was compiled from."""
    fingerprint: Text = ""
    """Of the case as it was compiled. Once they differ, a person has edited it."""


class Case(Authored):
    id: Name
    title: Text = ""
    tags: Lines = Field(default_factory=list)
    critical: bool = False
    """Gets nine trials, and may fail none."""
    origin: Origin | None = None
    hamming_case_id: Line | None = None
    caller: Caller | None = None
    history: list[Message] = Field(default_factory=list)
    """In place of a caller: the conversation so far. Only the agent's next step is tested."""
    max_turns: int | None = Field(None, ge=1, le=limits.TURNS)
    context: Context = Field(default_factory=Context)
    replay: list[Recording] = Field(default_factory=list)
    mocks: list[Mock] = Field(default_factory=list)
    checks: list[Check] = Field(default_factory=list)
    rubric: Lines = Field(default_factory=list)

    @property
    def turn_limit(self) -> int:
        script = self.caller.script if self.caller else []
        return self.max_turns or min(len(script) + IMPROVISED_TURNS, limits.TURNS)

    @property
    def version(self) -> str:
        """Changes with whatever could change a trial's verdict."""
        written = self.model_dump(mode="json", exclude_defaults=True, exclude={"id", "title", "tags", "origin"})
        return digest(json.dumps(written, sort_keys=True))[:12]

    def tools_named(self) -> Iterator[tuple[Location, str]]:
        for index, recording in enumerate(self.replay):
            yield ("replay", index, "tool"), recording.tool
        for index, mock in enumerate(self.mocks):
            yield ("mocks", index, "tool"), mock.tool
            if mock.after:
                yield ("mocks", index, "after"), mock.after
        for index, check in enumerate(self.checks):
            for where, tool in check.tools_named():
                yield ("checks", index, *where), tool

    def problems(self) -> Iterator[tuple[Location, str]]:
        if bool(self.caller) == bool(self.history):
            yield (), "a case needs either a 'caller' or a 'history'"
        if not self.checks and not self.rubric:
            yield (), "this case asserts nothing: add 'checks' or a 'rubric'"
        if self.caller and len(self.caller.script) > self.turn_limit:
            yield ("max_turns",), f"the script has {len(self.caller.script)} lines, so it would be cut short"
        if self.history and self.history[-1].role == "assistant":
            yield ("history", len(self.history) - 1), "a history must end with the caller's words or a tool's result"
        unanswered = 0
        for index, message in enumerate(self.history):
            if (message.role == "tool") != (unanswered > 0):
                yield ("history", index), "each tool call must be followed by one 'tool' message with its result"
                return
            unanswered += len(message.tool_calls) - (message.role == "tool")
