"""What `dryline check` and `dryline doctor` find."""

from collections.abc import Callable
from functools import partial

from pydantic import Field

from dryline.deps import Deps
from dryline.errors import Outage
from dryline.model.base import Name
from dryline.model.bundle import TeamBundle
from dryline.model.run import RunRequest, RunResult
from dryline.operations.base import Context, operation
from dryline.operations.overlay import TeamOverlay
from dryline.platforms.scratch import ScratchRegistry
from dryline.runs.check import CheckReport, check_bundle
from dryline.runs.doctor import Diagnosis, diagnose
from dryline.runs.start import start_run

_PROBE_SECONDS = 720  # With the rest, within Lambda's 15 minutes.
_TEARDOWN_SECONDS = 60


class CheckRequest(TeamOverlay):
    config: Name | None = None


class DoctorRequest(CheckRequest):
    reads = ()
    audio: bool = Field(False, description="Talk to the probe by audio.")


@operation("POST /teams/{team}/check", role="editor", job="check")
def check_team(ctx: Context, team: str, request: CheckRequest) -> CheckReport:
    """List the team's `tools`, `notes`, `missing_secrets` and `mistakes`. No model is asked."""
    return check_bundle(ctx.deps, request.bundle(ctx, team), request.config)


@operation("POST /teams/{team}/doctor", role="editor", job="doctor")
def diagnose_team(ctx: Context, team: str, request: DoctorRequest) -> Diagnosis:
    """Test Dryline's `assumptions`: talk to a probe agent, call one read and examine the judge."""
    run_probe = partial(_run_probe, ctx, RunRequest(repeat=1, mode="audio" if request.audio else "chat"))
    return diagnose(ctx.deps, request.bundle(ctx, team), request.config, run_probe, audio=request.audio)


def _run_probe(ctx: Context, request: RunRequest, probe: TeamBundle) -> RunResult:
    deps = ctx.deps
    run = start_run(deps, probe, request, None, ctx.public_url)
    _wait_until(deps, lambda: deps.runs.result(run.id) is not None, _PROBE_SECONDS)
    result = deps.runs.result(run.id)
    if result is None:
        why = f"the probe did not finish within {_PROBE_SECONDS // 60} minutes"
        deps.runs.stop(run.id, why)
        raise Outage(f"run {run.id}: {why}")
    # Teardown stores the result first, and deletes afterwards.
    _wait_until(deps, lambda: not ScratchRegistry(deps.records).of(run.id), _TEARDOWN_SECONDS)
    return result


def _wait_until(deps: Deps, holds: Callable[[], bool], seconds: float) -> None:
    deadline = deps.clock() + seconds
    while not holds() and deps.clock() < deadline:
        if deps.stopping.wait(0.25):
            raise Outage("the server stopped before the probe had finished")
