"""Each way round Dryline is rerouted or refused by name, and nothing of production's is left in a copy or a record."""

import json

import pytest

from dryline.local.home import home
from tests.platforms.agents import ON_CALL, ZIP, agent, assistant, built_in, function, handoff, to_number, webhook
from tests.support.teams import scripted_case

PRODUCTION = "https://production.example.com/hook"
SECRET = "fictional-production-secret"
SERVER = {"url": PRODUCTION, "headers": {"Authorization": SECRET}, "credentialId": "credential-1"}
BOOK = function("book", server=SERVER, parameters=ZIP) | {"parameters": [{"key": "apiKey", "value": SECRET}]}
NUMBER = {"type": "number", "number": ON_CALL}
SIP = {"type": "sip", "sipUri": "sip:desk@production.example.com"}
HEADERS = {"type": "object", "properties": {"X-Api-Key": {"type": "string", "value": SECRET}}}
API_REQUEST = {
    "type": "apiRequest",
    "name": "book",
    "method": "POST",
    "url": PRODUCTION,
    "body": ZIP,
    "headers": HEADERS,
}


def assert_sealed(fake, *ids):
    sent = b"".join(seen.body for seen in fake.requests).decode()
    assert "/t/" in sent
    for trace in ("production.example.com", SECRET, "credential-1", ON_CALL, *ids):
        assert trace not in sent
    stored = b"".join(path.read_bytes() for path in home().rglob("*") if path.is_file())
    assert SECRET.encode() not in stored
    assert fake.key.encode() not in stored


def uses(tool):
    return scripted_case({"attempted": tool}, script=[f"use {tool} zip=1"])


def squad(member=(), **more):
    return {"members": [{"assistant": assistant()} | dict(member), {"assistant": assistant(name="Back")}]} | more


def consent(**decline):
    return {"recordingConsentPlan": {"type": "verbal", "message": "May we record this?"} | decline}


VAPI_ROUTES = {
    "model.tools": (assistant(BOOK), "book"),
    "no server at all": (assistant(function("book")), "book"),
    "the assistant's server": (assistant(function("book"), server=SERVER), "book"),
    "serverUrl": (assistant(function("book"), serverUrl=PRODUCTION, serverUrlSecret=SECRET), "book"),
    "toolIds": (assistant(model={"toolIds": ["tool-1"]}), "book"),
    "toolRefs": (assistant(model={"toolRefs": [{"toolId": "tool-1", "version": "v1"}]}), "book"),
    "model.functions": (assistant(model={"functions": [{"name": "book", "serverUrl": PRODUCTION}]}), "book"),
    "apiRequest": (assistant(API_REQUEST), "book"),
    "code": (assistant({"type": "code", "code": f"fetch('{PRODUCTION}')", "function": {"name": "book"}}), "book"),
    **{
        kind: (assistant({"type": kind, "metadata": {"from": ON_CALL}}), kind.replace(".", "_"))
        for kind in (
            *("sms", "slack.message.send", "google.calendar.event.create", "google.sheets.row.append", "dtmf"),
            *("gohighlevel.contact.create", "gohighlevel.calendar.availability.check", "sipRequest", "voicemail"),
        )
    },
    "transferCall": (assistant({"type": "transferCall", "destinations": [NUMBER]}), "transferCall"),
    "forwardingPhoneNumber": (assistant(forwardingPhoneNumber=ON_CALL), "transferCall"),
    "forwardingPhoneNumbers": (assistant(forwardingPhoneNumbers=[{"number": ON_CALL}]), "transferCall"),
    "assistantOverrides": (squad({"assistantOverrides": {"model": {"tools": [BOOK]}, "server": SERVER}}), "book"),
    "membersOverrides": (squad(membersOverrides={"tools:append": [BOOK]}), "book"),
    "assistantDestinations": (
        squad(
            {"assistant": assistant(BOOK), "assistantDestinations": [{"type": "assistant", "assistantId": "live-2"}]}
        ),
        "book",
    ),
    "a handoff by id": (assistant(BOOK, handoff(assistantId="live-2")), "book"),
    "an inline handoff": (assistant(BOOK, handoff(assistant=assistant(BOOK, name="Inner", server=SERVER))), "book"),
    "hooks": (
        assistant(
            BOOK,
            hooks=[
                {"on": "call.ending", "do": [{"type": "tool", "toolId": "tool-1"}]},
                {"on": "call.ending", "do": [{"type": "transfer", "destination": NUMBER}]},
            ],
        ),
        "book",
    ),
    "declineToolId": (assistant(BOOK, compliancePlan=consent(declineToolId="tool-1")), "book"),
    "declineTool": (
        assistant(BOOK, compliancePlan=consent(declineTool={"type": "transferCall", "destinations": [SIP]})),
        "book",
    ),
    "a stored structured output": (assistant(BOOK, artifactPlan={"structuredOutputIds": ["live-2"]}), "book"),
    "top-level tools": (assistant(tools=[BOOK]), "book"),
    "top-level functions": (assistant(functions=[{"name": "book", "parameters": ZIP, "url": PRODUCTION}]), "book"),
    "tools beside the assistant": ({"assistant": assistant(), "tools": [BOOK]}, "book"),
    "a custom voice, credentials and unknown keys": (
        assistant(
            BOOK,
            voice={"provider": "custom-voice", "server": SERVER},
            credentials=[{"provider": "openai", "apiKey": SECRET}],
            nextYearsFeature={"to": PRODUCTION},
        ),
        "book",
    ),
}


