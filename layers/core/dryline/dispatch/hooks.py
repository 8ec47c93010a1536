"""A team's standing routes, where tests and real calls arrive side by side, and a test's report goes to a sandbox."""

import hmac
from contextlib import suppress
from dataclasses import replace

from dryline.deps import Deps
from dryline.dispatch import production
from dryline.dispatch.forward import Sender, ask, send
from dryline.dispatch.production import server_of
from dryline.dispatch.team_cache import TeamCache
from dryline.dispatch.tool_calls import answer_bare, answer_envelope
from dryline.dispatch.trials import open_trial
from dryline.errors import BadInput, NotFound, Unauthorized
from dryline.formats.bare_webhook import TEST_FLAG, bare_reply
from dryline.formats.http import Request, Response
from dryline.formats.vapi_webhook import REPORT, Envelope, in_context, without_calls
from dryline.model import limits
from dryline.model.base import JsonObject
from dryline.model.team import Team
from dryline.model.tools import Dispatcher, Target, Tool, target_for
from dryline.model.trial import Answer, CallSigns
from dryline.model.values import digest, json_or_text, object_at
from dryline.resolver.callers import classify, line_called, phone_of_test
from dryline.store.phone_calls import PhoneCalls
from dryline.store.trials import Journal, trial_id

_SEND_THE_SECRET = "send this team's webhook_secret in X-Vapi-Secret or X-Dryline-Secret"
_CALLS_REMEMBERED = 4096


def authenticated_team(deps: Deps, team_id: str, request: Request) -> Team:
    """The team whose secret the request bears. An unknown team and a wrong secret get the same answer."""
    try:
        team = deps.shared(TeamCache).team(team_id)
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
    if workflow and PhoneCalls(deps.records).claim_report(journal.trial.id, signs.call_id or ""):
        send_report(deps, {"message": envelope.message}, workflow, Sender.of_trial(journal.trial, team))
    return _naming(journal, answer_envelope(deps, journal, envelope))


def _assistant_for(deps: Deps, team: Team, journal: Journal, envelope: Envelope) -> Response:
    """Ask the company's server which agent answers a test call, which cannot start without one."""
    server = production.server_of(team, sandbox=True) or production.server_of(team, sandbox=False)
    if server is None:
        raise NotFound(f"{team.id} has no dispatcher to ask for an assistant")
    answer = ask(deps, without_calls(envelope.message), server, Sender.of_trial(journal.trial, team))
    if answer.ok and object_at(json_or_text(answer.result), "destination"):
        answer = Answer.error("This test call would have been forwarded, so it ends here.")
    return bare_reply(answer)


def _naming(journal: Journal, response: Response) -> Response:
    """Add the trial's id to a reply. It is the only way to the ledger of a call that has no case."""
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


def _calls_seen(_: Deps) -> dict[tuple[str, str], str]:
    return {}


def trial_for(deps: Deps, team: Team, signs: CallSigns) -> Journal:
    """The trial of a test call. A call stays with the first that it joins, so no late request lands in the next."""
    if signs.call_id is None:
        return _first_trial(deps, team, signs)
    seen, call = deps.shared(_calls_seen), (team.id, signs.call_id)
    trial = seen.get(call)
    if trial is None:
        known_as = _in_this_version(team, signs.call_id)
        trial = deps.lines.joined(known_as) or deps.lines.join(known_as, _first_trial(deps, team, signs).trial.id)
    if len(seen) >= _CALLS_REMEMBERED:
        seen.clear()
    seen[call] = trial
    return deps.trials.journal(trial)


def holder_of(deps: Deps, number: str) -> Journal | None:
    """The trial that holds the number, as the store has it now. It may be over."""
    hold = deps.lines.holder(number, deps.clock())
    if hold is None:
        return None
    journal = deps.trials.journal(hold.trial)
    journal.catch_up()
    return journal


def _first_trial(deps: Deps, team: Team, signs: CallSigns) -> Journal:
    for number in filter(None, (line_called(signs, team), phone_of_test(signs, team))):
        if (holder := holder_of(deps, number)) and holder.trial.team == team.id and not holder.is_over(deps.clock()):
            return holder
    return _without_a_case(deps, team, signs)


def _without_a_case(deps: Deps, team: Team, signs: CallSigns) -> Journal:
    caller = phone_of_test(signs, team) or (team.locale.phone(signs.caller) if signs.caller else None)
    call = signs.call_id or f"{caller} in hour {deps.clock() // limits.TRIAL_SECONDS}"
    token = _in_this_version(team, call)  # Its space keeps it from ever opening a trial's URL.
    with suppress(NotFound):
        return deps.trials.journal(trial_id(token))
    return open_trial(deps, token, deps.snapshots.put(team), None, "voice", caller=caller)


def _in_this_version(team: Team, call: str) -> str:
    """A call's key under these settings, so that a request sent again after a mock's edit gets the new answer."""
    return f"{digest(team.to_json())} {call}"


def workflow_of(team: Team, platform: str) -> Target | None:
    given = team.voice.post_call
    if given.sandbox_url:
        own = Tool(sandbox_url=given.sandbox_url, headers=given.headers)
        return target_for("", own, Dispatcher(), sandbox=True)
    return server_of(team, sandbox=True) if platform == team.dispatcher.dialect == "vapi" else None


def send_report(
    deps: Deps, report: JsonObject, workflow: Target, sender: Sender, fields_url: str | None = None
) -> Answer:
    """Post a call's report in the vendor's own shape, with the case's caller in place of the phone that called."""
    if message := object_at(report, "message"):
        report = in_context(message, sender.caller, sender.as_of)
    elif sender.caller and (phone := object_at(report, "data", "metadata", "phone_call")):
        metadata = report["data"]["metadata"] | {"phone_call": phone | {"external_number": sender.caller}}
        report = report | {"data": report["data"] | {"metadata": metadata}}
    return send(deps, report, workflow, sender, {"x-dryline-fields-url": fields_url} if fields_url else {})
