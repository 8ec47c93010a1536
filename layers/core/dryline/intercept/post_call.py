"""What arrives after a test call: the vendor's report, and the fields that the company's workflow posts."""

from dryline.deps import Deps
from dryline.formats.files import decode
from dryline.formats.http import Request, Response
from dryline.formats.signatures import require_signature
from dryline.formats.tool_calls import object_at, text_at
from dryline.formats.vapi_webhook import REPORT
from dryline.intercept.hooks import require_secret
from dryline.intercept.powers import without_powers
from dryline.intercept.routes import journal_of
from dryline.model.base import JsonObject, is_name
from dryline.model.errors import BadInput, Closed, NotFound
from dryline.model.secrets import masked
from dryline.model.team import Team
from dryline.model.values import parse_json
from dryline.store.calls import Calls, SigningKey
from dryline.store.trials import trial_id

REPORTS, FIELDS, CALL_START = "post-call", "post-call-fields", "call-start"
TRANSCRIPTION = "post_call_transcription"


def is_webhook(event: JsonObject) -> bool:
    path = event["rawPath"].strip("/").split("/")
    return len(path) == 3 and path[2] in (REPORTS, FIELDS, CALL_START)


def route_webhook(deps: Deps, request: Request) -> Response:
    match request.method, request.path:
        case "POST", ["t", token, "post-call"]:
            _take_report(deps, token, request)
        case "POST", ["t", token, "call-start"]:  # ElevenLabs asks for a phone call's variables.
            variables = Calls(deps.records).variables(journal_of(deps, token).trial.id)
            return Response.json({"type": "conversation_initiation_client_data", "dynamic_variables": variables})
        case "POST", ["t", trial, "post-call-fields"] if is_name(trial):
            _take_fields(deps, trial, request)
        case _:
            raise NotFound(f"there is no such route: POST to /t/TOKEN/{REPORTS} or /t/TRIAL/{FIELDS}")
    return Response.json({})


def keep_signing_key(deps: Deps, token: str, platform: str, key: str) -> None:
    locked = masked(key.encode(), token).hex()
    Calls(deps.records).save_key(trial_id(token), SigningKey(platform=platform, locked=locked))


def _take_report(deps: Deps, token: str, request: Request) -> None:
    journal, calls = journal_of(deps, token), Calls(deps.records)
    key = calls.key(journal.trial.id)
    if key is None:
        return  # A text trial has this webhook only to keep its report from the workspace's.
    require_signature(request, key.platform, masked(bytes.fromhex(key.locked), token).decode(), deps.clock())
    report = object_at(parse_json(request.body, "the request"))
    if text_at(report, "message", "type") != REPORT and report.get("type") != TRANSCRIPTION:
        return
    call_id = text_at(report, "message", "call", "id") or text_at(report, "data", "conversation_id")
    if call_id is None:
        raise BadInput("the report does not say which call it is about")
    journal.catch_up()
    # A late report is acknowledged all the same, since vendors retry, or disable the webhook.
    if not journal.is_over(deps.clock()):
        calls.add_report(journal.trial.id, call_id, without_powers(report))


def _take_fields(deps: Deps, trial: str, request: Request) -> None:
    journal = deps.trials.journal(trial)
    team = deps.snapshots.get(journal.trial.team_snapshot, Team)
    require_secret(deps, team, request)
    fields = parse_json(deps.secrets.hide(decode(request.body, "the request"), team.id), "the request")
    if not isinstance(fields, dict):
        raise BadInput('expected a JSON object of fields, such as {"job_id": "J-1"}')
    journal.catch_up()
    if journal.is_over(deps.clock()):
        raise Closed("this trial is over, so the fields were not kept")
    Calls(deps.records).add_fields(trial, fields)
