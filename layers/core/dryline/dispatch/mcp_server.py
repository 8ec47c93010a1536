"""A trial's `/mcp`, which stands in for an MCP server: it lists the team's tools, and dispatch answers each call."""

from dryline.deps import Deps
from dryline.dispatch.tool_calls import ToolCallHandler
from dryline.errors import BadInput
from dryline.formats import mcp
from dryline.formats.function_calls import read_call
from dryline.formats.http import Request, Response
from dryline.model.base import JsonObject
from dryline.model.team import Team
from dryline.model.values import object_at, parse_json, text_at
from dryline.store.trials import Journal

_PARSE_ERROR, _INVALID_REQUEST, _NO_SUCH_METHOD, _NO_SUCH_VERSION = -32700, -32600, -32601, -32022
_NOT_CACHED = {"ttlMs": 0, "cacheScope": "private"}


def answer_mcp(deps: Deps, journal: Journal, request: Request, server: str = "") -> Response:
    """It keeps no session and opens no stream, which both generations allow. `server` chooses among an agent's."""
    if request.method != "POST":
        return Response(405, b"", {"allow": "POST"})
    try:
        message = parse_json(request.body, "the request")
    except BadInput as error:
        return _refusal(None, _PARSE_ERROR, str(error), 400)
    if not isinstance(message, dict):
        return _refusal(None, _INVALID_REQUEST, "send one message at a time", 400)
    if "id" not in message or "method" not in message:
        return Response(202, b"", {})
    params, handler = object_at(message, "params"), ToolCallHandler(deps, journal)
    version = text_at(params, "_meta", mcp.VERSION_KEY)
    if version not in (None, mcp.STATELESS):
        versions = {"requested": version, "supported": [mcp.STATELESS, *mcp.WITH_HANDSHAKE]}
        return _refusal(message["id"], _NO_SUCH_VERSION, "this version is not supported", 400, data=versions)
    result: JsonObject
    match message["method"]:
        case "server/discover":
            result = {"supportedVersions": [mcp.STATELESS], "capabilities": {"tools": {}}} | _NOT_CACHED
        case "initialize":
            asked = params.get("protocolVersion")
            agreed = asked if asked in mcp.WITH_HANDSHAKE else mcp.WITH_HANDSHAKE[0]
            result = {"protocolVersion": agreed, "capabilities": {"tools": {}}, "serverInfo": mcp.DRYLINE}
        case "ping":
            result = {}
        case "tools/list":
            result = {"tools": _listed(handler.team, server)} | (_NOT_CACHED if version else {})
        case "tools/call":
            # A message's id starts again with each connection, so it cannot tell a redelivery.
            call = read_call(params.get("name"), params.get("arguments") or {}, None, None)
            result = mcp.result_of(handler.answer([call], redeliverable=False)[0])
        case _:
            return _refusal(message["id"], _NO_SUCH_METHOD, "a trial has only tools", 404 if version else 200)
    result |= {"resultType": "complete"} if version else {}
    return Response.json({"jsonrpc": "2.0", "id": message["id"], "result": result})


def _listed(team: Team, server: str) -> list[JsonObject]:
    """The tools that came from MCP, or else all. With an `outputSchema`, a client would raise at a mock's result."""
    offered = {name: tool for name, tool in team.tools.items() if tool.offered}
    of_agent = {name: tool for name, tool in offered.items() if tool.mcp_server and server in ("", tool.mcp_server)}
    of_team = {name: tool for name, tool in offered.items() if (tool.dialect or team.dispatcher.dialect) == "mcp"}
    return [
        {"name": name, "description": tool.description, "inputSchema": {"type": "object"} | (tool.parameters or {})}
        for name, tool in (of_agent if server else of_agent or of_team or offered).items()
    ]


def _refusal(message: object, code: int, why: str, status: int, **more: object) -> Response:
    return Response.json({"jsonrpc": "2.0", "id": message, "error": {"code": code, "message": why, **more}}, status)
