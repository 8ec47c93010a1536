"""The official MCP SDK on loopback: its server as a company's, and its client."""

import asyncio
import socket
import time
from contextlib import contextmanager
from threading import Thread
from types import SimpleNamespace

import uvicorn
from mcp import Client
from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult, TextContent, ToolAnnotations
from pydantic import BaseModel
from starlette.responses import JSONResponse

GENERATIONS = ["handshake", "stateless"]


class Booking(BaseModel):
    job: str


def _company(ran):
    server = MCPServer("company", log_level="CRITICAL")

    @server.tool(annotations=ToolAnnotations(read_only_hint=True))
    def slots(zip: str) -> list[str]:
        """Open times."""
        ran.append(("slots", zip))
        if zip == "00000":
            raise ToolError("outside our area")
        return ["9:00"]

    @server.tool()
    def book(zip: str) -> Booking:
        """Book a visit."""
        ran.append(("book", zip))
        return Booking(job="J-1")

    return server


def add_unusual_tools(server):
    @server.tool()
    def zip_code() -> str:
        return "85003"

    @server.tool()
    def summary() -> CallToolResult:
        return CallToolResult(content=[TextContent(type="text", text="Found 1")], structured_content={"slots": ["Mon"]})

    @server.tool(name="crm.jobs/create")
    def create() -> str:
        return "made"


@contextmanager
def mcp_server(generation="stateless", change=lambda server: None):
    """Yields an object with its `url`, the tools that `ran`, and the `headers` of each request."""
    listener = socket.create_server(("127.0.0.1", 0))
    seen = SimpleNamespace(url=f"http://127.0.0.1:{listener.getsockname()[1]}/mcp", ran=[], headers=[])
    change(company := _company(seen.ran))
    app = company.streamable_http_app()

    async def of_one_generation(scope, receive, send):
        headers = {name.decode(): value.decode() for name, value in scope.get("headers", ())}
        seen.headers += [headers] * bool(headers)
        if headers and ("mcp-method" in headers) != (generation == "stateless") and generation != "both":
            error = {"jsonrpc": "2.0", "id": None, "error": {"code": -32600, "message": "Bad Request"}}
            return await JSONResponse(error, 400)(scope, receive, send)
        return await app(scope, receive, send)

    server = uvicorn.Server(uvicorn.Config(of_one_generation, log_level="critical", timeout_graceful_shutdown=1))
    (thread := Thread(target=server.run, args=([listener],), daemon=True)).start()
    while not server.started:
        time.sleep(0.005)
    try:
        yield seen
    finally:
        server.should_exit = True
        thread.join()


def ask(url, work, generation="handshake"):
    """What `work(client)` gives, on a connection of its own."""

    async def run():
        async with Client(url, mode="legacy" if generation == "handshake" else "auto") as client:
            assert (client.protocol_version == "2026-07-28") == (generation == "stateless")
            return await work(client)

    return asyncio.run(run())


def tool_names(url):
    return [tool.name for tool in ask(url, lambda client: client.list_tools()).tools]


def call_tool(url, name, args):
    return ask(url, lambda client: client.call_tool(name, args)).content[0].text
