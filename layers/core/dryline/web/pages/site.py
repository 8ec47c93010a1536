"""From a request to its screen: signing in, refusing forged forms, and the headers of every reply."""

import gzip
import hmac
from collections.abc import Callable
from dataclasses import replace
from urllib.parse import urlencode

from dryline.deps import Deps
from dryline.errors import DrylineError, Forbidden, NotFound, Unauthorized
from dryline.formats.http import Request, Response
from dryline.model import limits
from dryline.model.base import JsonObject
from dryline.operations.access import require
from dryline.web.api import match_path, public_url
from dryline.web.pages import agent, audits, case, cases, jobs, knowledge, onboarding, run, settings, team, trial
from dryline.web.pages.once import once
from dryline.web.pages.request import FormData, PageRequest, assets, redirect, render
from dryline.web.pages.session import Session, cookie, resume, sign_in, sign_out

_HEADERS = {
    "content-security-policy": "default-src 'none'; style-src 'self'; script-src 'self'; connect-src 'self'; "
    "img-src 'self'; media-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "cache-control": "no-store",
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
}


def _sign_out(page: PageRequest) -> Response:
    sign_out(page.deps, page.session)
    return redirect([])


_SCREENS: dict[str, Callable[..., Response]] = {
    "GET /": team.show_fleet,
    "POST /sign-out": _sign_out,
    "GET /teams/{team}": team.show_runs,
    "POST /teams/{team}": team.start,
    "POST /teams/{team}/title": team.retitle,
    "GET /new-team": onboarding.ask_for_agent,
    "POST /new-team": onboarding.read_agent,
    "GET /new-team/{job}": onboarding.review,
    "POST /new-team/{job}": onboarding.add_team,
    "GET /teams/{team}/agent": agent.show,
    "POST /teams/{team}/agent": agent.mark_reads,
    "GET /teams/{team}/agent/{config}": agent.show,
    "POST /teams/{team}/agent/{config}": agent.save_copy,
    "POST /teams/{team}/agent/{config}/delete": agent.delete_copy,
    "GET /teams/{team}/audits": audits.show_all,
    "POST /teams/{team}/audits": audits.start,
    "GET /teams/{team}/audits/{audit}": audits.show,
    "POST /teams/{team}/audits/{audit}": audits.make_case,
    "GET /teams/{team}/coverage": jobs.start_coverage,
    "GET /teams/{team}/cases": cases.show,
    "POST /teams/{team}/cases": cases.run_chosen,
    "GET /teams/{team}/cases/{case}/history": cases.show_history,
    "POST /teams/{team}/cases/{case}/rename": cases.rename,
    "GET /teams/{team}/cases/{case}": case.edit,
    "POST /teams/{team}/cases/{case}": case.edit,
    "POST /teams/{team}/cases/{case}/delete": cases.delete,
    "GET /teams/{team}/new-case": case.edit,
    "POST /teams/{team}/new-case": case.edit,
    "GET /teams/{team}/draft": case.ask_for_description,
    "POST /teams/{team}/draft": case.draft,
    "GET /teams/{team}/import": case.ask_for_call,
    "POST /teams/{team}/import": case.import_call,
    "GET /teams/{team}/knowledge": knowledge.show,
    "POST /teams/{team}/knowledge": knowledge.change,
    "GET /teams/{team}/knowledge/file": knowledge.download_file,
    "GET /teams/{team}/settings/{section}": settings.edit,
    "POST /teams/{team}/settings/{section}": settings.edit,
    "GET /teams/{team}/jobs/{job}": jobs.show,
    "POST /teams/{team}/jobs/{job}": jobs.go_on,
    "GET /teams/{team}/runs/{run}": run.show,
    "POST /teams/{team}/runs/{run}/cancel": run.cancel,
    "POST /teams/{team}/runs/{run}/judge": run.judge,
    "POST /teams/{team}/runs/{run}/blame": run.blame,
    "GET /teams/{team}/runs/{run}/report.html": run.download_report,
    "GET /teams/{team}/runs/{run}/trials/{trial}": trial.show,
    "GET /teams/{team}/runs/{run}/trials/{trial}/recording.wav": trial.play,
}


