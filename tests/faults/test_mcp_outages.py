"""An MCP server that is busy or down is an outage, at whichever request."""

import httpx
import pytest

from tests.fakes.openai import call, scripted
from tests.fakes.server import FakeServer, Reply
from tests.faults.weather import relay
from tests.support.mcp_sdk import mcp_server
from tests.support.teams import scripted_case


@pytest.mark.parametrize(
    ("generation", "method", "status"),
    [
        ("stateless", "server/discover", 503),
        ("stateless", "tools/list", 429),
        ("handshake", "initialize", 503),
    ],
)
def test_it_is_not_taken_for_a_wrong_address(run_cases, openai, generation, method, status):
    def unwell(seen):
        if method.encode() in seen.body:
            return Reply("Try again later", status)
        return relay(client, server.url, seen)

    openai.models["agent"] = scripted(call("slots", zip="1"), "That is all.")
    with mcp_server(generation) as server, httpx.Client(verify=False) as client, FakeServer(unwell) as front:
        team = {"dispatcher": {"url": front.url, "dialect": "mcp"}, "tools": {"slots": {"kind": "read"}}}
        ran = run_cases({"a": scripted_case({"succeeded": "slots"})}, "--repeat", 1, **team)

    assert (ran.code, f"HTTP {status}" in ran.out + ran.err) == (3, True), ran.out + ran.err
