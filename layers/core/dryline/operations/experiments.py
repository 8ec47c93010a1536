"""Finding the edit that broke a case, and the breaks that no case catches."""

from typing import Literal

from pydantic import Field

from dryline.experiments.blame import Blamer
from dryline.experiments.lab import Lab
from dryline.experiments.mutate import Mutator
from dryline.model.base import Name, Names, TextList
from dryline.model.bundle import TeamBundle
from dryline.model.experiment import Blame, Experiment, Mutation
from dryline.model.run import RunRequest
from dryline.model.variant import Variant
from dryline.operations.base import Context, operation
from dryline.operations.overlay import TeamOverlay


class ExperimentRequest(TeamOverlay):
    config: Name | None = None
    max_cost: float | None = Field(None, gt=0)
    plan_only: bool = Field(False, description="Say what it would cost, and hold no trial.")

    def needs_knowledge(self, bundle: TeamBundle) -> bool:
        return any(case.origin and case.origin.recipe for case in bundle.cases.values())

    def lab(self, ctx: Context, team: str, purpose: Literal["blame", "mutate"], so_far: Experiment | None) -> Lab:
        spent = so_far or Experiment()
        return Lab(ctx.deps, self.bundle(ctx, team), purpose, ctx.public_url, self.max_cost, spent.trials, spent.usage)


class BlameRequest(ExperimentRequest):
    case: Name
    baseline: Name = Field(description="The config on which the case passes.")
    baseline_variant: Variant | None = None
    so_far: Blame | None = Field(None, description="A result that is not `finished`, to go on from.")


class MutateRequest(ExperimentRequest):
    suite: Name | None = None
    cases: Names = Field(default_factory=list)
    tags: TextList = Field(default_factory=list)
    so_far: Mutation | None = Field(None, description="A result that is not `finished`, to go on from.")


@operation("POST /teams/{team}/blame", role="editor", job="blame")
def blame_edit(ctx: Context, team: str, request: BlameRequest) -> Blame:
    """Find the edit between two configs that broke a case."""
    lab = request.lab(ctx, team, "blame", request.so_far)
    blamer = Blamer(lab, request.case, request.config, request.baseline, request.baseline_variant)
    so_far = request.so_far or blamer.plan()
    return so_far if request.plan_only or so_far.finished else blamer.go_on(so_far)


@operation("POST /teams/{team}/mutate", role="editor", job="mutate")
def mutate_agent(ctx: Context, team: str, request: MutateRequest) -> Mutation:
    """Break a config in many ways, and find which case catches each."""
    chosen = RunRequest(config=request.config, suite=request.suite, cases=request.cases, tags=request.tags)
    mutator = Mutator(request.lab(ctx, team, "mutate", request.so_far), chosen)
    so_far = request.so_far or mutator.plan()
    return so_far if request.plan_only or so_far.finished else mutator.go_on(so_far)