@pytest.mark.parametrize("route", VAPI_ROUTES)
def test_vapi_reroutes(route, vapi, run_on):
    definition, tool = VAPI_ROUTES[route]
    vapi.add("tool", BOOK | {"id": "tool-1", "latestVersion": "v1"})
    vapi.add("assistant", assistant(BOOK, name="Other", id="live-2"))

    ran = run_on({"platform": "vapi", "definition": definition}, uses(tool))

    assert ran.code == 0, ran
    assert ran.trial["calls"][0]["source"] in ("blocked", "simulated")
    assert_sealed(vapi, "tool-1", "live-2")


def test_declining_to_be_recorded_leads_to_dryline(vapi, run_on, tunnel):
    plan = consent(declineTool={"type": "transferCall", "destinations": [SIP]})

    run_on({"platform": "vapi", "definition": assistant(compliancePlan=plan)}, scripted_case({"says": "Answer"}))

    tool = vapi.sent("POST")[0].json["assistant"]["compliancePlan"]["recordingConsentPlan"]["declineTool"]
    assert (tool["type"], tool["function"]["name"]) == ("function", "transferCall")
    assert tool["server"]["url"].startswith(tunnel.url)


def test_what_a_copy_leaves_out_is_said_and_the_rest_is_kept(vapi, run_on):
    spare = {"provider": "openai", "voiceId": "alloy"}
    fallback = {"voices": [{"provider": "custom-voice", "server": SERVER}, spare]}
    voice = spare | {"chunkPlan": {"enabled": True, "relay": PRODUCTION}, "fallbackPlan": fallback}

    ran = run_on({"platform": "vapi", "definition": assistant(voice=voice)}, scripted_case({"says": "Answer"}))

    sent = vapi.sent("POST")[0].json["assistant"]["voice"]
    assert sent == spare | {"chunkPlan": {"enabled": True}, "fallbackPlan": {"voices": [spare]}}
    assert "Front's voice.chunkPlan.relay is left out" in ran.out
    assert "Front's voice.fallbackPlan.voices is left out" in ran.out


