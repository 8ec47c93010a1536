"""A run: what was asked for, the trials that it held and the gate's decision."""

from dataclasses import dataclass, field
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import AliasChoices, Field

from dryline.model.base import Compact, InputModel, Name, Names, Record, TextList
from dryline.model.outcome import Usage, Verdict
from dryline.model.suite import MAX_REPEAT, Criteria
from dryline.model.trial import Mode
from dryline.model.values import digest

type Gate = Literal["pass", "fail", "inconclusive"]
type Side = Literal["candidate", "baseline"]
type Trigger = Literal["request", "schedule", "config-published"]

PROBE_CONFIG = "dryline-doctor"
EXIT_CODES: dict[Gate, int] = {"pass": 0, "fail": 1, "inconclusive": 3}


class Tally(Record):
    passes: int = 0
    failures: int = 0

    @property
    def trials(self) -> int:
        return self.passes + self.failures


class CheckTally(Tally):
    """A case's tally, with what a later run needs in order to take it for a baseline."""

    version: str = Field("", description="Of the case that the trials were held and judged by.")
    failed: dict[str, int] = Field(
        default_factory=dict, description="How many trials failed each check, rubric line or claim."
    )


class Baseline(Record):
    """What failing cases are compared with: a config to run, or the tallies of an earlier run."""

    label: str
    config: str | None = None
    run: str | None = None
    tallies: dict[str, CheckTally] = Field(default_factory=dict)
    rewritten: list[str] = Field(
        default_factory=list, description="Cases that asked something else of it, and whose failures it cannot excuse."
    )


class RunRequest(InputModel):
    config: Name | None = None
    suite: Name | None = None
    cases: Names = Field(default_factory=list)
    tags: TextList = Field(default_factory=list)
    repeat: int | None = Field(None, ge=1, le=MAX_REPEAT)
    max_cost: float | None = Field(None, gt=0)
    concurrency: int = Field(20, ge=1, le=400)
    together: Name | None = Field(None, description="Runs of one process with the same word here share `concurrency`.")
    changed: bool = Field(False, description="Only the cases whose case, config or tools differ from their last pass.")
    mode: Mode = "chat"
    skip_other_modes: bool = Field(False, description="Leave out a case that only a phone call or audio can check.")
    fail_fast: bool = Field(
        True, description="Start no more trials once a `never` check is broken, since the gate has then failed."
    )

    def plain(self) -> "RunRequest":
        """The request without the fields that a subclass adds."""
        return RunRequest(**{name: getattr(self, name) for name in RunRequest.model_fields})


class Subject(Record):
    """The snapshots that one side of a run is tested with."""

    config: str
    platform: str
    team_snapshot: str
    agent_snapshot: str
    identity: str = ""
    """The same for every run of a config that is written the same, whatever its name."""

    @property
    def fingerprint(self) -> str:
        """Changes with anything that the agent, its tools or its judge were given."""
        return digest(self.team_snapshot + self.agent_snapshot)[:12]


