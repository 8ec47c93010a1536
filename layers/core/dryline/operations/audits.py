"""Auditing real calls, and reading what was found."""

import re
from collections.abc import Iterator
from functools import lru_cache
from threading import Lock

from pydantic import Field

from dryline.audit.auditor import Auditor, GivenCall
from dryline.errors import BadInput, Conflict
from dryline.model.audit import Audit, AuditFinding
from dryline.model.base import InputModel, Location, Name, NonEmptyText, Text
from dryline.model.locale import Locale
from dryline.model.team import AuditSettings
from dryline.model.values import brief
from dryline.operations.base import PAGE, Context, Cursor, Limit, Page, operation, page_of
from dryline.operations.overlay import TeamOverlay
from dryline.platforms.recorded import SentCall
from dryline.store.audits import Audits

_LOADING = Lock()
_auditor = lru_cache(maxsize=1)(
    lambda deps, bundle, settings: Auditor(deps, bundle, AuditSettings.model_validate_json(settings))
)
_SECONDS = {"m": 60, "h": 3_600, "d": 86_400, "w": 604_800}


class LabelledCall(InputModel):
    call: SentCall
    label: Text = Field("", description="What findings call it, if it has no id.")
    where: Text = Field("", description="Tells it from other calls with no id.")


class AuditRequest(TeamOverlay):
    reads = ("knowledge",)

    calls: list[LabelledCall] | None = Field(None, description="Without these, the vendor's are fetched.")
    since: NonEmptyText | None = Field(None, description="Such as `24h`, `7d` or `2027-07-04T18:00`.")
    audit: Name | None = Field(None, description="Go on with this audit, which is not finished.")
    more: bool = Field(False, description="Another request will bring more `calls`.")
    unreadable: int = Field(0, ge=0, description="How many calls the client could not read.")
    config: Name | None = None
    judge: bool | None = Field(None, description="These three go on top of the team's `audit` settings.")
    max_cost: float | None = Field(None, gt=0)

    def problems(self) -> Iterator[tuple[Location, str]]:
        if self.calls is None and not self.since:
            yield (), "give 'calls', or 'since' to fetch them"


class AuditStep(Audit):
    flagged: list[str] = Field(
        default_factory=list, description="The `call_key` of each call just given that has a finding."
    )


def moment_of(since: str, locale: Locale, now: float) -> int:
    if found := re.fullmatch(
        r"(?i)(\d{1,6}(?:\.\d+)?) ?(m|h|d|w)(?:ins?|inutes?|rs?|ours?|ays?|eeks?)?", since.strip()
    ):
        return max(int(now - float(found[1]) * _SECONDS[found[2].lower()]), 0)
    moment = locale.instant(since.strip())
    if moment is None or not 0 < moment.timestamp() < now:
        why = "is not in the past" if moment else "is not a time such as 24h, 7d or 2027-07-04T18:00"
        raise BadInput(f"since: {brief(since, 40)!r} {why}")
    return int(moment.timestamp())


@operation("POST /teams/{team}/audits", role="editor", job="audit")
def audit_calls(ctx: Context, team: str, request: AuditRequest) -> AuditStep:
    """Audit real calls. While the result has no `finished_at`, ask again with its id as `audit`."""
    deps, bundle = ctx.deps, request.bundle(ctx, team)
    settings = bundle.team.audit.with_options(request.config, request.judge, request.max_cost)
    with _LOADING:  # A command sends many batches for one folder, whose config is read once.
        auditor = _auditor(deps, bundle, settings.to_json())
    if request.audit:
        audit = Audits(deps.records).of_team(team, request.audit)
        if audit.finished_at or (audit.until is None) != (request.calls is not None):
            raise Conflict(f"audit {audit.id} is finished, or gets its calls in another way")
    else:
        now = deps.clock()
        since = moment_of(request.since, bundle.team.locale, now) if request.since else None
        audit = auditor.begin(since=since, until=int(now) + 1 if request.calls is None else None)
    findings: list[AuditFinding] = []
    if request.calls is None:
        audit = auditor.fetch(audit)
    else:
        given = [GivenCall(each.call, each.label, each.where) for each in request.calls]
        audit, findings = auditor.add(audit, given, request.unreadable)
    if not request.more and (audit.until is None or audit.through == audit.until):
        audit = auditor.finish(audit)
    return AuditStep(**dict(audit), flagged=[*dict.fromkeys(each.call_key for each in findings)])


@operation("GET /teams/{team}/audits", role="viewer")
def list_audits(ctx: Context, team: str, *, cursor: Cursor = None, limit: Limit = PAGE) -> Page[Audit]:
    """List a team's finished audits, newest first and without their causes."""
    store = Audits(ctx.deps.records)
    audits = store.newest_first(team, store.of_team(team, cursor) if cursor else None, limit + 1)
    return page_of(audits, limit, lambda audit: audit.id)


@operation("GET /teams/{team}/audits/{audit}", role="viewer")
def get_audit(ctx: Context, team: str, audit: str) -> Audit:
    return Audits(ctx.deps.records).of_team(team, audit)


@operation("GET /teams/{team}/audits/{audit}/findings", role="viewer")
def list_findings(
    ctx: Context, team: str, audit: str, *, cause: Name | None = None, cursor: Cursor = None, limit: Limit = PAGE
) -> Page[AuditFinding]:
    """List an audit's findings, or those of one cause: the most harmful kind first, and within a cause the oldest."""
    store = Audits(ctx.deps.records)
    findings = store.findings(store.of_team(team, audit).id, cause, cursor)
    return page_of(findings, limit, lambda each: f"{each.cause_id}.{each.id}")


@operation(None, role="viewer")
def get_finding(ctx: Context, team: str, audit: str, finding: str) -> AuditFinding:
    store = Audits(ctx.deps.records)
    return store.finding(store.of_team(team, audit).id, finding)
