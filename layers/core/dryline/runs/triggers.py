"""Runs that nobody asks for over HTTP: on a schedule, or because a config was published."""

from contextlib import suppress
from datetime import datetime

from pydantic import AwareDatetime, Field

from dryline.deps import Deps
from dryline.errors import BadInput, NotFound
from dryline.model.base import InputModel, JsonObject, Name, Text
from dryline.model.run import RunRequest, Trigger
from dryline.model.suite import Schedule
from dryline.model.validation import validated
from dryline.model.values import brief, dotted
from dryline.platforms.base import platform_named
from dryline.runs.start import start_run
from dryline.store.records import new_id


class Firing(InputModel):
    team: Name
    schedule: Schedule
    due: AwareDatetime


class Publication(RunRequest):
    team: Name
    baseline: Name | None = None
    """A config or a run to compare failing cases with."""
    reference: Text | None = Field(None, max_length=200)
    """The publisher's own name for this version. It comes back with the result."""


def run_on_schedule(deps: Deps, event: JsonObject) -> str | None:
    """Start a schedule's run, and return its id. None if the team no longer has this schedule."""
    firing = Firing.model_validate(event)
    with suppress(NotFound):
        if firing.schedule in deps.teams.get(firing.team).schedules:
            request = RunRequest(suite=firing.schedule.suite, config=firing.schedule.config)
            run_id = new_id(firing.due.timestamp(), firing.team + request.to_json())
            asked = Publication(team=firing.team, skip_other_modes=True, **request.as_written())
            return _start_once(deps, run_id, asked, "schedule")
    return None


def run_on_publication(deps: Deps, event: JsonObject) -> str | None:
    detail = event["detail"]
    try:
        asked = validated(Publication, detail, lambda where: dotted(("detail", *where)))
    except BadInput as error:
        team, reference = (brief(detail.get(key) or "") for key in ("team", "reference"))
        _refuse(deps, team, "config-published", reference or None, error)
        return None
    return _start_once(
        deps, new_id(datetime.fromisoformat(event["time"]).timestamp(), event["id"]), asked, "config-published"
    )


def _start_once(deps: Deps, run_id: str, asked: Publication, trigger: Trigger) -> str | None:
    try:
        deps.runs.get(run_id)
    except NotFound:
        try:
            bundle, public_url = deps.teams.bundle(asked.team), deps.environ.get("DRYLINE_PUBLIC_URL")
            origin = {"id": run_id, "trigger": trigger, "reference": asked.reference}
            platform = platform_named(bundle.team.config(bundle.team.config_name(asked.config)).platform)
            if asked.mode == "chat":  # The default, and a schedule has no way to ask for another.
                asked = asked.replace(mode=platform.usual_mode)
            start_run(deps, bundle, asked.plain(), asked.baseline, public_url, None, **origin)
            if trigger == "schedule":
                deps.runs.note_refusal(asked.team, None)
        except BadInput as error:
            _refuse(deps, asked.team, trigger, asked.reference, error)
            return None
    else:
        deps.execute(run_id)  # The first delivery may have died just before this.
    return run_id


def _refuse(deps: Deps, team: str, trigger: Trigger, reference: str | None, error: BadInput) -> None:
    """Announce that a run was refused. Nobody is waiting on a reply, and silence would look like a pass."""
    reason = deps.secrets.hide(str(error))[:2_000]
    if trigger == "schedule":
        deps.runs.note_refusal(team, reason)
    deps.publish("run-refused", {"team": team, "trigger": trigger, "reference": reference, "reason": reason})
