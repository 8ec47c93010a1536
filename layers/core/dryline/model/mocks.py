"""Canned answers to tool calls."""

from collections.abc import Iterator
from typing import Any

from pydantic import Field

from dryline.model import limits
from dryline.model.base import InputModel, JsonObject, Location, Name, NonEmptyText
from dryline.model.matching import Pattern


class Canned(InputModel):
    tool: Name
    result: Any = Field(None, description="What the tool answers: JSON or text.")
    error: NonEmptyText | None = Field(None, description="The tool fails with this message.")

    def problems(self) -> Iterator[tuple[Location, str]]:
        if (self.result is None) == (self.error is None):
            yield (), "give either 'result' or 'error'"


class Recording(Canned):
    """What a tool answered in a real call. Each is played once a trial."""

    args: JsonObject = Field(default_factory=dict)


class Mock(Canned):
    when: Pattern = Field(default_factory=dict, description="A subset of the arguments.")
    times: int | None = Field(None, ge=1, description="Used up after this many answers in one trial.")
    after: Name | None = Field(None, description="Applies only once this tool has succeeded in the trial.")
    delay_ms: int = Field(0, ge=0, le=limits.TOOL_SECONDS * 1000)
