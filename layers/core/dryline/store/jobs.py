"""Work that outlasts an HTTP request."""

from typing import Any, Literal

from dryline.model.base import Record
from dryline.model.errors import NotFound
from dryline.store.records import Records
from dryline.store.table import Item, Rejected

_LONGEST_SECONDS = 16 * 60  # Lambda kills a function after 15 minutes.


class Job(Record):
    id: str
    team: str
    kind: str
    state: Literal["queued", "running", "done", "failed"] = "queued"
    changed_at: float
    result: Any = None
    error: str | None = None
    error_status: int | None = None
    """The HTTP status that the error would have had as a reply."""


class Jobs:
    """A job's record is written three times: queued, claimed and ended."""

    def __init__(self, records: Records) -> None:
        self._records = records

    def queue(self, job: Job, order: str) -> None:
        self._records.create(f"job#{job.id}", "order", order)
        self._records.create(f"job#{job.id}", "job", job.to_json())

    def claim(self, job: str, now: float) -> tuple[Job, str] | None:
        """The job and its order, for the first to ask. The order, which may hold a real call, is then deleted."""
        item, order = (self._records.get(f"job#{job}", part) for part in ("job", "order"))
        if item is None or order is None or item.version != 1:
            return None
        running = Job.model_validate_json(item.body).but(state="running", changed_at=now)
        try:
            # The table's own put: `Records.put` would let a second claim with the same clock reading through.
            self._records.table.put(Item(item.pk, item.sk, running.to_json(), version=2))
        except Rejected:
            return None
        self._records.delete(order.pk, order.sk)
        return running, order.body

    def end(self, job: Job) -> None:
        self._records.update(f"job#{job.id}", "job", lambda _: job.to_json())

    def of_team(self, team: str, job: str, now: float) -> Job:
        item = self._records.get(f"job#{job}", "job")
        found = Job.model_validate_json(item.body) if item else None
        if found is None or found.team != team:
            raise NotFound(f"there is no job '{job}'")
        if found.state in ("queued", "running") and now - found.changed_at > _LONGEST_SECONDS:
            return found.but(state="failed", error="the worker stopped before it finished: ask again", error_status=503)
        return found
