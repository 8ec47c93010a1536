"""Trials that a client drives itself: it sends the tool calls, then hands in the transcript."""

import time
from collections.abc import Sequence
from math import inf

from pydantic import Field

from dryline.authoring.load_config import load_config, team_with_addresses
from dryline.checks.after_call import State
from dryline.checks.base import checks_like
from dryline.checks.lint import case_mistakes, tools_named
from dryline.deps import Deps
from dryline.dispatch import trials
from dryline.dispatch.hooks import holder_of
from dryline.dispatch.trials import lost_call, new_token, seal, trial_url
from dryline.errors import BadInput, Conflict, Outage
from dryline.formats.messages import timeline_of
from dryline.model.base import InputModel, JsonObject, Name, Record
from dryline.model.bundle import TeamBundle
from dryline.model.case import Case
from dryline.model.outcome import EndedBy, Event, Outcome, Verdicts
from dryline.model.team import Team
from dryline.model.trial import Mode, Trial
from dryline.model.validation import raise_problems
from dryline.model.values import json_or_text, to_json
from dryline.operations.base import Context, operation
from dryline.operations.jobs import Job, Jobs, submit
from dryline.reports.report import call_view, trial_view
from dryline.runs.trial import judge, read_state
from dryline.store.phone_calls import LineLease
from dryline.store.trials import Journal, partition


def open_client_trial(deps: Deps, team: Team, case: Case, mode: Mode, config: str | None) -> tuple[Trial, str]:
    """Open a trial, and give its token. A voice trial also takes the `/hooks` calls from its case's test phone."""
    bundle = TeamBundle(team, {case.id: case})
    team = _with_config_tools(deps, bundle, case, config)
    raise_problems(f"{bundle.place(case.id, where)}: {why}" for where, why in case_mistakes(case, team))
    token = new_token()
    journal = trials.open_trial(deps, token, deps.snapshots.put(team), case, mode)
    trial = journal.trial
    if (phone := _test_phone(trial, team)) and not _take(deps, phone, trial):
        seal(deps, journal)
        raise Conflict(f"another trial is using the test phone {phone}: finish it first")
    return trial, token


def _with_config_tools(deps: Deps, bundle: TeamBundle, case: Case, config: str | None) -> Team:
    """The team with the tools that the case needs. A config that cannot be read stops only a case that needs it."""
    team = bundle.team
    if config or (team.configs and any(name not in team.tools for _, name in tools_named(case))):
        return load_config(deps, bundle, config).team
    return team_with_addresses(deps, bundle)


def _take(deps: Deps, phone: str, trial: Trial) -> bool:
    # A client's trial that was sealed but never got as far as letting go. A run lets go in its teardown.
    if (holder := holder_of(deps, phone)) and holder.trial.run is None and holder.is_over(deps.clock()):
        deps.lines.release(phone, holder.trial.id)
    return deps.lines.hold(phone, LineLease(team=trial.team, trial=trial.id, expires_at=trial.expires_at), deps.clock())


def _test_phone(trial: Trial, team: Team) -> str | None:
    typed = trial.case.context.calling_from if trial.case and trial.mode == "voice" else None
    is_test_phone = typed and any(team.locale.same_phone(typed, number) for number in team.test_numbers)
    return team.locale.phone(typed) if typed and is_test_phone else None


def is_slow_to_finish(deps: Deps, journal: Journal) -> bool:
    """Whether finishing the trial would wait for a judge, a backend's state or a tool's answer."""
    case = _client_case(journal.trial)
    journal.catch_up()
    waits = case.rubric or checks_like(case, State) or journal.due
    return bool(waits) and deps.trials.verdicts(journal.trial.id, None) is None


def _client_case(trial: Trial) -> Case:
    if trial.case is None or trial.run is not None:
        raise BadInput("only a trial that was opened through the API can be finished through it")
    return trial.case


def finish_client_trial(
    deps: Deps, journal: Journal, timeline: Sequence[Event], ended_by: EndedBy | None, post_call: JsonObject | None
) -> tuple[Outcome, Verdicts]:
    """Seal a trial and judge it. Finishing twice gives the first result."""
    trial, case = journal.trial, _client_case(journal.trial)
    team = deps.snapshots.get(trial.team_snapshot, Team)
    outcome = deps.trials.outcome(trial.id) or deps.trials.save_outcome(
        Outcome(
            id=trial.id,
            team=trial.team,
            case=case.id,
            platform="client",
            mode=trial.mode,
            timeline=list(timeline),
            ledger=seal(deps, journal),
            state=list(read_state(deps, trial)),
            post_call=post_call,
            started_at=trial.opened_at,
            seconds=deps.clock() - trial.opened_at,
            ended_by=ended_by,
            error=lost_call(deps, journal),
        )
    )
    if phone := _test_phone(trial, team):
        deps.lines.release(phone, trial.id)
    verdicts = deps.trials.verdicts(trial.id, None) or judge(deps, team, case, outcome)
    if verdicts.status != "error":  # So that finishing again can ask a judge that was down.
        deps.trials.save_verdicts(trial.id, None, verdicts)
    return outcome, verdicts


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
