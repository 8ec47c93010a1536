"""A team's standing routes, where tests and real calls arrive side by side."""

import hmac
from contextlib import suppress
from dataclasses import replace

from dryline.deps import Deps
from dryline.formats.bare_webhook import TEST_FLAG
from dryline.formats.http import Request, Response
from dryline.formats.vapi_webhook import Envelope
from dryline.intercept import production
from dryline.intercept.directory import Directory
from dryline.intercept.lifecycle import open_trial
from dryline.intercept.trial_routes import answer_bare, answer_envelope
from dryline.model import limits
from dryline.model.errors import BadInput, NotFound, Unauthorized
from dryline.model.team import Team
from dryline.model.trial import CallSigns
from dryline.resolver.callers import classify, line_called
from dryline.store.journal import Journal
from dryline.store.trials import trial_id


def authenticated_team(deps: Deps, team_id: str, request: Request) -> Team:
    """An unknown team and a wrong secret get the same answer."""
    refusal = Unauthorized("send this team's webhook_secret in X-Vapi-Secret or X-Dryline-Secret")
    try:
        team = deps.shared(Directory).team(team_id)
        secret = deps.secrets.expand(team.id, team.webhook_secret or "")
    except BadInput:
        raise refusal from None
    offered = (request.headers.get(name, "") for name in ("x-vapi-secret", "x-dryline-secret"))
    if not secret or not any(hmac.compare_digest(each.encode(), secret.encode()) for each in offered):
        raise refusal
    return team


def hook_bare(deps: Deps, team: Team, request: Request, name: str) -> Response:
    signs = _signs(request, CallSigns(), team)
    traffic = classify(signs, team)
    if traffic == "test":
        return answer_bare(deps, trial_for(deps, team, signs), request, name)
    return production.pass_bare(deps, team, request, name, reads_only=traffic == "unclassified")


def hook_envelope(deps: Deps, team: Team, request: Request) -> Response:
    envelope = Envelope.parse(request.body)
    signs = _signs(request, envelope.signs(), team)
    traffic = classify(signs, team)
    if traffic != "test":
        return production.pass_envelope(deps, team, request, envelope, reads_only=traffic == "unclassified")
    if envelope.type == "assistant-request":
        # Only the company's server can say which agent answers, and a call cannot start without one.
        server = production.server_of(team, sandbox=True) or production.server_of(team, sandbox=False)
        if server is None:
            raise NotFound(f"{team.id} has no dispatcher to ask for an assistant")
        marked = replace(request, headers=request.headers | {"x-dryline-trial": trial_for(deps, team, signs).trial.id})
        return production.relay_message(deps, team, marked, server)
    return answer_envelope(deps, trial_for(deps, team, signs), envelope)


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


def trial_for(deps: Deps, team: Team, signs: CallSigns) -> Journal:
    """The trial that holds the call's line or its phone; else one with no case, for this call alone."""
    now = deps.clock()
    caller = team.locale.phone(signs.caller) if signs.caller else None
    for number in filter(None, (line_called(signs, team), caller)):
        if (hold := deps.lines.holder(number, now)) and hold.team == team.id:
            return deps.trials.journal(hold.trial)
    call = signs.call_id or f"{caller} in hour {now // limits.TRIAL_SECONDS}"
    token = f"hook {team.id} {call}"  # Its spaces keep it from ever opening a trial's URL.
    with suppress(NotFound):
        return deps.trials.journal(trial_id(token))
    return open_trial(deps, token, deps.snapshots.put(team), None, "voice", caller=caller)
