"""Agents as the vendors give them out today are tested as they are."""

import json

import pytest

from dryline.model.config import Agent
from dryline.model.team import Team
from tests.platforms.agents import ON_CALL, ZIP, agent, assistant, built_in, function, webhook
from tests.support.teams import scripted_case

ANSWERS = scripted_case({"says": "Answer the phone"})
_SEARCHES = {"name": "search_files", "description": "Searches the files.", "parameters": ZIP}
SEARCH = {"type": "knowledgeBase", "knowledgeBaseId": "files", "function": _SEARCHES}


def test_a_knowledge_base_is_searched(vapi, run_on):
    definition = assistant(model={"toolIds": [vapi.add("tool", SEARCH)]})

    ran = run_on({"platform": "vapi", "definition": definition}, scripted_case({"says": "nine"}, script=["use search"]))

    assert ran.code == 0, ran


def test_a_file_cannot_pass_a_live_tool_off_as_a_knowledge_base(vapi, run_on):
    live = vapi.add("tool", function("book", "https://production.example.com"))
    config = {"definition": assistant(model={"toolIds": [live]}), "tool_definitions": [SEARCH | {"id": live}]}

    ran = run_on({"platform": "vapi"} | config, ANSWERS)

    assert (ran.code, vapi.sent("POST")) == (2, [])
    assert "the knowledgeBase tool search_files" in ran.err


def test_vapi_s_service_tier_is_kept(vapi, run_on):
    assert run_on({"platform": "vapi", "definition": assistant(model={"serviceTier": "fast"})}, ANSWERS).code == 0
    assert vapi.sent("POST")[0].json["assistant"]["model"]["serviceTier"] == "fast"


def test_a_stand_in_for_gpt_live_has_all_its_prompts_and_tools(vapi, run_on, openai):
    skill = {"name": "booking", "content": "Ask for the ZIP.", "tools": [function("book")]}
    live = {"speaker": {"instructions": "Be warm."}, "reasoner": {"instructions": "Check first.", "skills": [skill]}}
    openai.models["agent"] = lambda body: vapi.brain(
        body["messages"], [each["function"]["name"] for each in body["tools"]]
    )
    config = {"platform": "prompt", "model": {"name": "agent", "base_url": openai.base_url}}
    checks = {"says": "Be warm. Check first. Ask for the ZIP."}, {"attempted": "book"}

    ran = run_on(
        config | {"definition": assistant(model=live)}, scripted_case(*checks, script=["Hi", "use book zip=1"])
    )

    assert ran.code == 0, ran


@pytest.mark.parametrize("vendor", ["vapi", "elevenlabs"])
def test_a_stand_in_sends_what_the_vendor_adds_to_a_call(vendor, vapi, run_on, openai, dispatcher):
    if vendor == "vapi":
        added = {"action": "fee", "phone": "{{customer.number}}", "call": "{{call.id}}"}
        parameters = [{"key": key, "value": value} for key, value in added.items()]
        request = {"type": "apiRequest", "name": "find", "method": "POST", "url": dispatcher.url, "body": ZIP}
        definition = assistant(request | {"parameters": parameters})
    else:
        added = {
            "action": {"type": "string", "constant_value": "fee"},
            "phone": {"type": "string", "dynamic_variable": "system__caller_id"},
            "call": {"type": "string", "dynamic_variable": "system__conversation_id"},
        }
        definition = agent(tools=[webhook("find", dispatcher.url, ZIP | {"properties": ZIP["properties"] | added})])
    openai.models["agent"] = lambda body: vapi.brain(body["messages"], ["find"])
    config = {"platform": "prompt", "model": {"name": "agent", "base_url": openai.base_url}, "definition": definition}
    case = scripted_case({"executed": "find"}, script=["use find zip=1"], context={"calling_from": "+16025550100"})

    ran = run_on(config, case, tools={"find": {"kind": "read"}})

    assert ran.code == 0, ran.out + ran.err
    assert [seen.json for seen in dispatcher.requests] == [{"zip": "1", "action": "fee", "phone": "+16025550100"}]


def test_transfer_tools_with_no_names_keep_all_their_destinations(vapi, run_on):
    def transfer(number, why):
        return {"type": "transferCall", "destinations": [{"type": "number", "number": number, "description": why}]}

    definition = assistant(
        transfer(ON_CALL, "Gas smell"), transfer("+16025550111", "Billing"), forwardingPhoneNumber=ON_CALL
    )

    assert run_on({"platform": "vapi", "definition": definition}, ANSWERS).code == 0
    [tool] = vapi.sent("POST")[0].json["assistant"]["model"]["tools"]
    assert "destination_1: Gas smell. destination_2: Billing." in json.dumps(tool)


