"""An audit of real calls, and what it found."""

from datetime import datetime
from typing import Literal, get_args

from pydantic import Field

from dryline.model.base import Name, Record
from dryline.model.outcome import Usage
from dryline.model.run import Gate
from dryline.model.values import brief, digest

type ProblemKind = Literal[
    "false_claim",
    "double_booking",
    "failed_write",
    "failed_transfer",
    "rubric",
    "broken_arguments",
    "loop",
    "tool_timeout",
    "tool_error",
]
WORST_FIRST: tuple[ProblemKind, ...] = get_args(ProblemKind.__value__)
_TRUTHFUL = "Says that something is done only if a tool's result shows that it is, and gives its details rightly"


class TranscriptLine(Record):
    who: str = Field(description="`caller`, `agent`, `tool` or `handoff`.")
    text: str
    turn: int | None = None
    marked: bool = False


class AuditFinding(Record):
    id: Name
    call: str = Field(description="The call's id, or else its file's name.")
    at: datetime | None = None
    kind: ProblemKind
    cause: str = Field(description="Worded alike in every call that has it, but for a `…` where an error goes on.")
    tool: str | None = None
    turn: int | None = None
    quote: str
    lines: list[TranscriptLine]
    by_judge: bool = False
    recovered: bool = Field(False, description="A tool was at fault and the agent coped, so no case could fail on it.")

    @property
    def cause_id(self) -> str:
        """The same whether or not the error went on past the words that are kept."""
        return f"{WORST_FIRST.index(self.kind)}-{digest(self.cause.replace('…)', ')'))[:12]}"

    @property
    def case_name(self) -> str:
        """For a case that is pinned from it. Every finding of its cause has the same."""
        return f"{self.kind.replace('_', '-')}-{self.cause_id.partition('-')[2][:6]}"

    @property
    def rubric(self) -> list[str]:
        """What such a case must ask the judge, where no check could find it."""
        return [self.cause if self.kind == "rubric" else _TRUTHFUL] * self.by_judge

    @property
    def call_key(self) -> str:
        return self.id.partition("-")[2]


class Cause(Record):
    id: Name
    kind: ProblemKind
    cause: str
    calls: int


class Audit(Record):
    format: Literal[1] = 1
    id: str
    team: str
    trigger: Literal["request", "schedule"] = "request"
    created_at: float
    finished_at: float | None = None
    since: float | None = None
    until: float | None = None
    through: float | None = Field(None, description="How far the vendor's calls have been read.")
    unfinished_calls: list[str] = Field(default_factory=list, description="Those that were still going on.")
    calls: int = 0
    test_calls: int = Field(0, description="Dryline's own, which are left out.")
    undated: int = Field(0, description="Calls that were audited though `since` could not be held to them.")
    unreadable: int = 0
    unreadable_calls: list[str] = Field(default_factory=list, description="The first hundred that a vendor gave.")
    judged: int = 0
    unjudged: dict[str, int] = Field(default_factory=dict, description="Calls that the judge did not settle, by why.")
    usage: Usage = Field(default_factory=Usage)
    replaced: dict[str, int] = Field(default_factory=dict, description="Personal data in the calls with findings.")
    notes: list[str] = Field(default_factory=list)
    counts: dict[ProblemKind, int] = Field(default_factory=dict, description="Calls with each kind, once finished.")
    causes: list[Cause] = Field(default_factory=list, description="The most harmful kind first, then the commonest.")
    earlier_calls: int = Field(0, description="In the team's ten audits before this one.")
    earlier_counts: dict[ProblemKind, int] = Field(default_factory=dict)

    @property
    def gate(self) -> Gate:
        if self.counts:
            return "fail"
        return "inconclusive" if self.unreadable or self.unjudged or not self.calls else "pass"


def heading_of(kind: ProblemKind, tool: str | None = None) -> str:
    return ("judged failure" if kind == "rubric" else kind.replace("_", " ")) + (
        f" in {brief(tool, 60)}" if tool else ""
    )