class Run(Record):
    format: Literal[1] = 1
    id: str
    team: str
    request: RunRequest
    criteria: Criteria
    subjects: dict[Side, Subject] = Field(min_length=1)
    baseline: Baseline | None = None
    rejudges: str | None = None
    """The run whose outcomes this one judges again, holding no conversation itself."""
    public_url: str | None = None
    """Where a vendor reaches this run's trials."""
    trigger: Trigger = "request"
    reference: str | None = None
    """What the publisher of the config called it."""
    created_at: float
    gaps: list[str] = Field(default_factory=list)
    """What was asked for and could not be tested. Any gap keeps the gate from passing."""
    pending_recipes: str | None = Field(None, validation_alias=AliasChoices("pending_recipes", "order"))
    """The snapshot of the recipes still to be compiled, which keeps the gate from passing. Once stored as `order`."""
    unchanged: list[str] = Field(default_factory=list)
    """The cases that `changed` left out."""
    purpose: Literal["blame", "mutate", "chat"] | None = None
    """Set for a run that is only a step of one of these commands."""
    wave: int = 0
    seats: list[int] = Field(default_factory=list)
    """How many conversations each worker of this wave holds at once."""
    waiting: bool = False
    """Other runs hold all the conversations that the stack allows at once."""
    settled: int = 0
    """How many attempts had ended when the last wave was planned."""
    planned: int = 0
    spent: float = 0
    idle_waves: int = 0
    finished_at: float | None = None
    gate: Gate | None = None
    counts: dict[Gate, int] = Field(default_factory=dict)
    """Cases by status, once finished."""
    flaky: int = 0
    known_failures: int = 0
    stopped: str | None = None
    """Why it ended early, once finished."""
    other_mode: list[str] = Field(default_factory=list)
    """The cases that `skip_other_modes` left out."""

    @property
    def is_aside(self) -> bool:
        """Whether it says nothing of how the team's agent stands, and so is neither listed nor announced."""
        return self.purpose is not None or self.subjects["candidate"].config == PROBE_CONFIG


@dataclass(frozen=True, slots=True, kw_only=True)
class Slot(Compact):
    """A place in a case's sequence of trials. An error is retried in the same place, as the next attempt."""

    case: str
    side: Side = "candidate"
    index: int
    attempt: int = 0


@dataclass(frozen=True, slots=True, kw_only=True)
class TrialRow(Slot):
    trial: str
    status: Verdict | Literal["running"] = "running"
    did: Verdict | None = None
    said: Verdict | None = None
    forbidden: bool = False
    error: Annotated[
        str | None, Field(description="Why it has no verdict or, in a trial that failed, why a part of it has none.")
    ] = None
    failed: Annotated[tuple[str, ...], Field(description="The checks, rubric lines and claims that it failed.")] = ()
    version: Annotated[str, Field(description="Of the case.")] = ""
    usage: Usage = field(default_factory=Usage)

    @classmethod
    def starting(cls, slot: Slot, trial: str) -> Self:
        return cls(case=slot.case, side=slot.side, index=slot.index, attempt=slot.attempt, trial=trial)


class CaseHeading(Record):
    id: str
    title: str = ""
    critical: bool = False


class CaseSummary(CaseHeading):
    status: Gate
    reason: str
    tally: Tally
    flaky: bool = False
    known_failure: bool = Field(
        False, description="It fails, but no worse than the baseline, so it does not fail the gate."
    )
    baseline: Tally | None = None
    version: str = ""
    failed: dict[str, int] = Field(default_factory=dict, description="Both as in `CheckTally`.")


class CaseResult(CaseSummary):
    trials: list[TrialRow]

    @property
    def retried_errors(self) -> int:
        return len([row for row in self.trials if row.attempt])


class RunResult(Record):
    format: Literal[1] = 1
    run: str
    team: str
    config: str
    platform: str
    gate: Gate
    reasons: list[str]
    pass_k: dict[str, float]
    cases: list[CaseResult]
    usage: Usage
    seconds: float
    unchanged: list[str] = Field(default_factory=list, description="Left out, since they have passed as they are.")
    other_mode: list[str] = Field(
        default_factory=list, description="Left out, since only audio or a phone call can check them."
    )

    @property
    def retried_errors(self) -> int:
        return sum(case.retried_errors for case in self.cases)

    @property
    def gaps(self) -> list[str]:
        """The reasons that are not about its cases' results."""
        return self.reasons[len({case.status for case in self.cases if not case.known_failure} - {"pass"}) :]


class LatestResult(NamedTuple):
    """How a case last did on one config."""

    status: Gate
    passes: int
    failures: int
    version: str
    fingerprint: str
    """Of the subject, and the mode."""
    run: str
    at: int
    since: int
    """When it first had this status, in an unbroken row."""
