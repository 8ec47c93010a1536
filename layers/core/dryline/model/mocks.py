"""Canned answers to tool calls."""

from collections.abc import Iterator
from typing import Any

from pydantic import Field

from dryline.model import limits
from dryline.model.base import Authored, JsonObject, Line, Location, Name
from dryline.model.matching import Pattern


class Canned(Authored):
    tool: Name
    result: Any = None
    """What the tool answers: JSON or text."""
    error: Line | None = None
    """The tool fails with this message."""

    def problems(self) -> Iterator[tuple[Location, str]]:
        if (self.result is None) == (self.error is None):
            yield (), "give either 'result' or 'error'"


class Recording(Canned):
    """What a tool answered in a real call. Each is played once a trial."""

    args: JsonObject = Field(default_factory=dict)


class Mock(Canned):
    when: Pattern = Field(default_factory=dict)
    """A subset of the arguments."""
    times: int | None = Field(None, ge=1)
    """Used up after this many answers in one trial."""
    after: Name | None = None
    """Applies only once this tool has succeeded in the trial."""
    delay_ms: int = Field(0, ge=0, le=limits.TOOL_SECONDS * 1000)
