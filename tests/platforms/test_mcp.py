"""The official MCP client and server through Dryline, and vendors' MCP tools."""

import json

import httpx
import pytest

from dryline.formats.yaml_text import read_data
from tests.api.conftest import empty_api  # noqa: F401
from tests.fakes.openai import call
from tests.fakes.server import DeadServer, FakeServer
from tests.platforms.agents import agent, assistant, obedient
from tests.support.mcp_sdk import GENERATIONS, add_unusual_tools, ask, mcp_server
from tests.support.teams import scripted_case

READ = {"slots": {"kind": "read"}}


@pytest.fixture
def company():
    with mcp_server("both") as server:
        yield server


@pytest.fixture
def open_trial(empty_api):  # noqa: F811
    def open_with(dispatcher, reads=READ, **case):
        team = {
            "dispatcher": dispatcher | {"dialect": "mcp"},
            "tools": reads | {"book": {}},
            "webhook_secret": "${DISPATCH_TOKEN}",
        }
        empty_api.admin.put("/teams/acme", json=team).raise_for_status()
        empty_api.admin.put("/teams/acme/cases/a", json=scripted_case({"says": "Hi"}, **case)).raise_for_status()
        return empty_api.admin.post("/teams/acme/trials", json={"case": "a"}).raise_for_status().json()["url"]

    return open_with


@pytest.mark.parametrize("server_generation", GENERATIONS)
@pytest.mark.parametrize("client_generation", GENERATIONS)
def test_a_client_reads_from_the_server_and_never_writes(open_trial, client_generation, server_generation):
    async def work(client):
        calls = [("slots", "85003"), ("slots", "00000"), ("book", "1"), ("book", "2"), ("unheard_of", "3")]
        return (await client.list_tools()).tools, [await client.call_tool(name, {"zip": zip}) for name, zip in calls]

    with mcp_server(server_generation) as server:
        mock = {"tool": "book", "when": {"zip": "1"}, "result": {"unlike": "its outputSchema"}}
        url = open_trial({"url": server.url, "headers": {"Authorization": "${DISPATCH_TOKEN}"}}, mocks=[mock])
        tools, (read, refused, mocked, *blocked) = ask(f"{url}/mcp", work, client_generation)

    assert {each.name: (each.description, each.input_schema["required"]) for each in tools} == {
        "slots": ("Open times.", ["zip"]),
        "book": ("Book a visit.", ["zip"]),
    }
    assert (read.is_error, read.structured_content) == (False, {"result": ["9:00"]})
    assert (refused.is_error, "outside our area" in refused.content[0].text) == (True, True)
    assert (mocked.is_error, mocked.structured_content) == (False, mock["result"])
    assert [(each.is_error, "not carried out" in each.content[0].text) for each in blocked] == [(True, True)] * 2
    assert server.ran == [("slots", "85003"), ("slots", "00000")]
    assert {each["authorization"] for each in server.headers} == {"the-dispatch-token"}


def test_a_write_goes_to_an_mcp_sandbox_once(open_trial, company):
    with mcp_server("handshake") as sandbox:
        url = open_trial({"url": company.url, "sandbox_url": sandbox.url})
        booked = httpx.post(f"{url}/tools/book", json={"zip": "1"}).json()

    assert (booked, sandbox.ran, company.headers) == ({"job": "J-1"}, [("book", "1")], [])


def test_a_real_call_passes_through_hooks_to_the_server(open_trial, company, empty_api):  # noqa: F811
    open_trial({"url": company.url})
    headers = {"x-dryline-secret": "the-dispatch-token", "x-dryline-caller": "+16025550177"}

    reply = httpx.post(f"{empty_api.url}/hooks/acme/tools/book", json={"zip": "1"}, headers=headers)

    assert (reply.json(), company.ran) == ({"job": "J-1"}, [("book", "1")])


