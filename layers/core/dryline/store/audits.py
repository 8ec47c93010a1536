"""Audits and their findings, and how far each team's schedule has come. No call is stored."""

from collections.abc import Callable, Iterator, Sequence

from pydantic import Field

from dryline.errors import NotFound
from dryline.model.audit import Audit, AuditFinding
from dryline.model.base import Record
from dryline.store.records import Records, listing_key
from dryline.threads import map_concurrently

_WRITERS = 8


class Mark(Record):
    """Every call that began before `through` has been audited, except those that were still going on."""

    through: float
    unfinished_calls: list[str] = Field(default_factory=list)


class Audits:
    def __init__(self, records: Records) -> None:
        self._records = records

    def create(self, audit: Audit) -> Audit:
        """Store an audit unless its id is taken, and return whichever stands."""
        return Audit.model_validate_json(self._records.create(f"audit#{audit.id}", "audit", audit.to_json()).body)

    def of_team(self, team: str, audit: str) -> Audit:
        item = self._records.get(f"audit#{audit}", "audit")
        found = item.read(Audit) if item else None
        if found is None or found.team != team:
            raise NotFound(f"there is no audit '{audit}'")
        return found

    def change(self, audit: str, change: Callable[[Audit], Audit]) -> Audit:
        def changed(body: str | None) -> str:
            return change(Audit.model_validate_json(body or "")).to_json()

        return Audit.model_validate_json(self._records.update(f"audit#{audit}", "audit", changed).body)

    def add_findings(self, audit: str, findings: Sequence[AuditFinding]) -> None:
        """A finding's key comes from its call and cause, so to audit a call again adds nothing."""

        def store(finding: AuditFinding) -> None:
            self._records.create(f"audit#{audit}", f"finding#{finding.cause_id}#{finding.id}", finding.to_json())

        map_concurrently(store, findings, _WRITERS)

    def findings(self, audit: str, cause: str | None = None, after: str | None = None) -> Iterator[AuditFinding]:
        """By harm, then cause, then time. `after` is a cause's id and a finding's, with a dot between."""
        prefix, start = f"finding#{cause}#" if cause else "finding#", after and f"finding#{after.replace('.', '#')}"
        items = self._records.query(f"audit#{audit}", prefix, start if start and start > prefix else None)
        return (item.read(AuditFinding) for item in items)

    def finding(self, audit: str, name: str) -> AuditFinding:
        """`name` is a cause's id and a finding's, with a dot between."""
        if item := self._records.get(f"audit#{audit}", f"finding#{name.replace('.', '#')}"):
            return item.read(AuditFinding)
        raise NotFound(f"audit {audit} has no such finding")

    def add_to_list(self, audit: Audit) -> None:
        heading = audit.replace(causes=[], unreadable_calls=[], unfinished_calls=[])
        self._records.create(f"audits#{audit.team}", listing_key(audit.created_at, audit.id), heading.to_json())

    def newest_first(self, team: str, after: Audit | None = None, page: int = 50) -> Iterator[Audit]:
        """A team's finished audits, without their causes."""
        start = listing_key(after.created_at, after.id) if after else None
        return (item.read(Audit) for item in self._records.query(f"audits#{team}", "", start, page))

    def mark(self, team: str, first: Mark) -> Mark:
        return Mark.model_validate_json(self._records.create("audited", team, first.to_json()).body)

    def advance(self, team: str, to: Mark) -> None:
        def later(body: str | None) -> str:
            return body if body and Mark.model_validate_json(body).through >= to.through else to.to_json()

        self._records.update("audited", team, later)
