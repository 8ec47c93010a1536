"""Work that can outlast an HTTP request: the request queues it, another invocation does it, and the client polls."""

import json
import zlib
from base64 import b64decode, b64encode
from secrets import token_hex
from typing import Any, Literal

from pydantic import Field

from dryline.deps import Deps
from dryline.errors import DrylineError, NotFound, TooLarge
from dryline.model.base import JsonObject, Record
from dryline.model.values import to_json
from dryline.operations.base import Context, Operation, all_operations, as_plain_data, operation
from dryline.store.keys import Key
from dryline.store.records import Records

_LONGEST_SECONDS = 16 * 60  # Lambda kills a function after 15 minutes.
JOB = "job-"
"""Begins the name of a job's lock on a laptop."""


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
    """The records of jobs. Each is written three times: queued, claimed and ended."""

    def __init__(self, records: Records) -> None:
        self._records = records

    def queue(self, job: Job) -> None:
        self._records.create(f"job#{job.id}", "job", job.to_json())

    def claim(self, job: str, worker: str, now: float) -> Job | None:
        """Take a queued job. Only the first worker to ask gets it."""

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
        return _abandoned(found) if now - found.changed_at > _LONGEST_SECONDS else found

    def abandon(self, job: str) -> None:
        """End a job whose process has died."""
        if item := self._records.get(f"job#{job}", "job"):
            self.end(_abandoned(Job.model_validate_json(item.body)))


def _abandoned(job: Job) -> Job:
    if job.state in ("done", "failed"):
        return job
    return job.replace(state="failed", error="the worker stopped before it finished: ask again", error_status=503)


NO_TEAM = ""
"""The team of a job that only admins may read. No team's address can name it."""
_LARGEST_EVENT_BYTES = 1_000_000  # Lambda's limit for an asynchronous invocation.


@operation("GET /teams/{team}/jobs/{job}", role="viewer")
def get_job(ctx: Context, team: str, job: str) -> Job:
    """Get a job. Poll it until `state` is `done`, with a `result`, or `failed`, with an `error`."""
    return Jobs(ctx.deps.records).of_team(team, job, ctx.deps.clock())


@operation("GET /jobs/{job}", role="admin")
def get_admin_job(ctx: Context, job: str) -> Job:
    """A job that belongs to no team."""
    return Jobs(ctx.deps.records).of_team(NO_TEAM, job, ctx.deps.clock())


def submit[**P](work: Operation[P, Any], ctx: Context, /, *args: P.args, **named: P.kwargs) -> Job:
    """Queue an operation as a job. Its arguments may hold a real call, so they are in the event, not the store."""
    deps, arguments = ctx.deps, work.bind(*args, **named)
    work.authorize(ctx.key, arguments)
    if team := arguments.get("team", NO_TEAM):
        deps.teams.as_written(team)
    if work.precheck:
        work.precheck(ctx, *args, **named)
    job = Job(id=token_hex(12), team=team, kind=str(work.job), changed_at=deps.clock())
    event: JsonObject = {"job": job.id, "key": ctx.key.model_dump(mode="json"), "public_url": ctx.public_url}
    event["arguments"] = {name: as_plain_data(value) for name, value in arguments.items()}
    if len(json.dumps(event)) > _LARGEST_EVENT_BYTES:
        event["arguments"] = b64encode(zlib.compress(to_json(event["arguments"]).encode())).decode()
    if len(json.dumps(event)) > _LARGEST_EVENT_BYTES:
        raise TooLarge("even compressed, this is more than the 1 MB that one job may be given")
    Jobs(deps.records).queue(job)
    deps.defer(event)
    return job


def do_job(deps: Deps, event: JsonObject) -> JsonObject:
    """Do a queued job and store its result. An event that arrives again does nothing, so no model is paid twice."""
    jobs = Jobs(deps.records)
    if job := jobs.claim(event["job"], token_hex(8), deps.clock()):
        ended = job.replace(state="failed", error="Dryline itself failed", error_status=500)
        try:
            work, sent = next(each for each in all_operations() if each.job == job.kind), event["arguments"]
            sent = json.loads(zlib.decompress(b64decode(sent))) if isinstance(sent, str) else sent
            ctx = Context(deps, Key.model_validate(event["key"]), event["public_url"])
            result = work(ctx, **{name: work.adapter(name).validate_python(value) for name, value in sent.items()})
            ended = job.replace(state="done", result=result)
        except DrylineError as error:
            ended = job.replace(state="failed", error=str(error), error_status=error.http_status)
        finally:
            jobs.end(ended.replace(changed_at=deps.clock()))
    return {"job": event["job"]}