@pytest.mark.parametrize(
    ("method", "body", "status"),
    [
        ("GET", None, 405),
        ("POST", [{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "book"}}], 400),
        ("POST", {"jsonrpc": "2.0", "method": "tools/call", "params": {"name": "book"}}, 202),
        ("POST", {"jsonrpc": "2.0", "id": 1, "method": "resources/read", "params": 7}, 200),
        ("POST", {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": 7, "arguments": [1]}}, 200),
    ],
)
def test_nothing_else_is_passed_on(open_trial, company, method, body, status):
    url = open_trial({"url": company.url})
    company.headers.clear()

    assert (httpx.request(method, f"{url}/mcp", json=body).status_code, company.headers) == (status, [])


@pytest.fixture(params=["vapi", "elevenlabs"])
def on_vendor(request, vapi, elevenlabs):
    """A config whose agent has these MCP servers."""

    def brain(messages, tools):
        if (last := messages[-1])["content"].startswith("use"):
            return call(next(tool for tool in tools if tool.endswith(last["content"].split()[1])), zip="85003")
        return obedient(messages, tools)

    def make(*urls):
        vapi.brain = elevenlabs.brain = brain
        if request.param == "vapi":
            tools = [{"type": "mcp", "server": {"url": url}} for url in urls]
            return {"platform": "vapi", "assistant_id": vapi.add("assistant", assistant(*tools))}
        settings = {"name": "crm", "transport": "STREAMABLE_HTTP", "approval_policy": "auto_approve_all"}
        ids = [elevenlabs.add("mcp", {"config": settings | {"url": url}}) for url in urls]
        return {"platform": "elevenlabs", "agent_id": elevenlabs.add("agent", agent(mcp_server_ids=ids))}

    return make


def test_a_vendors_mcp_tools_are_rerouted(on_vendor, run_on, company, elevenlabs, vapi):
    config, case = on_vendor(company.url), scripted_case({"executed": "slots"}, script=["use slots", "use book"])
    theirs = dict(elevenlabs.objects)

    ran = run_on(config, case, tools=READ)

    assert [(each["tool"], each["source"]) for each in ran.trial["calls"]] == [("slots", "live"), ("book", "blocked")]
    assert (ran.code, company.ran, elevenlabs.objects) == (0, [("slots", "85003")], theirs)
    assert company.url not in json.dumps([seen.json for fake in (vapi, elevenlabs) for seen in fake.sent("POST")])


def test_two_servers_with_one_tool_name_are_refused(on_vendor, run_on, company):
    with mcp_server("both") as other:
        ran = run_on(on_vendor(company.url, other.url), scripted_case({"never": "book"}))

    assert (ran.code, "two different tools have this name" in ran.err) == (2, True)


def test_init_lists_a_servers_tools_as_writes_and_its_first_case_runs(dryline, company, openai, tmp_path, monkeypatch):
    folder, secret = tmp_path / "team", "Bearer k3y-0f-th3-c0mp4ny"
    openai.models["gpt-5.2"] = lambda body: (
        call("slots", zip="85003") if "85003" in body["messages"][-1]["content"] else "Fine."
    )
    for name, value in {"OPENAI_BASE_URL": openai.base_url, "OPENAI_API_KEY": "k", "MCP_AUTHORIZATION": secret}.items():
        monkeypatch.setenv(name, value)

    made = dryline("init", folder, "--from", company.url, "--header", f"Authorization: {secret}")

    assert read_data(folder / "team.yaml")["tools"] == {"slots": {"kind": "write"}, "book": {"kind": "write"}}
    assert ("These look like reads: slots." in made.out, secret in (folder / "team.yaml").read_text()) == (True, False)
    assert (dryline("run", folder).code, company.ran) == (0, [])
    assert openai.bodies("gpt-5.2")[0]["tools"][0]["function"]["description"] == "Open times."


@pytest.mark.parametrize(
    ("server", "code", "said"), [(FakeServer, 2, "did not answer as an MCP"), (DeadServer, 3, "not be reached")]
)
def test_an_address_that_is_no_mcp_server_is_named(dryline, tmp_path, server, code, said):
    with server() as other:
        ran = dryline("init", tmp_path / "team", "--from", other.url)

    assert (ran.code, said in ran.err, (tmp_path / "team").exists()) == (code, True, False)


def test_structured_content_arrives_as_the_server_gave_it_and_an_odd_name_stops_nothing(open_trial):
    async def work(client):
        return [(await client.call_tool(name, {})).structured_content for name in ("zip_code", "summary")]

    with mcp_server("both", add_unusual_tools) as server:
        url = open_trial({"url": server.url}, {"zip_code": {"kind": "read"}, "summary": {"kind": "read"}})

        assert ask(f"{url}/mcp", work) == ask(server.url, work) == [{"result": "85003"}, {"slots": ["Mon"]}]
