"""One conversation's standing orders for dispatch."""

from dataclasses import dataclass
from typing import Literal

from dryline.model.base import Record
from dryline.model.case import Case

type Mode = Literal["chat", "voice"]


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
