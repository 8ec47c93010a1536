"""Trials that a client drives itself."""

from pydantic import Field

from dryline.deps import Deps
from dryline.formats.messages import timeline_of
from dryline.intercept.lifecycle import trial_url
from dryline.model.base import Authored, JsonObject, Name, Record
from dryline.model.checks import EndedBy
from dryline.model.trial import Mode
from dryline.reports.json_report import call_view, trial_view
from dryline.runs.driven import finish_driven_trial, open_driven_trial
from dryline.store.keys import Key
from dryline.web.access import needs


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
    """Seal the trial and judge it. Finishing twice gives the first result."""
    journal = deps.trials.of_team(team, trial)
    return trial_view(
        *finish_driven_trial(deps, journal, timeline_of(given.transcript), given.ended_by, given.post_call)
    )
