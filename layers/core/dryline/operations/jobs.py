"""Work that can outlast an HTTP request: the request queues it, another invocation does it, and the client polls."""

import json
import zlib
from base64 import b64decode, b64encode
from secrets import token_hex
from typing import Any

from dryline.deps import Deps
from dryline.errors import DrylineError, TooLarge
from dryline.model.base import JsonObject
from dryline.model.values import to_json
from dryline.operations.base import Context, Operation, all_operations, as_plain_data, operation
from dryline.store.jobs import Job, Jobs
from dryline.store.keys import Key

NO_TEAM = ""
"""The team of a job that only admins may read. No team's address can name it."""
_LARGEST_EVENT_BYTES = 1_000_000  # Lambda's limit for an asynchronous invocation.


@operation("GET /teams/{team}/jobs/{job}", role="viewer")
def get_job(ctx: Context, team: str, job: str) -> Job:
    """Poll this until `state` is `done`, with a `result`, or `failed`, with an `error`."""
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
