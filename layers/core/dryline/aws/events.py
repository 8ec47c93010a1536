"""What the stack tells the rest of the company, on its event bus."""

from dryline.aws.clients import Clients
from dryline.deps import Deps
from dryline.errors import Outage
from dryline.model.base import JsonObject
from dryline.model.values import to_json
from dryline.store.dynamo import aws_errors

SOURCE = "dryline"


def announce_finish(deps: Deps, clients: Clients, run_id: str) -> bool:
    """False if it was announced before. The mark follows the event, so a crash repeats it and never loses it."""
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
