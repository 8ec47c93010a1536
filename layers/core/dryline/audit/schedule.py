"""A schedule's audits: each of a team's calls once, whatever fails or is delivered twice."""

from pydantic import AwareDatetime

from dryline.audit.auditor import Auditor
from dryline.deps import Deps
from dryline.errors import BadInput, NotFound, Outage
from dryline.model.base import InputModel, JsonObject, Name
from dryline.model.bundle import TeamBundle
from dryline.model.suite import Cron
from dryline.store.audits import Audits, Mark
from dryline.store.records import new_id

_FIRST_SECONDS = 86_400
_LAG_SECONDS = 300  # A vendor may take a moment to list a call.


class AuditFiring(InputModel):
    team: Name
    audit: Cron
    due: AwareDatetime


def audit_on_schedule(deps: Deps, event: JsonObject) -> str | None:
    """Finish any audit that was cut short, then audit what is new. Returns the last one's id."""
    firing = AuditFiring.model_validate(event)
    try:
        bundle = deps.teams.bundle(firing.team)
    except NotFound:
        return None
    if bundle.team.audit.cron != firing.audit:
        return None
    try:
        return _catch_up(deps, bundle, int(firing.due.timestamp()) - _LAG_SECONDS)
    except BadInput as error:  # Nobody waits on a reply, and silence would look like a clean night.
        deps.publish("audit-refused", {"team": firing.team, "reason": deps.secrets.hide(str(error))[:2_000]})
        return None


def _catch_up(deps: Deps, bundle: TeamBundle, until: int) -> str | None:
    team, store, last = bundle.team.id, Audits(deps.records), None
    auditor = Auditor(deps, bundle, bundle.team.audit.with_options())
    while (mark := store.mark(team, Mark(through=until - _FIRST_SECONDS))).through < until:
        span = {"since": mark.through, "until": until, "unfinished_calls": mark.unfinished_calls}
        audit = auditor.begin(id=new_id(mark.through, f"audit {team}"), trigger="schedule", **span)
        assert audit.until is not None
        if audit.through != audit.until and (audit := auditor.fetch(audit)).through != audit.until:
            raise Outage(f"audit {audit.id} is not finished. The next try goes on from where it stands")
        audit = auditor.finish(audit)
        # The mark follows the event, so a crash never loses it.
        counts = {"calls": audit.calls, "findings": audit.counts, "unreadable": audit.unreadable}
        deps.publish("audit-finished", {"audit": audit.id, "team": team, "gate": audit.gate} | counts)
        store.advance(team, Mark(through=audit.until, unfinished_calls=audit.unfinished_calls))
        last = audit.id
    return last
