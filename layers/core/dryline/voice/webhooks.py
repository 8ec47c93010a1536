"""What arrives after a test call: the vendor's report, and the fields that the company's workflow posts."""

import hmac

from dryline.deps import Deps
from dryline.dispatch.hooks import require_secret
from dryline.dispatch.redaction import strip_credentials
from dryline.dispatch.routes import answers_http, journal_of
from dryline.errors import BadInput, Closed, NotFound, Unauthorized
from dryline.formats.files import decode
from dryline.formats.http import Request, Response
from dryline.model.base import JsonObject, is_name
from dryline.model.secrets import masked
from dryline.model.team import Team
from dryline.model.values import object_at, parse_json
from dryline.platforms.base import Platform, platform_named
from dryline.platforms.phones import CALL_START, FIELDS, REPORTS
from dryline.store.phone_calls import PhoneCalls

OLDEST_SECONDS = 1_800  # As ElevenLabs' SDK has it.
_CLOCK_SKEW_SECONDS = 300


def is_webhook(event: JsonObject) -> bool:
    path = event["rawPath"].strip("/").split("/")
    return len(path) == 3 and path[2] in (REPORTS, FIELDS, CALL_START)


def route_webhook(deps: Deps, request: Request) -> Response:
    match request.method, request.path:
        case "POST", ["t", token, "post-call"]:
            _take_report(deps, token, request)
        case "POST", ["t", token, "call-start"]:  # ElevenLabs asks for a phone call's variables.
            variables = PhoneCalls(deps.records).variables(journal_of(deps, token).trial.id)
            return Response.json({"type": "conversation_initiation_client_data", "dynamic_variables": variables})
        case "POST", ["t", trial, "post-call-fields"] if is_name(trial):
            _take_fields(deps, trial, request)
        case _:
            raise NotFound(f"there is no such route: POST to /t/TOKEN/{REPORTS} or /t/TRIAL/{FIELDS}")
    return Response.json({})


def _take_report(deps: Deps, token: str, request: Request) -> None:
    journal, calls = journal_of(deps, token), PhoneCalls(deps.records)
    key = calls.key(journal.trial.id)
    if key is None:
        return  # A text trial has this webhook only to keep its report from the workspace's.
    platform = platform_named(key.platform)
    require_signature(request, platform, masked(bytes.fromhex(key.locked), token).decode(), deps.clock())
    report = object_at(parse_json(request.body, "the request"))
    if (call_id := platform.reported_call(report)) is None:
        return
    if not call_id:
        raise BadInput("the report does not say which call it is about")
    journal.catch_up()
    # A late report is acknowledged all the same, since vendors retry, or disable the webhook.
    if not journal.is_over(deps.clock()):
        calls.add_report(journal.trial.id, call_id, strip_credentials(report))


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
    PhoneCalls(deps.records).add_fields(trial, fields)


def require_signature(request: Request, platform: Platform, key: str, now: float) -> None:
    """Refuse a webhook unless it bears a recent HMAC-SHA256 of the time, a dot and the body's bytes."""
    stamp, offered = platform.signature(request)
    expected = hmac.new(key.encode(), f"{stamp}.".encode() + request.body, "sha256").hexdigest()
    if not stamp.isdecimal() or not any(hmac.compare_digest(each.encode(), expected.encode()) for each in offered):
        raise Unauthorized("the signature is missing, or does not match the body")
    signed_at = float(stamp) / (1000 if len(stamp) > 11 else 1)  # Vapi does not say which unit it uses.
    if not -_CLOCK_SKEW_SECONDS <= now - signed_at <= OLDEST_SECONDS:
        raise Unauthorized("the signature's time is too far from now")


@answers_http
def handle_webhook(event: JsonObject, deps: Deps) -> JsonObject:
    return route_webhook(deps, Request.from_event(event)).to_event()
