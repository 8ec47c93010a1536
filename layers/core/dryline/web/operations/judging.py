"""Judging stored outcomes or recorded calls by today's cases. Each makes a new run."""

from typing import Annotated, ClassVar

from pydantic import Field

from dryline.deps import Deps
from dryline.formats.calls_file import CallForCase, call_for_case
from dryline.formats.tool_calls import text_at
from dryline.model.base import JsonObject, Name
from dryline.model.run import Run, RunRequest
from dryline.runs.earlier import finished_run
from dryline.runs.rejudge import judge_run, start_judging_calls, start_rejudging
from dryline.store.jobs import Job
from dryline.store.keys import Key
from dryline.web.access import needs
from dryline.web.jobs import Work, submit
from dryline.web.operations.runs import RunHeading
from dryline.web.own_copy import OwnCopy

Concurrency = Annotated[int, Field(ge=1, le=400, description="Trials judged at once.")]


class JudgeCalls(OwnCopy):
    calls: list[JsonObject]
    """Each is `{"case": ID, "call": …}`. It may have a `where`, by which errors name it."""
    config: Name | None = None
    suite: Name | None = None
    concurrency: Concurrency = 20


@needs("editor")
def judge_again(deps: Deps, asker: Key, team: str, run: str, copy: OwnCopy, *, concurrency: Concurrency = 20) -> Job:
    """The earlier verdicts are kept. The job's result is the new run."""
    finished_run(deps, team, run)
    return submit(deps, asker, team, _JudgeAgain(run=run, own=copy, concurrency=concurrency))


@needs("editor")
def judge_calls(deps: Deps, asker: Key, team: str, request: JudgeCalls) -> Job:
    """The calls are stored as outcomes, personal data included. The job's result is the new run."""
    deps.teams.as_written(team)
    work = _JudgeCalls(
        calls=[
            call_for_case(each, text_at(each, "where") or f"calls[{index}]") for index, each in enumerate(request.calls)
        ],
        request=RunRequest(config=request.config, suite=request.suite, concurrency=request.concurrency),
        own=request.own_copy(),
    )
    return submit(deps, asker, team, work)


class _JudgeAgain(Work):
    kind: ClassVar[str] = "judge-again"
    run: str
    own: OwnCopy
    concurrency: int

    def do(self, deps: Deps, asker: Key, team: str) -> RunHeading:
        return _judged(deps, start_rejudging(deps, self.own.catalog(deps, asker, team), self.run, self.concurrency))


class _JudgeCalls(Work):
    kind: ClassVar[str] = "judge-calls"
    calls: list[CallForCase]
    request: RunRequest
    own: OwnCopy

    def do(self, deps: Deps, asker: Key, team: str) -> RunHeading:
        return _judged(deps, start_judging_calls(deps, self.own.catalog(deps, asker, team), self.calls, self.request))


def _judged(deps: Deps, run: Run) -> RunHeading:
    judge_run(deps, run.id)
    return RunHeading.of(deps.runs.get(run.id))
