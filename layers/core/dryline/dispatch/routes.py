"""Dispatch's few URLs, routed by hand to keep the path of a tool call short."""

import re
from functools import wraps

from dryline.deps import Deps, Handle
from dryline.dispatch import hooks
from dryline.dispatch.mcp_server import answer_mcp
from dryline.dispatch.tool_calls import answer_bare, answer_envelope
from dryline.errors import DrylineError, NotFound, Outage
from dryline.formats.http import Request, Response
from dryline.formats.vapi_webhook import Envelope
from dryline.model.base import JsonObject, is_name
from dryline.store.trials import Journal, trial_id

_TOKEN = re.compile(r"[\w-]{32}", re.ASCII)


def answers_http(handle: Handle) -> Handle:
    """Turn each explained failure into its HTTP status."""

    @wraps(handle)
    def answer(event: JsonObject, deps: Deps) -> JsonObject:
        try:
            return handle(event, deps)
        except DrylineError as error:
            if isinstance(error, Outage):
                deps.publish("request-failed", {"cause": type(error.__cause__ or error).__name__})
            return Response.of_error(error).to_event()

    return answer


def route(deps: Deps, request: Request) -> Response:
    match request.path:
        case ["t", token, "vapi"]:
            return answer_envelope(deps, journal_of(deps, token), Envelope.parse(request.body))
        case ["t", token, "tools", name] if is_name(name):
            return answer_bare(deps, journal_of(deps, token), request, name)
        case ["t", token, "mcp", *server] if len(server) < 2:
            return answer_mcp(deps, journal_of(deps, token), request, *server)
        case ["hooks", team, "vapi"] if is_name(team):
            return hooks.hook_envelope(deps, hooks.authenticated_team(deps, team, request), request)
        case ["hooks", team, "tools", name] if is_name(team) and is_name(name):
            return hooks.hook_bare(deps, hooks.authenticated_team(deps, team, request), request, name)
    raise NotFound("there is no such route: a trial's URL or /hooks/TEAM is followed by /vapi, /tools/NAME or /mcp")


def journal_of(deps: Deps, token: str) -> Journal:
    if not _TOKEN.fullmatch(token):
        raise NotFound("there is no such trial")
    return deps.trials.journal(trial_id(token))


@answers_http
def handle(event: JsonObject, deps: Deps) -> JsonObject:
    request = Request.from_event(event)
    try:
        return route(deps, request).to_event()
    except Outage:
        match request.path:
            case ["t", token, "tools" | "mcp", *_]:  # A team's own agent keeps no record that would show the loss.
                deps.trials.note_failed_request(trial_id(token))
        raise
