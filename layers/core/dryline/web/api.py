"""The HTTP API: from a request to its operation, and back.

Powertools' router keeps the current request on a class, where one thread of `dryline serve` would read another's.
This one keeps nothing between requests.
"""

import gzip
from inspect import Parameter
from typing import Any

from dryline.deps import Deps
from dryline.errors import DrylineError, NotFound, TooLarge, suggestion
from dryline.formats.http import Request, Response
from dryline.model.base import JsonObject, is_name
from dryline.model.validation import parsed, raise_field_errors
from dryline.model.values import parse_json, to_json
from dryline.operations.access import authenticate
from dryline.operations.base import API_PREFIX, Context, Operation, routes
from dryline.operations.jobs import submit
from dryline.web.openapi import document

PUBLIC_URL = "DRYLINE_PUBLIC_URL"
_LARGEST_REPLY_BYTES = 4_600_000  # Lambda's 6 MB, before base64.
_WORTH_COMPRESSING_BYTES = 64_000
_HEADERS = {"content-type": "application/json", "cache-control": "no-store", "x-content-type-options": "nosniff"}


class WrongMethod(DrylineError):
    http_status = 405

    def __init__(self, allowed: list[str]) -> None:
        super().__init__(f"this address takes {', '.join(allowed)}")
        self.allowed = allowed


def serve(deps: Deps, event: JsonObject) -> JsonObject:
    request = Request.from_event(event)
    if (request.method, "/" + "/".join(request.path)) == ("GET", f"{API_PREFIX}/openapi.json"):
        return _reply(request, document(), 200).to_event()
    scheme, _, secret = request.headers.get("authorization", "").partition(" ")
    ctx = Context(
        deps, authenticate(deps, secret.strip() if scheme.lower() == "bearer" else ""), public_url(deps, event)
    )
    try:
        found, named = _find_route(request)
    except WrongMethod as error:
        refusal = Response.of_error(error)
        return Response(refusal.status, refusal.body, _HEADERS | {"allow": ", ".join(error.allowed)}).to_event()
    found.authorize(ctx.key, named)  # Before the body is read, although the operation checks too.
    arguments = named | _from_query(found, dict(request.parameters)) | _from_body(found, request, named)
    result = submit(found, ctx, **arguments) if found.job else found(ctx, **arguments)
    return _reply(request, result, found.status).to_event()


def public_url(deps: Deps, event: JsonObject) -> str:
    """Where vendors and clients reach trials. API Gateway sets `domainName`, so a client cannot choose it."""
    return deps.environ.get(PUBLIC_URL) or f"https://{event['requestContext']['domainName']}"


def match_path(segments: list[str], path: list[str]) -> dict[str, str] | None:
    """The names that stand where `segments` has `{placeholders}`, if the rest is the same."""
    if len(path) != len(segments):
        return None
    named = {}
    for wanted, given in zip(segments, path, strict=True):
        if wanted.startswith("{") and is_name(given):
            named[wanted.strip("{}")] = given
        elif wanted != given or wanted.startswith("{"):
            return None
    return named


def _find_route(request: Request) -> tuple[Operation[..., Any], dict[str, str]]:
    at_path = {
        each.method: (each, named)
        for each in routes()
        if (named := match_path((API_PREFIX + each.path).split("/")[1:], request.path)) is not None
    }
    if request.method in at_path:
        return at_path[request.method]
    if at_path:
        raise WrongMethod(list(at_path))
    raise NotFound(f"there is no such route: {API_PREFIX}/openapi.json lists them")


def _from_query(found: Operation[..., Any], given: dict[str, str]) -> JsonObject:
    known = found.query
    unknown = [((name,), f"unknown parameter. {suggestion(name, known)}") for name in given if name not in known]
    missing = [name for name in known if name not in given and found.parameters[name].default is Parameter.empty]
    raise_field_errors([*unknown, *(((name,), f"this is required, as ?{name}=") for name in missing)])
    return {name: parsed(found.adapter(name).validate_python, text, (name,)) for name, text in given.items()}


def _from_body(found: Operation[..., Any], request: Request, named: dict[str, str]) -> JsonObject:
    if found.body is None:
        return {}
    data, name = parse_json(request.body or b"{}", "the request"), named.get(found.body)
    if name and isinstance(data, dict) and data.setdefault("id", name) != name:
        raise_field_errors([(("id",), f"the address says that the id is {name}")])
    return {found.body: parsed(found.adapter(found.body).validate_python, data)}


def _reply(request: Request, value: Any, status: int) -> Response:
    body, headers = b"" if status == 204 else to_json(value).encode(), _HEADERS
    if len(body) > _WORTH_COMPRESSING_BYTES and "gzip" in request.headers.get("accept-encoding", ""):
        body, headers = gzip.compress(body, compresslevel=1), headers | {"content-encoding": "gzip"}
    if len(body) > _LARGEST_REPLY_BYTES:
        raise TooLarge("the reply is larger than Lambda can send: ask with 'Accept-Encoding: gzip'")
    return Response(status, body, headers)
