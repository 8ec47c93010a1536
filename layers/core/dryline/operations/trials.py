"""Trials that a client drives itself."""

import time
from math import inf

from pydantic import Field

from dryline.dispatch.trials import trial_url
from dryline.errors import Outage
from dryline.formats.messages import timeline_of
from dryline.model.base import InputModel, JsonObject, Name, Record
from dryline.model.outcome import EndedBy
from dryline.model.trial import Mode
from dryline.model.values import json_or_text, to_json
from dryline.operations.base import Context, operation
from dryline.operations.jobs import submit
from dryline.reports.report import call_view, trial_view
from dryline.runs.client_trials import finish_client_trial, is_slow_to_finish, open_client_trial
from dryline.store.jobs import Job, Jobs
from dryline.store.journal import partition

_SECONDS_TO_ANSWER = 4
_POLL_SECONDS = 0.2


class OpenTrial(InputModel):
    case: Name
    mode: Mode = "chat"
    config: Name | None = None


class OpenedTrial(Record):
    id: str
    url: str = Field(description="Send tool calls to `URL/vapi` or `URL/tools/NAME`.")


class Ledger(Record):
    id: str
    sealed: bool
    calls: list[JsonObject]


class FinishTrial(InputModel):
    transcript: list[JsonObject] = Field(default_factory=list, description="OpenAI-style messages.")
    ended_by: EndedBy | None = None
    post_call: JsonObject | None = None


@operation("POST /teams/{team}/trials", role="editor", status=201)
def open_trial(ctx: Context, team: str, request: OpenTrial) -> OpenedTrial:
    stored, case = ctx.deps.teams.get(team), ctx.deps.teams.case(team, request.case)
    trial, token = open_client_trial(ctx.deps, stored, case, request.mode, request.config)
    return OpenedTrial(id=trial.id, url=trial_url(str(ctx.public_url), token))


@operation("GET /teams/{team}/trials/{trial}", role="viewer")
def get_ledger(ctx: Context, team: str, trial: str) -> Ledger:
    journal = ctx.deps.trials.of_team(team, trial)
    journal.catch_up()
    return Ledger(id=trial, sealed=journal.sealed, calls=[*map(call_view, journal.entries)])


@operation("POST /teams/{team}/trials/{trial}/finish", role="editor")
def finish_trial(ctx: Context, team: str, trial: str, given: FinishTrial) -> JsonObject:
    """Seal the trial and judge it. Finishing twice gives the first result.

    If that takes longer than a stack allows a request, it goes on, and the answer is 503: finish again.
    """
    if ctx.deps.seconds_left() == inf or not is_slow_to_finish(ctx.deps, ctx.deps.trials.of_team(team, trial)):
        return judge_trial(ctx, team, trial, given)
    timeline_of(given.transcript)  # So that a bad one is refused as bad input.
    job = _finishing(ctx, team, trial, given)
    while job.state in ("queued", "running") and ctx.deps.seconds_left() > _SECONDS_TO_ANSWER:
        time.sleep(_POLL_SECONDS)
        job = Jobs(ctx.deps.records).of_team(team, job.id, ctx.deps.clock())
    if job.state != "done":
        raise Outage(job.error or "the trial is still being judged: finish it again for the result")
    return dict(job.result)


def _finishing(ctx: Context, team: str, trial: str, given: FinishTrial) -> Job:
    """The job that is already at work on the trial, so that asking again pays no second judge, or else a new one."""
    if item := ctx.deps.records.get(partition(trial), "finishing"):
        job = Jobs(ctx.deps.records).of_team(team, json_or_text(item.body), ctx.deps.clock())
        if job.state in ("queued", "running"):
            return job
    job = submit(judge_trial, ctx, team, trial, given)
    ctx.deps.records.update(partition(trial), "finishing", lambda _: to_json(job.id))
    return job


@operation(None, role="editor", job="finish")
def judge_trial(ctx: Context, team: str, trial: str, given: FinishTrial) -> JsonObject:
    journal, timeline = ctx.deps.trials.of_team(team, trial), timeline_of(given.transcript)
    return trial_view(*finish_client_trial(ctx.deps, journal, timeline, given.ended_by, given.post_call))
