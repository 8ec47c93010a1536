"""A trial as dispatch knows it: its case, its tool calls, and the ledger of who answered each one and why."""

from dataclasses import dataclass
from typing import Literal

from pydantic import Field

from dryline.model.base import JsonObject, Record
from dryline.model.case import Case
from dryline.model.tools import Kind

type Source = Literal["replay", "mock", "default", "simulated", "blocked", "live"]


class ToolCall(Record):
    tool: str
    args: JsonObject = Field(default_factory=dict)
    id: str | None = None
    turn: int | None = Field(None, description="How many times the caller had spoken, where that is known.")
    unreadable: str | None = Field(None, description="Why the call's name or arguments could not be read.")


class Answer(Record):
    result: str = Field(description="Exactly what the agent was given.")
    ok: bool
    is_error: bool = Field(False, description="The result is an error message, and goes where the platform puts those.")
    http_status: int | None = None
    outage: bool = Field(False, description="The dispatcher gave no usable answer, which is not the agent's doing.")
    unknown: bool = Field(False, description="A write was sent, and nobody knows whether it happened.")
    destination: str | None = None
    structured: str | None = Field(
        None, description="An MCP server's structured content, where `result` does not give it."
    )

    @classmethod
    def error(cls, message: str, *, outage: bool = False, unknown: bool = False) -> "Answer":
        return cls(result=message, ok=False, is_error=True, outage=outage, unknown=unknown)


class Entry(ToolCall, Answer):
    """One line of a trial's ledger."""

    kind: Kind
    source: Source
    why: str
    invalid: str | None = Field(None, description="How the arguments broke the tool's schema.")
    miss: str | None = Field(None, description="Why no recording was played, in a case that has some.")
    at: float = 0
    ms: float = 0


type Mode = Literal["chat", "voice", "audio"]


class Trial(Record):
    id: str
    team: str
    team_snapshot: str
    case: Case | None
    """None for a call from a test phone that belongs to no case."""
    mode: Mode
    run: str | None = None
    caller: str | None = None
    """The test phone, for a call with no case."""
    opened_at: float
    expires_at: float


@dataclass(frozen=True)
class CallSigns:
    """All that a request says about the call behind it."""

    flagged: bool = False
    is_call: bool = False
    """The vendor vouches for a phone or web call, even if it gives no number."""
    call_id: str | None = None
    caller: str | None = None
    called: str | None = None
    called_id: str | None = None
    also_from: tuple[str, ...] = ()
    """Other spellings of the caller, from elsewhere in the request."""
