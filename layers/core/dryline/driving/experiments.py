"""The client's side of `blame` and `mutate`: their cost first, then as many steps as they take."""

from dryline.driving.backend import Backend, Emit
from dryline.model.bundle import TeamBundle
from dryline.model.experiment import Experiment
from dryline.operations.base import Operation
from dryline.operations.experiments import ExperimentRequest
from dryline.reports.experiments import cost_line


def carry_out[R: Experiment](
    backend: Backend, emit: Emit, operation: Operation[..., R], bundle: TeamBundle, request: ExperimentRequest
) -> R:
    team, asked = bundle.team.id, request.using(bundle)
    with backend.running():
        result = backend.call(operation, team, asked.replace(plan_only=True))
        emit("experiment-planned", {"text": cost_line(result, request.max_cost)})
        while not (result.finished or request.plan_only):
            result = backend.call(operation, team, asked.replace(so_far=result))
    return result
