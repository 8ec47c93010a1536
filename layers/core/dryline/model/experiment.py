"""What `blame` and `mutate` find. Each result also holds all that is needed to go on from it."""

from typing import Literal

from pydantic import Field

from dryline.model.base import Record
from dryline.model.outcome import Usage
from dryline.model.variant import Edit


class Observation(Record):
    edits: list[int] = Field(description="Those that the agent had.")
    failed: bool


class Experiment(Record):
    earlier_trials: int = Field(0, description="Stored trials that it started from.")
    trials: int = Field(0, description="New trials held.")
    usage: Usage = Field(default_factory=Usage)
    expected_trials: int = 0
    most_trials: int = 0
    cost_a_trial: float | None = Field(None, description="In US dollars, going by the stored trials.")
    finished: bool = False
    stopped: str | None = Field(None, description="Why it ended with no answer.")


class Blame(Experiment):
    case: str
    edits: list[Edit]
    culprits: list[Edit] = Field(
        default_factory=list, description="One edit, or two that break the case only together."
    )
    confidence: float = 0
    cause: str | None = Field(None, description="The way of failing that was followed, if the baseline has others.")
    observations: list[Observation] = Field(default_factory=list)


class Mutant(Edit):
    status: Literal["untried", "caught", "survived"] = "untried"
    caught_by: str | None = None
    trials: int = 0


class Mutation(Experiment):
    config: str
    mutants: list[Mutant]
    cases: list[str] = Field(default_factory=list, description="Those that pass on the agent as it is.")
    left_out: list[str] = Field(default_factory=list, description="Those that do not, and so can catch nothing.")
