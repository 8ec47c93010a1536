"""The HTTP API."""

import gzip
from functools import cache
from typing import Any

from dryline.deps import Deps
from dryline.formats.http import Request, Response
from dryline.model.base import JsonObject
from dryline.model.errors import TooLarge
from dryline.model.values import to_json
from dryline.store.keys import Key
from dryline.web.access import authenticate
from dryline.web.openapi import document
from dryline.web.router import PREFIX, WrongMethod, find_route
from dryline.web.routes import RESOURCES, ROUTES

PUBLIC_URL = "DRYLINE_PUBLIC_URL"
_LARGEST_REPLY_BYTES = 4_600_000  # Lambda's 6 MB, before base64.
_WORTH_COMPRESSING_BYTES = 64_000
_HEADERS = {"content-type": "application/json", "cache-control": "no-store", "x-content-type-options": "nosniff"}


def serve(deps: Deps, event: JsonObject) -> JsonObject:
    request = Request.from_event(event)
    if (request.method, "/" + "/".join(request.path)) == ("GET", f"{PREFIX}/openapi.json"):
        return _reply(request, _document(), 200).to_event()
    scheme, _, secret = request.headers.get("authorization", "").partition(" ")
    asker = authenticate(deps, secret.strip() if scheme.lower() == "bearer" else "")
    return answer(deps, asker, request, public_url(deps, event)).to_event()


def answer(deps: Deps, asker: Key, request: Request, public_url: str) -> Response:
    try:
        route, named = find_route(ROUTES, request)
    except WrongMethod as error:
        refusal = Response.of_error(error)
        return Response(refusal.status, refusal.body, _HEADERS | {"allow": ", ".join(error.allowed)})
    return _reply(request, route.call(deps, asker, request, named, public_url), route.status)


def public_url(deps: Deps, event: JsonObject) -> str:
    """Where vendors and clients reach trials. API Gateway sets `domainName`, so a client cannot choose it."""
    return deps.environ.get(PUBLIC_URL) or f"https://{event['requestContext']['domainName']}"


@cache
def _document() -> JsonObject:
    return document(RESOURCES)


def _reply(request: Request, value: Any, status: int) -> Response:
    body, headers = b"" if status == 204 else to_json(value).encode(), _HEADERS
    if len(body) > _WORTH_COMPRESSING_BYTES and "gzip" in request.headers.get("accept-encoding", ""):
        body, headers = gzip.compress(body, compresslevel=1), headers | {"content-encoding": "gzip"}
    if len(body) > _LARGEST_REPLY_BYTES:
        raise TooLarge("the reply is larger than Lambda can send: ask with 'Accept-Encoding: gzip'")
    return Response(status, body, headers)