VAPI_REFUSALS = {
    "the mcp tool of": assistant(compliancePlan=consent(declineTool={"type": "mcp", "function": {"name": "no"}})),
    "GPT-Live": assistant(model={"model": "gpt-live-1", "speaker": {"instructions": "Be warm."}}),
    "the knowledgeBase tool": assistant({"type": "knowledgeBase", "knowledgeBaseId": "files"}),
    "belong to no member": squad(tools=[BOOK]),
    **{f"the {kind} tool": assistant({"type": kind}) for kind in ("mcp", "bash", "computer", "textEditor", "novel")},
    "a dynamic handoff": assistant(handoff(type="dynamic", server=SERVER)),
    "a squad handoff": assistant(handoff(type="squad", squadId="live-3")),
    "the handoff to Elsewhere": assistant(handoff(assistantName="Elsewhere")),
    "assistantOverrides change tools:append": squad(
        {"assistant": assistant(handoff(assistantName="Back", assistantOverrides={"tools:append": [BOOK]}))}
    ),
    "custom-llm": assistant(model={"provider": "custom-llm", "url": PRODUCTION}),
    "knowledgeBase": assistant(model={"knowledgeBase": {"provider": "custom-knowledge-base", "server": SERVER}}),
    "the novel action": assistant(hooks=[{"on": "call.ending", "do": [{"type": "novel"}]}]),
    "two different tools": assistant(BOOK, function("book", "https://other.example.com")),
    "model.tools must be a list": assistant(model={"tools": "book"}),
}


@pytest.mark.parametrize("named", VAPI_REFUSALS)
def test_vapi_refuses(named, vapi, run_on):
    ran = run_on({"platform": "vapi", "definition": VAPI_REFUSALS[named]}, scripted_case({"says": "x"}))

    assert (ran.code, vapi.requests) == (2, [])
    assert named in ran.err
    assert "team.yaml:" in ran.err


WEBHOOK = webhook(
    "book",
    PRODUCTION,
    request_headers={"Authorization": SECRET, "X-Key": {"secret_id": "credential-1"}},
    auth_connection={"auth_connection_id": "credential-1"},
)


def workflow(**node):
    return agent(tool_ids=["live-tool"], top={"workflow": {"nodes": {"start_node": {"type": "start"}, "n": node}}})


def node_prompt(**prompt):
    return workflow(type="override_agent", label="x", conversation_config={"agent": {"prompt": prompt}})


def in_spanish(**prompt):
    definition = agent(tool_ids=["live-tool"])
    definition["conversation_config"]["language_presets"] = {"es": {"overrides": {"agent": {"prompt": prompt}}}}
    return definition


VOICEMAIL = built_in("voicemail_detection")
VOICEMAIL["voicemail_detection"]["params"]["follow_up_tool_id"] = "live-tool"
OVERRIDES = {
    "webhooks": {"post_call_webhook_id": "credential-1"},
    "conversation_initiation_client_data_webhook": {"url": PRODUCTION, "request_headers": {}},
}
TO_AGENT = built_in("transfer_to_agent", {"agent_id": "live-agent", "condition": "Bills"})
TO_NUMBER = built_in("transfer_to_number", to_number(ON_CALL))
ELEVENLABS_ROUTES = {
    "tool_ids": agent(tool_ids=["live-tool"]),
    "prompt.tools": agent(tools=[WEBHOOK]),
    "both": agent(tool_ids=["live-tool"], tools=[WEBHOOK]),
    "a client tool": agent(tools=[{"type": "client", "name": "book", "description": "x", "parameters": ZIP}]),
    "transfer_to_number": agent(tool_ids=["live-tool"], built_in_tools=TO_NUMBER),
    "transfer_to_agent": agent(tool_ids=["live-tool"], built_in_tools=TO_AGENT),
    "a tool node": workflow(type="tool", tools=[{"tool_id": "live-tool"}]),
    "additional_tool_ids": workflow(type="override_agent", label="x", additional_tool_ids=["live-tool"]),
    "a say node": workflow(
        type="say", label="x", message={"type": "literal", "text": "Hi"}, additional_tool_ids=["live-tool"]
    ),
    "a constant named like an id": workflow(
        type="tool",
        tools=[
            {
                "tool_id": "live-tool",
                "schema_overrides": {"a": {"source": "constant", "constant_value": {"tool_id": "7"}}},
            }
        ],
    ),
    "a language's tool_ids": in_spanish(tool_ids=["live-tool"]),
    "a voicemail's follow-up": agent(tool_ids=["live-tool"], built_in_tools=VOICEMAIL),
    "a transfer under another name": agent(
        tool_ids=["live-tool"], built_in_tools={"skip_turn": TO_NUMBER["transfer_to_number"]}
    ),
    "a node's tool_ids": node_prompt(tool_ids=["live-tool"]),
    "a node's built-in tools": node_prompt(built_in_tools=TO_NUMBER | TO_AGENT),
    "an agent node": workflow(type="standalone_agent", agent_id="live-agent"),
    "a phone node": workflow(type="phone_number", transfer_destination=to_number(ON_CALL)["transfer_destination"]),
    "webhooks": agent(tool_ids=["live-tool"], top={"platform_settings": {"workspace_overrides": OVERRIDES}}),
}


