"""Dispatch's few URLs, routed by hand to keep the path of a tool call short."""

import re

from dryline.deps import Deps
from dryline.formats.http import Request, Response
from dryline.formats.vapi_webhook import Envelope
from dryline.intercept import hooks
from dryline.intercept.trial_routes import answer_bare, answer_envelope
from dryline.model.base import is_name
from dryline.model.errors import NotFound
from dryline.store.journal import Journal
from dryline.store.trials import trial_id

_TOKEN = re.compile(r"[\w-]{32}", re.ASCII)


def route(deps: Deps, request: Request) -> Response:
    match request.path:
        case ["t", token, "vapi"]:
            return answer_envelope(deps, journal_of(deps, token), Envelope.parse(request.body))
        case ["t", token, "tools", name] if is_name(name):
            return answer_bare(deps, journal_of(deps, token), request, name)
        case ["hooks", team, "vapi"] if is_name(team):
            return hooks.hook_envelope(deps, hooks.authenticated_team(deps, team, request), request)
        case ["hooks", team, "tools", name] if is_name(team) and is_name(name):
            return hooks.hook_bare(deps, hooks.authenticated_team(deps, team, request), request, name)
    raise NotFound("there is no such route: a trial's URL or /hooks/TEAM is followed by /vapi or /tools/NAME")


def journal_of(deps: Deps, token: str) -> Journal:
    if not _TOKEN.fullmatch(token):
        raise NotFound("there is no such trial")
    return deps.trials.journal(trial_id(token))
