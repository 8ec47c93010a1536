"""The HTTP API."""

import hmac
from typing import Any

from aws_lambda_powertools.event_handler import Response
from pydantic import Field

from dryline.deps import Deps
from dryline.formats.http import Request
from dryline.formats.messages import timeline_of
from dryline.intercept.lifecycle import trial_url
from dryline.model.base import Authored, JsonObject, Name, is_name
from dryline.model.catalog import validated
from dryline.model.checks import EndedBy
from dryline.model.errors import DrylineError, NotFound, Unauthorized
from dryline.model.trial import Mode
from dryline.model.values import dotted, parse_json
from dryline.reports.json_report import call_view, trial_view
from dryline.runs.driven import finish_driven_trial, open_driven_trial
from dryline.web.router import Router, json_response

ADMIN_KEY = "DRYLINE_API_KEY"
app = Router()


class OpenTrial(Authored):
    case: Name
    mode: Mode = "chat"
    config: Name | None = None


class FinishTrial(Authored):
    transcript: list[JsonObject] = Field(default_factory=list)
    """OpenAI-style messages."""
    ended_by: EndedBy | None = None
    post_call: JsonObject | None = None


def serve(deps: Deps, event: JsonObject) -> JsonObject:
    request = Request.from_event(event)
    key = deps.secrets.find("", ADMIN_KEY)
    if not key or not hmac.compare_digest(request.headers.get("authorization", "").encode(), f"Bearer {key}".encode()):
        raise Unauthorized("send a key as 'Authorization: Bearer KEY'")
    if not all(map(is_name, request.path)):
        raise NotFound("there is no such route")
    host = f"{request.headers.get('x-forwarded-proto', 'https')}://{event['requestContext']['domainName']}"
    app.context = {"deps": deps, "body": request.body, "public_url": deps.environ.get("DRYLINE_PUBLIC_URL") or host}
    no_lambda_context: Any = None
    return app.resolve(event, no_lambda_context)


def _deps() -> Deps:
    deps: Deps = app.context["deps"]
    return deps


def _body[M: Authored](model: type[M]) -> M:
    data = parse_json(app.context["body"] or b"{}", "the request")
    return validated(model, data, lambda where: dotted(where) or "the request")


@app.exception_handler(DrylineError)  # type: ignore[untyped-decorator]
def _explain(error: DrylineError) -> Response[str]:
    return json_response({"error": str(error)}, error.http_status)


@app.post("/api/v1/teams/<team>/trials")
def open_trial(team: str) -> Response[str]:
    deps, asked = _deps(), _body(OpenTrial)
    trial, token = open_driven_trial(
        deps, deps.teams.get(team), deps.teams.case(team, asked.case), asked.mode, asked.config
    )
    return json_response({"id": trial.id, "url": trial_url(app.context["public_url"], token)}, 201)


@app.get("/api/v1/teams/<team>/trials/<trial>")
def get_trial(team: str, trial: str) -> Response[str]:
    journal = _deps().trials.of_team(team, trial)
    journal.catch_up()
    return json_response({"id": trial, "sealed": journal.sealed, "calls": [*map(call_view, journal.entries)]})


@app.post("/api/v1/teams/<team>/trials/<trial>/finish")
def finish_trial(team: str, trial: str) -> Response[str]:
    deps, given = _deps(), _body(FinishTrial)
    journal = deps.trials.of_team(team, trial)
    finished = finish_driven_trial(deps, journal, timeline_of(given.transcript), given.ended_by, given.post_call)
    return json_response(trial_view(*finished))