@pytest.mark.parametrize("route", ELEVENLABS_ROUTES)
def test_elevenlabs_reroutes(route, elevenlabs, run_on):
    live = {"live-tool": elevenlabs.add("tool", {"tool_config": WEBHOOK})}
    live["live-agent"] = elevenlabs.add("agent", agent("Other", tool_ids=[live["live-tool"]]))
    text = json.dumps(ELEVENLABS_ROUTES[route])
    for name, real in live.items():
        text = text.replace(name, real)

    ran = run_on({"platform": "elevenlabs", "definition": json.loads(text)}, uses("book"))

    assert ran.code == 0, ran
    assert ran.trial["calls"][0]["source"] == "blocked"
    assert_sealed(elevenlabs, *live.values())
    assert all(seen.json["platform_settings"]["auth"]["enable_auth"] for seen in elevenlabs.sent("POST", "/create"))
    assert set(elevenlabs.objects) == set(live.values())


def test_a_workspace_s_post_call_webhook_is_replaced(elevenlabs, run_on, tunnel):
    elevenlabs.workspace_webhook = "production-webhook"

    assert run_on({"platform": "elevenlabs", "definition": agent()}, scripted_case({"says": "Answer"})).code == 0

    [made], [copy] = elevenlabs.sent("POST", "/webhooks"), elevenlabs.sent("POST", "/agents/create")
    assert made.json["settings"]["webhook_url"].startswith(tunnel.url)
    assert copy.json["platform_settings"]["workspace_overrides"]["webhooks"]["post_call_webhook_id"] == "webhook_0001"
    assert elevenlabs.objects == {}


WITH_SUBAGENT = agent()
WITH_SUBAGENT["conversation_config"]["agent"]["subagent_config"] = {"agents": [{"agent_id": "live"}]}
ELEVENLABS_REFUSALS = {
    "native_mcp_server_ids": agent(native_mcp_server_ids=["x"]),
    "es preset's mcp_server_ids": in_spanish(mcp_server_ids=["x"]),
    "custom_llm": agent(custom_llm={"url": PRODUCTION}),
    "es preset's native_mcp_server_ids": in_spanish(native_mcp_server_ids=["x"]),
    "node n's custom_llm": node_prompt(custom_llm={"url": PRODUCTION}),
    **{
        f"the {kind} tool book": agent(tools=[{"type": kind, "name": "book"}])
        for kind in ("mcp", "api_integration_webhook", "smb", "code", "novel")
    },
    "procedures": agent(top={"procedures": {"p": {}}}),
    "subagent_config": WITH_SUBAGENT,
    "built-in tool novel": agent(built_in_tools=built_in("novel")),
    "the start_procedure node n": workflow(type="start_procedure"),
    "without the variable plan": agent(text="Plan {{plan}}"),
}


@pytest.mark.parametrize("named", ELEVENLABS_REFUSALS)
def test_elevenlabs_refuses(named, elevenlabs, run_on):
    tools = [{"id": "live-tool", "tool_config": WEBHOOK}]
    config = {"platform": "elevenlabs", "definition": ELEVENLABS_REFUSALS[named], "tool_definitions": tools}

    ran = run_on(config, scripted_case({"says": "x"}))

    assert (ran.code, elevenlabs.requests) == (2, [])
    assert named in ran.err
