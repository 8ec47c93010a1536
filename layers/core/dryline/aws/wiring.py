"""A function's dependencies, from the settings that template.yaml gives it, and the events that it puts on the bus."""

import os
from collections.abc import Mapping
from contextlib import suppress
from functools import partial

from dryline.aws.clients import Clients
from dryline.aws.parameters import ParameterStore
from dryline.aws.scheduler import Scheduler
from dryline.deps import Deps
from dryline.errors import Outage
from dryline.model.base import JsonObject
from dryline.model.secrets import Secrets
from dryline.model.team import Team
from dryline.model.values import to_json
from dryline.store.dynamo import DynamoTable, S3Blobs, aws_errors
from dryline.store.records import Records

CONVERSATIONS_PER_WORKER = 20


def aws_deps(environ: Mapping[str, str] = os.environ, clients: Clients | None = None) -> Deps:
    """Build a function's dependencies. A setting that only some functions are given is read when it is used."""
    clients = clients or Clients(endpoint=environ["DRYLINE_AWS_ENDPOINT"] or None)
    prefix = environ["DRYLINE_SECRETS_PREFIX"]
    is_emulated = bool(environ["DRYLINE_AWS_ENDPOINT"] or os.environ.get("AWS_ENDPOINT_URL"))

    def now() -> float:
        return deps.clock()

    table = DynamoTable(clients["dynamodb"], environ["DRYLINE_TABLE"], int(environ["DRYLINE_RETENTION_DAYS"]), now)
    deps: Deps = Deps(
        records=Records(table, S3Blobs(lambda: clients["s3"], environ["DRYLINE_BUCKET"])),
        secrets=Secrets(ParameterStore(clients, prefix, now), f"store it in Parameter Store under {prefix}/"),
        environ=environ,
        conversations_per_worker=CONVERSATIONS_PER_WORKER,
        most_conversations=int(environ["DRYLINE_MAX_CONVERSATIONS"]),
        lambda_concurrency=int(environ["DRYLINE_LAMBDA_CONCURRENCY"]),
        reaches_private_networks=is_emulated,
        runs_own_code=False,
        execute=lambda run: start_execution(clients, environ["DRYLINE_STATE_MACHINE"], run),
        execution_status=lambda run: execution_status(clients, environ["DRYLINE_STATE_MACHINE"], run),
        sync_schedules=partial(_sync_schedules, environ, clients),
        defer=partial(_defer, environ, clients),
    )
    deps.publish = partial(_publish, deps, clients)
    return deps


def _sync_schedules(environ: Mapping[str, str], clients: Clients, team: Team) -> None:
    group, role = environ["DRYLINE_SCHEDULE_GROUP"], environ["DRYLINE_SCHEDULE_ROLE"]
    Scheduler(clients, group, environ["DRYLINE_TRIGGER_FUNCTION"], role).sync(team)


def _defer(environ: Mapping[str, str], clients: Clients, event: JsonObject) -> None:
    function = environ["DRYLINE_JOBS_FUNCTION"]
    with aws_errors("Lambda"):
        clients["lambda"].invoke(FunctionName=function, InvocationType="Event", Payload=to_json(event).encode())


def _publish(deps: Deps, clients: Clients, kind: str, detail: JsonObject) -> None:
    from dryline.aws.telemetry import record  # A tool call that goes well does not pay for importing Powertools.

    if kind == "run-finished" and not announce_finish(deps, clients, detail["run"]):
        return
    if kind == "audit-finished":
        link = f"{deps.environ['DRYLINE_PUBLIC_URL']}/api/v1/teams/{detail['team']}/audits/{detail['audit']}"
        put_event(deps, clients, "Audit Finished", detail | {"url": link})
    if kind in ("run-refused", "audit-refused"):
        put_event(deps, clients, kind.replace("-", " ").title(), detail)
        kind = "run-refused"  # One alarm covers both.
    record(kind, detail)


def start_execution(clients: Clients, machine: str, run: str) -> None:
    states = clients["stepfunctions"]
    with aws_errors("Step Functions"), suppress(states.exceptions.ExecutionAlreadyExists):
        states.start_execution(stateMachineArn=machine, name=run, input=to_json({"run": run}))


def execution_status(clients: Clients, machine: str, run: str) -> str | None:
    states = clients["stepfunctions"]
    execution = f"{machine.replace(':stateMachine:', ':execution:')}:{run}"
    with aws_errors("Step Functions"), suppress(states.exceptions.ExecutionDoesNotExist):
        return str(states.describe_execution(executionArn=execution)["status"])
    return None


SOURCE = "dryline"


def announce_finish(deps: Deps, clients: Clients, run_id: str) -> bool:
    """Put `Run Finished` on the bus, unless it has been. The mark follows the event, so a crash never loses it."""
    if deps.runs.announced(run_id):
        return False
    run = deps.runs.get(run_id)
    detail = {
        "run": run.id,
        "team": run.team,
        "config": run.subjects["candidate"].config,
        "suite": run.request.suite,
        "gate": run.gate,
        "cases": run.counts,
        "trigger": run.trigger,
        "reference": run.reference,
        "url": f"{deps.environ['DRYLINE_PUBLIC_URL']}/api/v1/teams/{run.team}/runs/{run.id}",
    }
    put_event(deps, clients, "Run Finished", detail)
    deps.runs.mark_announced(run_id)
    return True


def put_event(deps: Deps, clients: Clients, kind: str, detail: JsonObject) -> None:
    entry = {"EventBusName": deps.environ["DRYLINE_BUS"], "Source": SOURCE, "DetailType": kind}
    with aws_errors("EventBridge"):
        reply = clients["events"].put_events(Entries=[entry | {"Detail": to_json(detail)}])
    if reply.get("FailedEntryCount"):  # A refused entry comes back as HTTP 200.
        raise Outage(f"EventBridge refused an event: {reply['Entries'][0].get('ErrorCode')}")
