"""A situation to put an agent in, and what must be true afterwards."""

import json
from collections.abc import Iterator
from datetime import datetime
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import BeforeValidator, Field, PlainSerializer

from dryline.model import limits
from dryline.model.audio_settings import AudioSettings
from dryline.model.base import InputModel, JsonObject, Location, Name, NonEmptyText, Text, TextList
from dryline.model.check_spec import CheckSpec
from dryline.model.mocks import Mock, Recording
from dryline.model.values import digest

IMPROVISED_TURNS = 12


class Caller(InputModel):
    persona: Text = ""
    goal: Text = Field(
        "", description="What a model playing the caller tries to get. Without one, the call ends with the script."
    )
    facts: dict[str, Text] = Field(default_factory=dict)
    script: TextList = Field(default_factory=list, max_length=limits.TURNS, description="Said first, word for word.")

    def problems(self) -> Iterator[tuple[Location, str]]:
        if not self.goal and not self.script:
            yield (), "a caller needs a 'goal', a 'script' or both"


def _iso_time(value: Any) -> Any:
    # Left to itself, pydantic would read 20270704 as seconds since 1970.
    try:
        return value if isinstance(value, datetime) else datetime.fromisoformat(str(value))
    except ValueError:
        raise ValueError(f"write {str(value)!r} as year-month-day, such as 2027-07-04T21:30") from None


class Context(InputModel):
    calling_from: NonEmptyText | None = None
    as_of: Annotated[datetime, BeforeValidator(_iso_time)] | None = Field(
        None, description="The time of the call; in the team's time zone unless it has an offset."
    )
    variables: JsonObject = Field(default_factory=dict)
    start_at: NonEmptyText | None = Field(None, description="The squad member that answers.")


class FunctionCall(InputModel):
    name: Name
    arguments: JsonObject | str = Field(default_factory=dict)


class MessageCall(InputModel):
    id: Text = ""
    type: Literal["function"] = "function"
    function: FunctionCall


class Message(InputModel):
    """An earlier message, as OpenAI writes them."""

    role: Literal["user", "assistant", "tool"]
    content: Text = ""
    tool_calls: list[MessageCall] = Field(default_factory=list)
    tool_call_id: Text = ""
    name: Text = ""


class Origin(InputModel):
    """Where a case came from, when a person did not write it."""

    call: Text = ""
    prompt_hash: Text = Field("", description="Of the production prompt that the pinned call ran on.")
    recipe: Text = ""
    model: Text = ""
    cites: TextList = Field(default_factory=list, description="The business's own words behind what the case expects.")
    inputs: dict[str, Text] = Field(
        default_factory=dict, description="A hash of each thing that the recipe was compiled from."
    )
    fingerprint: Text = Field(
        "", description="Of the case as it was compiled. Once they differ, a person has edited it."
    )


class Case(InputModel):
    id: Name
    title: Text = ""
    tags: TextList = Field(default_factory=list)
    critical: bool = Field(False, description="Gets nine trials, and may fail none.")
    origin: Origin | None = None
    hamming_case_id: NonEmptyText | None = None
    caller: Caller | None = None
    history: list[Message] = Field(
        default_factory=list,
        description="In place of a caller: the conversation so far. Only the agent's next step is tested.",
    )
    max_turns: int | None = Field(None, ge=1, le=limits.TURNS)
    context: Context = Field(default_factory=Context)
    audio: AudioSettings | None = None
    replay: list[Recording] = Field(default_factory=list)
    mocks: list[Mock] = Field(default_factory=list)
    checks: list[CheckSpec] = Field(default_factory=list)
    rubric: TextList = Field(default_factory=list)

    if TYPE_CHECKING:  # Users give plain data, as in a file.

        def __init__(self, **keys: Any) -> None: ...

    @property
    def turn_limit(self) -> int:
        script = self.caller.script if self.caller else []
        return self.max_turns or min(len(script) + IMPROVISED_TURNS, limits.TURNS)

    @property
    def version(self) -> str:
        """A hash that changes with whatever could change a trial's verdict."""
        written = self.model_dump(mode="json", exclude_defaults=True, exclude={"id", "title", "tags", "origin"})
        return digest(json.dumps(written, sort_keys=True))[:12]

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


WrittenCase = Annotated[Case, PlainSerializer(Case.as_written)]
"""In a reply, a case is written as in its file."""
