"""Work that outlasts an HTTP request."""

from typing import Any, Literal

from pydantic import Field

from dryline.errors import NotFound
from dryline.model.base import Record
from dryline.store.records import Records

_LONGEST_SECONDS = 16 * 60  # Lambda kills a function after 15 minutes.


class Job(Record):
    id: str
    team: str
    kind: str
    state: Literal["queued", "running", "done", "failed"] = "queued"
    worker: str | None = None
    changed_at: float
    result: Any = None
    error: str | None = None
    error_status: int | None = Field(None, description="The HTTP status that the error would have had as a reply.")


class Jobs:
    """A job's record is written three times: queued, claimed and ended."""

    def __init__(self, records: Records) -> None:
        self._records = records

    def queue(self, job: Job) -> None:
        self._records.create(f"job#{job.id}", "job", job.to_json())

    def claim(self, job: str, worker: str, now: float) -> Job | None:
        """Only the first worker to ask gets it."""

        def claimed(body: str | None) -> str:
            if body is None:
                raise NotFound(f"there is no job '{job}'")
            found = Job.model_validate_json(body)
            return (
                found.replace(state="running", worker=worker, changed_at=now).to_json()
                if found.state == "queued"
                else body
            )

        stands = Job.model_validate_json(self._records.update(f"job#{job}", "job", claimed).body)
        return stands if stands.worker == worker else None

    def end(self, job: Job) -> None:
        self._records.update(f"job#{job.id}", "job", lambda _: job.to_json())

    def of_team(self, team: str, job: str, now: float) -> Job:
        item = self._records.get(f"job#{job}", "job")
        found = Job.model_validate_json(item.body) if item else None
        if found is None or found.team != team:
            raise NotFound(f"there is no job '{job}'")
        if found.state in ("queued", "running") and now - found.changed_at > _LONGEST_SECONDS:
            return found.replace(
                state="failed", error="the worker stopped before it finished: ask again", error_status=503
            )
        return found
