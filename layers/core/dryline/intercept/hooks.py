"""A team's standing routes, where tests and real calls arrive side by side."""

import hmac
from dataclasses import replace

from dryline.deps import Deps
from dryline.formats.bare_webhook import TEST_FLAG, bare_reply
from dryline.formats.http import Request, Response
from dryline.formats.tool_calls import object_at
from dryline.formats.vapi_webhook import REPORT, Envelope, without_calls
from dryline.intercept import production
from dryline.intercept.directory import Directory
from dryline.intercept.forward import Sender, ask
from dryline.intercept.joining import trial_for
from dryline.intercept.trial_routes import answer_bare, answer_envelope
from dryline.intercept.workflow import hand_on, workflow_of
from dryline.model.errors import BadInput, NotFound, Unauthorized
from dryline.model.ledger import Answer
from dryline.model.team import Team
from dryline.model.trial import CallSigns
from dryline.model.values import json_or_text
from dryline.resolver.callers import classify
from dryline.store.calls import Calls
from dryline.store.journal import Journal

_SEND_THE_SECRET = "send this team's webhook_secret in X-Vapi-Secret or X-Dryline-Secret"


def authenticated_team(deps: Deps, team_id: str, request: Request) -> Team:
    """An unknown team and a wrong secret get the same answer."""
    try:
        team = deps.shared(Directory).team(team_id)
    except BadInput:
        raise Unauthorized(_SEND_THE_SECRET) from None
    require_secret(deps, team, request)
    return team


def require_secret(deps: Deps, team: Team, request: Request) -> None:
    try:
        secret = deps.secrets.expand(team.id, team.webhook_secret or "")
    except BadInput:
        secret = ""
    offered = (request.headers.get(name, "") for name in ("x-vapi-secret", "x-dryline-secret"))
    if not secret or not any(hmac.compare_digest(each.encode(), secret.encode()) for each in offered):
        raise Unauthorized(_SEND_THE_SECRET)


def hook_bare(deps: Deps, team: Team, request: Request, name: str) -> Response:
    signs = _signs(request, CallSigns(), team)
    traffic = classify(signs, team)
    if traffic == "test":
        journal = trial_for(deps, team, signs)
        return _naming(journal, answer_bare(deps, journal, request, name))
    return production.pass_bare(deps, team, request, name, reads_only=traffic == "unclassified")


def hook_envelope(deps: Deps, team: Team, request: Request) -> Response:
    envelope = Envelope.parse(request.body)
    signs = _signs(request, envelope.signs(), team)
    traffic = classify(signs, team)
    if traffic != "test":
        return production.pass_envelope(deps, team, request, envelope, reads_only=traffic == "unclassified")
    journal = trial_for(deps, team, signs)
    if envelope.type == "assistant-request":
        return _naming(journal, _assistant_for(deps, team, journal, envelope))
    workflow = workflow_of(team, "vapi") if envelope.type == REPORT else None
    if workflow and Calls(deps.records).claim_report(journal.trial.id, signs.call_id or ""):
        hand_on(deps, {"message": envelope.message}, workflow, Sender.of_trial(journal.trial, team))
    return _naming(journal, answer_envelope(deps, journal, envelope))


def _assistant_for(deps: Deps, team: Team, journal: Journal, envelope: Envelope) -> Response:
    """Only the company's server can say which agent answers, and a call cannot start without one."""
    server = production.server_of(team, sandbox=True) or production.server_of(team, sandbox=False)
    if server is None:
        raise NotFound(f"{team.id} has no dispatcher to ask for an assistant")
    answer = ask(deps, without_calls(envelope.message), server, Sender.of_trial(journal.trial, team))
    if answer.ok and object_at(json_or_text(answer.result), "destination"):
        answer = Answer.error("This test call would have been forwarded, so it ends here.")
    return bare_reply(answer)


def _naming(journal: Journal, response: Response) -> Response:
    """The id is the only way to the ledger of a call that has no case."""
    return replace(response, headers=response.headers | {"x-dryline-trial": journal.trial.id})


def _signs(request: Request, signs: CallSigns, team: Team) -> CallSigns:
    """What the headers and the URL add to the envelope. If either names a test phone, the call is a test."""
    headers = request.headers
    in_headers = CallSigns(caller=headers.get("x-dryline-caller"), called=headers.get("x-dryline-called"))
    flags = [value.lower() for name, value in request.parameters if name.lower() == TEST_FLAG]
    flagged = any(flag not in ("false", "0") for flag in flags) or "x-dryline-trial" in headers
    return replace(
        signs,
        flagged=flagged or classify(in_headers, team) == "test",
        call_id=signs.call_id or headers.get("x-dryline-conversation"),
        caller=signs.caller or in_headers.caller,
        called=signs.called or in_headers.called,
    )
