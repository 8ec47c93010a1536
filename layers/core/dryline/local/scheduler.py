"""The laptop's stand-in for EventBridge Scheduler. It fires only while `serve` runs."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial

from dryline.audit.schedule import audit_on_schedule
from dryline.deps import Deps
from dryline.errors import BadInput, DrylineError
from dryline.model.base import JsonObject
from dryline.model.cron import next_time
from dryline.model.team import Team
from dryline.runs.triggers import run_on_schedule
from dryline.threads import background

type _Start = Callable[[Deps, JsonObject], str | None]
_SECONDS_BETWEEN_LOOKS = 1


def keep_schedules(deps: Deps, before_start: Callable[[str], None]) -> None:
    """Start each stored team's runs and audits when they are due, until `deps.stopping` is set."""
    seen = deps.clock()
    while not deps.stopping.wait(_SECONDS_BETWEEN_LOOKS):
        if (now := deps.clock()) // 60 <= seen // 60:
            continue
        try:
            for team in deps.teams.after():
                for start, event in _due(team, seen, now):
                    background(partial(_fire, deps, before_start, start, event))
            seen = now
        except DrylineError as error:
            deps.warn(f"the schedules could not be read: {error}")


def _due(team: Team, seen: float, now: float) -> Iterator[tuple[_Start, JsonObject]]:
    wanted: list[tuple[str, _Start, JsonObject]] = [
        (each.cron, run_on_schedule, {"schedule": each.as_written()}) for each in team.schedules
    ]
    if team.audit.cron:
        wanted.append((team.audit.cron, audit_on_schedule, {"audit": team.audit.cron}))
    for cron, start, what in wanted:
        with suppress(BadInput):  # An earlier release stored any six words. The page says that it never runs.
            if (due := next_time(cron, team.timezone, seen)) and due <= now:
                yield start, {"team": team.id, "due": datetime.fromtimestamp(due, UTC).isoformat(), **what}


def _fire(deps: Deps, before_start: Callable[[str], None], start: _Start, event: JsonObject) -> None:
    try:
        before_start(event["team"])
        start(deps, event)
    except DrylineError as error:
        deps.warn(f"{event['team']}: a schedule did not start: {error}")
