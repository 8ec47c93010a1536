"""Work that can outlast an HTTP request: the request queues it, another invocation does it, and the client polls."""

import json
import zlib
from abc import abstractmethod
from base64 import b64decode, b64encode
from secrets import token_hex
from typing import Any, ClassVar

from dryline.deps import Deps
from dryline.model.base import JsonObject, Record
from dryline.model.errors import DrylineError, TooLarge
from dryline.model.values import to_json
from dryline.store.jobs import Job, Jobs
from dryline.store.keys import Key

NO_TEAM = ""
"""The team of a job that only admins may read. No team's address can name it."""

_LARGEST_EVENT_BYTES = 1_000_000  # Lambda's limit for an asynchronous invocation.


class Work(Record):
    """What a job is to do. It travels in the event and is never stored, since it may hold a real call."""

    kind: ClassVar[str]

    @abstractmethod
    def do(self, deps: Deps, asker: Key, team: str) -> Any:
        """The job's result."""


def submit(deps: Deps, asker: Key, team: str, work: Work) -> Job:
    job = Job(id=token_hex(12), team=team, kind=work.kind, changed_at=deps.clock())
    event = {
        "job": job.id,
        "asker": asker.model_dump(mode="json"),
        "work": work.model_dump(mode="json", exclude_none=True),
    }
    if len(json.dumps(event)) > _LARGEST_EVENT_BYTES:
        event["work"] = b64encode(zlib.compress(to_json(event["work"]).encode())).decode()
    if len(json.dumps(event)) > _LARGEST_EVENT_BYTES:
        raise TooLarge("even compressed, this is more than the 1 MB that one job may be given")
    Jobs(deps.records).queue(job)
    deps.defer(event)
    return job


def do_job(deps: Deps, event: JsonObject) -> JsonObject:
    """An event that arrives again does nothing, so no model is paid twice."""
    jobs = Jobs(deps.records)
    if job := jobs.claim(event["job"], token_hex(8), deps.clock()):
        ended = job.but(state="failed", error="Dryline itself failed", error_status=500)
        try:
            work = _work_of(job.kind, event["work"])
            ended = job.but(state="done", result=work.do(deps, Key.model_validate(event["asker"]), job.team))
        except DrylineError as error:
            ended = job.but(state="failed", error=str(error), error_status=error.http_status)
        finally:
            jobs.end(ended.but(changed_at=deps.clock()))
    return {"job": event["job"]}


def _work_of(kind: str, sent: JsonObject | str) -> Work:
    data = json.loads(zlib.decompress(b64decode(sent))) if isinstance(sent, str) else sent
    return next(each for each in Work.__subclasses__() if each.kind == kind).model_validate(data)
