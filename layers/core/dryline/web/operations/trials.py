"""Trials that a client drives itself."""

import time
from math import inf
from typing import ClassVar

from pydantic import Field

from dryline.deps import Deps
from dryline.formats.messages import timeline_of
from dryline.intercept.lifecycle import trial_url
from dryline.model.base import Authored, JsonObject, Name, Record
from dryline.model.checks import EndedBy
from dryline.model.errors import Outage
from dryline.model.trial import Mode
from dryline.model.values import json_or_text, to_json
from dryline.reports.json_report import call_view, trial_view
from dryline.runs.driven import finish_driven_trial, is_slow_to_finish, open_driven_trial
from dryline.store.jobs import Job, Jobs
from dryline.store.journal import partition
from dryline.store.keys import Key
from dryline.web.access import needs
from dryline.web.jobs import Work, submit

_SECONDS_TO_ANSWER = 4
_POLL_SECONDS = 0.2


class OpenTrial(Authored):
    case: Name
    mode: Mode = "chat"
    config: Name | None = None


class OpenedTrial(Record):
    id: str
    url: str
    """Send tool calls to `URL/vapi` or `URL/tools/NAME`."""


class Ledger(Record):
    id: str
    sealed: bool
    calls: list[JsonObject]


class FinishTrial(Authored):
    transcript: list[JsonObject] = Field(default_factory=list)
    """OpenAI-style messages."""
    ended_by: EndedBy | None = None
    post_call: JsonObject | None = None


@needs("editor")
def open_trial(deps: Deps, asker: Key, team: str, request: OpenTrial, public_url: str) -> OpenedTrial:
    stored, case = deps.teams.get(team), deps.teams.case(team, request.case)
    trial, token = open_driven_trial(deps, stored, case, request.mode, request.config)
    return OpenedTrial(id=trial.id, url=trial_url(public_url, token))


@needs("viewer")
def get_ledger(deps: Deps, asker: Key, team: str, trial: str) -> Ledger:
    journal = deps.trials.of_team(team, trial)
    journal.catch_up()
    return Ledger(id=trial, sealed=journal.sealed, calls=[*map(call_view, journal.entries)])


@needs("editor")
def finish_trial(deps: Deps, asker: Key, team: str, trial: str, given: FinishTrial) -> JsonObject:
    """Seal the trial and judge it. Finishing twice gives the first result.

    If that takes longer than a stack allows a request, it goes on, and the answer is 503: finish again.
    """
    journal, work = deps.trials.of_team(team, trial), _Finish(trial=trial, given=given)
    if deps.seconds_left() == inf or not is_slow_to_finish(deps, journal):
        return work.do(deps, asker, team)
    timeline_of(given.transcript)  # So that a bad one is refused as bad input.
    job = _finishing(deps, asker, team, work)
    while job.state in ("queued", "running") and deps.seconds_left() > _SECONDS_TO_ANSWER:
        time.sleep(_POLL_SECONDS)
        job = Jobs(deps.records).of_team(team, job.id, deps.clock())
    if job.state != "done":
        raise Outage(job.error or "the trial is still being judged: finish it again for the result")
    return dict(job.result)


def _finishing(deps: Deps, asker: Key, team: str, work: "_Finish") -> Job:
    """The job that is already at work on the trial, so that asking again pays no second judge, or else a new one."""
    if item := deps.records.get(partition(work.trial), "finishing"):
        job = Jobs(deps.records).of_team(team, json_or_text(item.body), deps.clock())
        if job.state in ("queued", "running"):
            return job
    job = submit(deps, asker, team, work)
    deps.records.update(partition(work.trial), "finishing", lambda _: to_json(job.id))
    return job


class _Finish(Work):
    kind: ClassVar[str] = "finish"
    trial: str
    given: FinishTrial

    def do(self, deps: Deps, asker: Key, team: str) -> JsonObject:
        journal, given = deps.trials.of_team(team, self.trial), self.given
        return trial_view(
            *finish_driven_trial(deps, journal, timeline_of(given.transcript), given.ended_by, given.post_call)
        )