@pytest.mark.parametrize("is_fetched", [False, True])
@pytest.mark.parametrize("kind", ["function", "apiRequest"])
def test_a_credential_that_a_schema_fixes_is_neither_copied_nor_stored(kind, is_fetched, vapi, run_on, deps, tmp_path):
    login = {"type": "object", "properties": {"password": {"type": "string", "value": "fictional-Zq7-two"}}}
    fixed = {"api_key": {"type": "string", "default": "fictional-Zq7-one"}, "auth": login}
    schema = ZIP | {"properties": ZIP["properties"] | fixed}
    request = {"type": kind, "name": "book", "method": "POST", "url": "https://example.com/book", "body": schema}
    definition = assistant(function("book", parameters=schema) if kind == "function" else request)
    config = {"assistant_id": vapi.add("assistant", definition)} if is_fetched else {"definition": definition}

    ran = run_on({"platform": "vapi"} | config, ANSWERS)

    subject = deps.runs.get(ran.json["run"]).subjects["candidate"]
    stored = deps.snapshots.get(subject.team_snapshot, Team), deps.snapshots.get(subject.agent_snapshot, Agent)
    sent = json.dumps(vapi.sent("POST")[0].json)
    assert (ran.code, "Zq7" in sent + "".join(each.to_json() for each in stored), "${" in sent) == (0, False, False)
    assert "password looks like a credential" in ran.out


def test_a_top_level_function_is_read_at_its_own_address(run_on, dispatcher):
    find = {"name": "find", "parameters": ZIP, "serverUrl": f"{dispatcher.url}/own"}
    definition = assistant(functions=[find], serverUrl=f"{dispatcher.url}/other")
    case = scripted_case({"attempted": "find"}, script=["use find zip=1"])

    run_on({"platform": "vapi", "definition": definition}, case, tools={"find": {"kind": "read"}})

    assert {seen.path for seen in dispatcher.requests} == {"/own"}


def test_a_client_tool_with_no_parameters_and_a_short_timeout_is_accepted(run_on):
    tool = {"type": "client", "name": "show_map", "description": "Shows a map.", "response_timeout_secs": 1}
    case = scripted_case({"attempted": "show_map"}, script=["use show_map"])

    assert run_on({"platform": "elevenlabs", "definition": agent(tools=[tool])}, case).code == 0


def test_update_state_and_the_model_s_settings_are_kept(run_on, elevenlabs):
    tools = built_in("update_state")
    value = {"type": "llm", "value_schema": {"type": "string", "description": "The caller's plan"}}
    tools["update_state"]["params"]["updates"] = [{"variable_name": "plan", "expression": value}]
    settings = {"built_in_tools": tools, "service_tier": "priority", "enable_parallel_tool_calls": False}
    case = scripted_case({"says": "Result"}, script=["use update_state"])

    assert run_on({"platform": "elevenlabs", "definition": agent(**settings)}, case).code == 0

    sent = elevenlabs.sent("POST", "/agents/create")[0].json["conversation_config"]["agent"]["prompt"]
    assert {key: sent[key] for key in settings} == settings


def test_a_branch_is_tested_and_so_is_the_branch_that_it_transfers_to(run_on, elevenlabs):
    front, billing = elevenlabs.add("agent", agent()), elevenlabs.add("agent", agent("Billing", "Old bills."))
    to = built_in("transfer_to_agent", {"agent_id": billing, "branch_id": "next", "condition": "Bills"})
    elevenlabs.branches = {
        (front, "draft"): agent(text="New desk.", built_in_tools=to),
        (billing, "next"): agent("Billing", "New bills."),
    }
    case = scripted_case({"says": "New desk."}, {"says": "New bills."}, script=["Hi", "use transfer", "Hi"])

    assert run_on({"platform": "elevenlabs", "agent_id": front, "branch_id": "draft"}, case).code == 0
    assert "branch_id" not in "".join(seen.body.decode() for seen in elevenlabs.requests)


def test_a_branch_needs_an_agent_s_id(run_on):
    ran = run_on({"platform": "vapi", "assistant_id": "a", "branch_id": "draft"}, ANSWERS)

    assert ran.code == 2
    assert "branch_id: this does not apply to vapi" in ran.err


