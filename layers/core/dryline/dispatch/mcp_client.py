"""Sending one request to an MCP server over Streamable HTTP, in whichever generation of the protocol it speaks."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from dryline.deps import Deps
from dryline.dispatch.transport import NoAnswer, Outgoing, text_of
from dryline.formats import mcp
from dryline.formats.http import Response
from dryline.model.base import JsonObject
from dryline.model.values import brief, object_at, parse_json, text_at, to_json

type Send = Callable[[Outgoing], Response]

UNWELL = (408, 429, 502, 503, 504)
_HEADERS = {"content-type": "application/json", "accept": "application/json, text/event-stream"}


def mcp_request(url: str, method: str, params: JsonObject, headers: JsonObject | None = None) -> Outgoing:
    """A request for `exchange_mcp`. A notification has no id."""
    message = {"jsonrpc": "2.0", "method": method, "params": params} | ({} if "notifications/" in method else {"id": 1})
    return Outgoing("POST", url, _HEADERS | (headers or {}), to_json(message).encode())


def _is_stateless(_: Deps) -> dict[str, bool]:
    return {}


def exchange_mcp(deps: Deps, send: Send, request: Outgoing) -> Response:
    """The request itself is sent once. A server that wants a session is given one for this request alone."""
    known, url = deps.shared(_is_stateless), request.url
    if (is_stateless := known.pop(url, None)) is None:
        found = _preparing(send, _stateless(mcp_request(url, "server/discover", {})))
        versions = object_at(mcp.reply_in(text_of(found)), "result").get("supportedVersions")
        is_stateless = isinstance(versions, list) and mcp.STATELESS in versions
    response = send(_stateless(request)) if is_stateless else _in_a_session(send, request)
    if response.status < 300:
        known[url] = is_stateless
    return response


def _stateless(request: Outgoing) -> Outgoing:
    message = parse_json(request.body, "the request")
    method, params = message["method"], message["params"]
    headers = request.headers | {"mcp-protocol-version": mcp.STATELESS, "mcp-method": method}
    headers |= {"mcp-name": mcp.header_value(params["name"])} if "name" in params else {}
    return mcp_request(request.url, method, params | {"_meta": mcp.STATELESS_META}, headers)


def _in_a_session(send: Send, request: Outgoing) -> Response:
    hello = {"protocolVersion": mcp.WITH_HANDSHAKE[0], "capabilities": {}, "clientInfo": mcp.DRYLINE}
    opened = _preparing(send, mcp_request(request.url, "initialize", hello))
    version = text_at(mcp.reply_in(text_of(opened)), "result", "protocolVersion")
    if version not in mcp.WITH_HANDSHAKE:
        said = f"HTTP {opened.status}: {brief(opened.headers.get('location') or text_of(opened), 80)}"
        raise NoAnswer(f"did not answer as an MCP server on Streamable HTTP does ({said})", maybe_received=False)
    session = {name: opened.headers[name] for name in ("mcp-session-id",) if name in opened.headers}
    headers = session | {"mcp-protocol-version": str(version)}
    try:
        _preparing(send, mcp_request(request.url, "notifications/initialized", {}, headers))
        return send(replace(request, headers=request.headers | headers))
    finally:
        with suppress(NoAnswer):
            if session:
                send(Outgoing("DELETE", request.url, headers))


def _preparing(send: Send, request: Outgoing) -> Response:
    try:
        response = send(request)
    except NoAnswer as error:
        raise NoAnswer(str(error), maybe_received=False) from None
    if response.status in UNWELL:  # This says nothing of which generation it speaks, or whether it speaks any.
        raise NoAnswer(f"answered HTTP {response.status}", maybe_received=False)
    return response
