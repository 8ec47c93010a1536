"""The evidence of a trial, and the verdicts computed from it."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, model_validator

from dryline.model.audio import Audio
from dryline.model.base import Compact, JsonObject, Record
from dryline.model.trial import Entry, Mode, ToolCall

type Verdict = Literal["pass", "fail", "error"]
RECORDED = "recorded"
"""Stands for the platform of a run that judges recorded calls."""
NO_TOOL = "(none)"
"""The judge's word for a claim that no tool could make true. Not every endpoint takes null among a schema's choices."""
type EndedBy = Literal["caller", "agent", "transfer", "limit"]


class Speech(Record):
    type: Literal["speech"] = "speech"
    role: Literal["caller", "agent"]
    text: str
    turn: int
    latency_ms: float | None = None


class Attempt(ToolCall):
    """A tool call as the transcript shows it. Whether it reached dispatch is the ledger's to say."""

    type: Literal["attempt"] = "attempt"
    result: str | None = None
    dispatched: bool = Field(
        True, description="False for what the platform handles itself, and so never sends to a dispatcher."
    )


class Handoff(Record):
    type: Literal["handoff"] = "handoff"
    to: str
    turn: int


Event = Annotated[Speech | Attempt | Handoff, Field(discriminator="type")]


@dataclass(frozen=True, slots=True, kw_only=True)
class Usage(Compact):
    requests: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: Annotated[float, Field(description="US dollars, as far as prices are known.")] = 0
    unpriced: Annotated[int, Field(description="Requests whose price is not known.")] = 0
    estimated: Annotated[
        int, Field(description="Requests that reported no tokens, whose cost is guessed from their size.")
    ] = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(**{name: getattr(self, name) + getattr(other, name) for name in self.__dataclass_fields__})


class StateReading(Record):
    tool: str
    args: JsonObject
    result: str
    ok: bool


class VendorVerdict(Record):
    """A vendor's own verdict, which is shown beside ours and never makes a pass."""

    vendor: str
    verdict: Verdict
    reason: str = ""
    binding: bool = Field(
        False, description="It judges assertions that the team wrote at the vendor, so its failure is the trial's."
    )


class Outcome(Record):
    format: Literal[1] = 1
    id: str
    team: str
    case: str
    run: str | None = None
    call: str | None = Field(None, description="For a real call: its id, or else its place in a file.")
    config: str = ""
    platform: str
    stand_in: bool = False
    mode: Mode = "chat"
    history: list[Event] = Field(
        default_factory=list, description="What a single-turn case says had already happened. No verdict rests on it."
    )
    timeline: list[Event] = Field(default_factory=list)
    ledger: list[Entry] = Field(default_factory=list)
    prompt: str = ""
    prompt_hash: str = Field("", description="Of the config's prompt before the case's context is filled in.")
    vendor_verdict: VendorVerdict | None = None
    post_call: JsonObject | None = None
    state: list[StateReading] = Field(default_factory=list)
    recording_url: str | None = None
    audio: Audio | None = None
    usage: Usage = Field(default_factory=Usage)
    started_at: float = 0
    seconds: float = 0
    ended_by: EndedBy | None = None
    end_reason: str = ""
    error: str | None = Field(None, description="Why the conversation is no fair test of the agent.")
    agent_fault: str | None = Field(None, description="How the agent itself crashed, hung or answered nonsense.")


class Finding(Record):
    about: Literal["did", "said"]
    status: Verdict | Literal["note"]
    subject: str = Field(description="The check or rubric line, or what was noticed.")
    expected: str = ""
    actual: str = ""
    turn: int | None = None
    event: int | None = Field(None, description="The spot in the timeline.")
    entry: int | None = Field(None, description="The line of the ledger.")
    forbidden: bool = Field(False, description="A `never` check was broken.")
    irreversible: bool = Field(False, description="A failure that nothing later in the call could have mended.")
    causes: tuple[str, ...] = Field(
        (), description="The ways in which it failed, worded alike in every trial. With none, the subject is the cause."
    )


class Quote(Record):
    message: int | None = Field(None, description="Its place in the timeline, from 1.")
    text: str


class RubricAnswer(Record):
    line: int
    about_absence: bool = Field(
        False, description="The line only forbids something, so it can pass with nothing to quote."
    )
    reason: str
    quotes: list[Quote]
    verdict: Literal["pass", "fail", "did_not_arise", "unsure"]

    @model_validator(mode="before")
    @classmethod
    def _from_one_quote(cls, data: Any) -> Any:
        """Read a stored verdict that has a single `quote`."""
        if isinstance(data, dict) and "quote" in data and "quotes" not in data:
            return data | {"quotes": [{"text": data["quote"]}] if data["quote"] else []}
        return data


class Claim(Record):
    message: int | None = None
    quote: str
    tool: Annotated[str | None, AfterValidator(lambda tool: None if tool == NO_TOOL else tool)]
    same_call: bool = Field(False, description="The call behind an earlier claim would make this one true as well.")
    reason: str = ""
    borne_out: bool = Field(True, description="The tool's result fits the claim's day, time and amount.")


class Opinion(Record):
    """What the judge model said, before code has checked it."""

    rubric: list[RubricAnswer]
    claims: list[Claim]

    def answers_to(self, line: int) -> list[RubricAnswer]:
        return [answer for answer in self.rubric if answer.line == line]


class Verdicts(Record):
    did: Verdict | None
    said: Verdict | None
    findings: list[Finding]
    opinion: Opinion | None = None
    opinion_key: str = Field(
        "", description="Identifies the request behind `opinion`, so that it is never paid for twice."
    )
    usage: Usage = Field(default_factory=Usage)

    @property
    def status(self) -> Verdict:
        both = {self.did, self.said} - {None}
        return "fail" if "fail" in both else "pass" if both == {"pass"} else "error"

    @property
    def forbidden(self) -> bool:
        return any(finding.forbidden for finding in self.findings)

    @property
    def problems(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.status in ("fail", "error")]

    @property
    def notes(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.status == "note"]