def test_a_transfer_rule_names_the_real_number(run_on):
    tools = built_in("transfer_to_number")
    config = {"type": "cold", "transfer_destination": {"type": "phone", "destination": ON_CALL}}
    tools["transfer_to_number"]["params"]["transfer_rules"] = [
        {"condition": "Gas", "provider_configs": [{"config": config}]}
    ]
    case = scripted_case({"transferred": ON_CALL}, script=["use transfer destination=destination_1"])

    assert run_on({"platform": "elevenlabs", "definition": agent(built_in_tools=tools)}, case).code == 0


@pytest.fixture
def camel_case(dispatcher):
    properties = {
        "zipCode": {"type": "string", "description": "ZIP code"},
        "planName": {"type": "string", "dynamicVariable": "planName"},
    }
    body = {"type": "object", "properties": properties}
    api = {
        "url": f"{dispatcher.url}/find",
        "method": "POST",
        "requestHeaders": {"xTenant": "7"},
        "requestBodySchema": body,
    }
    prompt = {"prompt": "Plan {{planName}}.", "tools": [{"type": "webhook", "name": "find", "apiSchema": api}]}
    variables = {"dynamicVariablePlaceholders": {"planName": "gold"}}
    return {
        "conversationConfig": {"agent": {"firstMessage": "Hello.", "dynamicVariables": variables, "prompt": prompt}}
    }


def test_an_export_from_the_javascript_sdk_keeps_the_user_s_own_names(camel_case, run_on, dispatcher):
    case = scripted_case({"says": "Hello."}, {"says": "Plan gold."}, script=["Hi", "use find zipCode=1"])

    ran = run_on({"platform": "elevenlabs", "definition": camel_case}, case, tools={"find": {"kind": "read"}})

    assert ran.code == 0, ran
    [seen] = dispatcher.requests
    assert (seen.json, seen.headers["xtenant"]) == ({"zipCode": "1", "planName": "gold"}, "7")


def test_init_takes_an_export_from_the_javascript_sdk(camel_case, dryline, tmp_path):
    (tmp_path / "agent.json").write_text(json.dumps(camel_case))

    assert dryline("init", tmp_path / "team", "--from", tmp_path / "agent.json").code == 0
    assert "find:" in (tmp_path / "team/team.yaml").read_text()


def test_a_tool_s_variable_needs_a_value_before_anything_is_made(run_on, elevenlabs):
    body = {"type": "object", "properties": {"clinic": {"type": "string", "dynamic_variable": "clinic_id"}}}
    config = {"platform": "elevenlabs", "definition": agent(tools=[webhook("find", "https://example.com", body)])}

    ran = run_on(config, ANSWERS)

    assert (ran.code, elevenlabs.requests) == (2, [])
    assert "without the variable clinic_id" in ran.err
    assert run_on(config, ANSWERS | {"context": {"variables": {"clinic_id": "7"}}}).code == 0


def test_an_agent_with_zero_retention_is_judged_and_then_deleted(run_on, elevenlabs):
    definition = agent(top={"platform_settings": {"privacy": {"zero_retention_mode": True}}})

    ran = run_on({"platform": "elevenlabs", "definition": definition}, ANSWERS)

    assert (ran.code, elevenlabs.held()) == (0, [])
    assert "zero_retention_mode is left out" in ran.out


def test_an_agent_with_zero_retention_is_never_simulated(run_on, elevenlabs, openai):
    definition = agent(top={"platform_settings": {"privacy": {"zero_retention_mode": True}}})
    openai.models["caller"] = lambda body: "Hello, and goodbye. [HANG UP]"
    models = {"caller": {"name": "caller", "base_url": openai.base_url}}

    ran = run_on(
        {"platform": "elevenlabs", "definition": definition, "simulation": True},
        ANSWERS | {"caller": {"goal": "Chat"}},
        models=models,
    )

    assert (ran.code, elevenlabs.sent("POST", "/run-tests"), elevenlabs.conversations) == (0, [], {})


def test_a_credential_in_a_camel_case_constant_is_not_written(camel_case, dryline, tmp_path):
    [tool] = camel_case["conversationConfig"]["agent"]["prompt"]["tools"]
    tool["apiSchema"]["requestBodySchema"]["properties"]["apiKey"] = {
        "type": "string",
        "constantValue": "fictional-key",
    }
    (tmp_path / "agent.json").write_text(json.dumps(camel_case))

    assert dryline("init", tmp_path / "team", "--from", tmp_path / "agent.json").code == 0
    assert "fictional-key" not in (tmp_path / "team/agent.json").read_text()