def serve_page(deps: Deps, event: JsonObject) -> JsonObject:
    cookies: list[str] = []
    try:
        response = _answer(deps, Request.from_event(event), public_url(deps, event), cookies)
    except DrylineError as error:
        response = render("problem.html", error.http_status, refusal=error, session=None, team="")
    if response.status == 503:
        deps.publish("request-failed", {"cause": "Outage"})
    if len(response.body) > limits.REQUEST_BYTES:  # Lambda could not send it as it is, and every browser takes gzip.
        packed = gzip.compress(response.body, compresslevel=1)
        response = Response(response.status, packed, response.headers | {"content-encoding": "gzip"})
    return replace(response, headers=_HEADERS | response.headers).to_event() | {"cookies": cookies}


def _answer(deps: Deps, request: Request, public: str, cookies: list[str]) -> Response:
    if request.path[:-1] == ["static"] and request.path[-1] in assets():
        return assets()[request.path[-1]]
    is_form = request.method == "POST"
    if is_form and _is_from_elsewhere(request):
        raise Forbidden("this form was sent by another site, so nothing was done")
    posted = FormData.of(request) if is_form else FormData()
    if "_key" in posted.fields:
        try:
            session = sign_in(deps, posted.fields["_key"].strip())
            if "_token" in posted.fields:
                _require_sender(session, request)
        except (Unauthorized, Forbidden) as refusal:
            return _ask_for_key(posted, refusal)
        cookies.append(cookie(request, session))
        if "_token" not in posted.fields:  # Else it carries a form that was sent after its session had ended.
            return redirect(request.path, urlencode(request.parameters))
    elif resumed := resume(deps, request):
        session = resumed
        # An older tab has an older token, and must still be able to sign out.
        needs_token = is_form and request.path != ["sign-out"]
        if needs_token and not hmac.compare_digest(
            posted.fields.get("_token", "").encode(), session.form_token.encode()
        ):
            return _ask_for_key(posted)
    else:
        return redirect([]) if request.path == ["sign-out"] else _ask_for_key(posted)
    return _visit(deps, request, session, posted, public)


def _require_sender(session: Session, request: Request) -> None:
    """Refuse a key that could not send the form which is being kept, since the form would then be lost."""
    match request.path:
        case ["teams", team_id, *_]:
            require(session.key, "editor", team_id)
        case ["new-team", *_]:
            require(session.key, "admin")


def _visit(deps: Deps, request: Request, session: Session, posted: FormData, public: str) -> Response:
    query = {name: text for name, text in request.parameters if text}
    page = PageRequest(deps, session, "", query, posted, public, request.headers)
    try:
        screen, named = _screen_for(request)
        if team_id := named.pop("team", None):
            require(session.key, "editor" if request.method == "POST" else "viewer", team_id)
            page = replace(page, team=team_id, stored_team=deps.teams.as_written(team_id))
        return once(deps.records, request, posted, lambda: screen(page, **named))
    except DrylineError as error:
        return page.show("problem.html", error)


def _screen_for(request: Request) -> tuple[Callable[..., Response], dict[str, str]]:
    for address, screen in _SCREENS.items():
        method, path = address.split()
        if method == request.method and (named := match_path(path.strip("/").split("/"), request.path)) is not None:
            return screen, named
    raise NotFound("there is no page at this address")


def _is_from_elsewhere(request: Request) -> bool:
    """Whether another site sent a form. This also guards signing in, which has no token yet."""
    if site := request.headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    origin = request.headers.get("origin")
    return origin is not None and origin.partition("://")[2] != request.headers.get("host")


def _ask_for_key(posted: FormData, refusal: DrylineError | None = None) -> Response:
    carried = {name: value for name, value in posted.fields.items() if name != "_key" and "_token" in posted.fields}
    if carried and posted.upload:
        carried["_lost_file"] = posted.upload.name
    return render("sign_in.html", 401, refusal=refusal, carried=carried, session=None, team="")
