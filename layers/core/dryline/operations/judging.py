"""Judging stored outcomes or recorded calls by today's cases. Each makes a new run."""

from collections.abc import Iterable, Iterator
from typing import Annotated, Any

from pydantic import Field, PlainSerializer, PlainValidator

from dryline.deps import Deps
from dryline.model.base import JsonObject, Name
from dryline.model.run import Run, RunRequest
from dryline.model.values import text_at
from dryline.operations.base import Context, operation
from dryline.operations.overlay import TeamOverlay
from dryline.operations.runs import RunHeading
from dryline.platforms.recorded import CallForCase, as_read, call_for_case
from dryline.runs.baselines import finished_run
from dryline.runs.rejudge import judge_run, start_judging_calls, start_rejudging

Concurrency = Annotated[int, Field(ge=1, le=400, description="Trials judged at once.")]


def _read_calls(calls: Any) -> Iterable[CallForCase]:
    if isinstance(calls, Iterator):  # A client's file, which is read a line at a time.
        return calls
    if not isinstance(calls, list):
        raise ValueError("expected a list")
    return [call_for_case(each, text_at(each, "where") or f"calls[{index}]") for index, each in enumerate(calls)]


def _write_calls(calls: Iterable[CallForCase]) -> list[JsonObject]:
    return [{"case": each.case, "call": as_read(each.call), "where": each.where} for each in calls]


class JudgeAgain(TeamOverlay):
    reads = ("cases",)


class JudgeCalls(JudgeAgain):
    calls: Annotated[
        Any, PlainValidator(_read_calls, json_schema_input_type=list[JsonObject]), PlainSerializer(_write_calls)
    ] = Field(description='Each is `{"case": ID, "call": …}`. It may have a `where`, by which errors name it.')
    config: Name | None = None
    suite: Name | None = None
    concurrency: Concurrency = 20


def _require_finished(ctx: Context, team: str, run: str, *_: object, **__: object) -> None:
    finished_run(ctx.deps, team, run)


@operation("POST /teams/{team}/runs/{run}/judge", role="editor", job="judge-again", precheck=_require_finished)
def judge_again(ctx: Context, team: str, run: str, request: JudgeAgain, *, concurrency: Concurrency = 20) -> RunHeading:
    """Judge a finished run's conversations again, as a new run. The earlier verdicts are kept."""
    return _judged(ctx.deps, start_rejudging(ctx.deps, request.bundle(ctx, team), run, concurrency))


@operation("POST /teams/{team}/judge-calls", role="editor", job="judge-calls")
def judge_calls(ctx: Context, team: str, request: JudgeCalls) -> RunHeading:
    """Judge recorded calls, as a new run. They are stored as outcomes, personal data included."""
    asked = RunRequest(config=request.config, suite=request.suite, concurrency=request.concurrency)
    return _judged(ctx.deps, start_judging_calls(ctx.deps, request.bundle(ctx, team), request.calls, asked))


def _judged(deps: Deps, run: Run) -> RunHeading:
    judge_run(deps, run.id)
    return RunHeading.of(deps.runs.get(run.id))
