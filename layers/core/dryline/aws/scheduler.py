"""A team's schedules in EventBridge Scheduler."""

from contextlib import suppress
from dataclasses import dataclass

from dryline.aws.clients import Clients
from dryline.errors import BadInput
from dryline.model.base import JsonObject
from dryline.model.team import Team
from dryline.model.values import digest, to_json
from dryline.store.dynamo import aws_errors

_SCHEDULED_TIME = "<aws.scheduler.scheduled-time>"  # Filled in by Scheduler, and the same in a repeated delivery.
# Teams choose the same hour. Starting all at once, their runs would fill a small account's Lambda concurrency.
_SPREAD = {"Mode": "FLEXIBLE", "MaximumWindowInMinutes": 5}


@dataclass(frozen=True)
class Scheduler:
    clients: Clients
    group: str
    function: str
    role: str

    def sync(self, team: Team) -> None:
        """Create the team's new schedules, then delete its old ones. Named by content, none needs an update."""
        client = self.clients["scheduler"]
        prefix = f"{team.id[:24]}-" if team.id.isascii() else ""  # For people; the hash keeps teams apart.
        prefix += f"{digest(team.id)[:16]}-"
        wanted: dict[str, tuple[str, JsonObject]] = {
            prefix + digest(team.timezone + each.to_json() + to_json(_SPREAD))[:16]: (
                each.cron,
                {"schedule": each.as_written()},
            )
            for each in team.schedules
        }
        if cron := team.audit.cron:
            wanted[prefix + digest(f"{team.timezone} audit {cron}")[:16]] = (cron, {"audit": cron})
        with aws_errors("EventBridge Scheduler"):
            pages = client.get_paginator("list_schedules").paginate(GroupName=self.group, NamePrefix=prefix)
            held = {each["Name"] for page in pages for each in page["Schedules"]}
            for name in wanted.keys() - held:
                self._create(name, team, *wanted[name])
            for name in held - wanted.keys():
                with suppress(client.exceptions.ResourceNotFoundException):
                    client.delete_schedule(GroupName=self.group, Name=name)

    def _create(self, name: str, team: Team, cron: str, what: JsonObject) -> None:
        client = self.clients["scheduler"]
        event = {"team": team.id, **what, "due": _SCHEDULED_TIME}
        try:
            with suppress(client.exceptions.ConflictException):
                client.create_schedule(
                    GroupName=self.group,
                    Name=name,
                    ScheduleExpression=f"cron({' '.join(cron.split())})",
                    ScheduleExpressionTimezone=team.timezone,
                    FlexibleTimeWindow=_SPREAD,
                    Target={"Arn": self.function, "RoleArn": self.role, "Input": to_json(event)},
                )
        except client.exceptions.ValidationException as error:
            why = error.response["Error"]["Message"]
            raise BadInput(f"{team.id}: EventBridge Scheduler refused the schedule '{cron}': {why}") from None
