"""The stored agents and tools of one trial: pointed at its URL, with its caller and clock pinned."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from dryline.model.base import JsonObject
from dryline.model.values import leaves, map_text, object_at, text_at
from dryline.platforms.elevenlabs.api import AGENT, CONVAI, MARK, MCP_SERVER, TOOL, WEBHOOK
from dryline.platforms.elevenlabs.reading import TOOL_ID_KEYS
from dryline.platforms.findings import mcp_url
from dryline.platforms.phones import CALL_START, REPORTS
from dryline.platforms.scratch import create_scratch, create_whole_scratch
from dryline.platforms.session import Session
from dryline.platforms.variables import (
    clock_values,
    joined_prompt,
    missing_context,
    moment_of,
    substituted,
    system_values,
    variables_of,
)
from dryline.platforms.vendor_api import VendorApi, segment
from dryline.store.phone_calls import PhoneCalls
from dryline.threads import map_concurrently

_EVENTS = ["agent_response", "agent_response_complete", "agent_tool_response", "client_error", "ping"]
_TEXT_ONLY = {"text_only": True, "client_events": ["conversation_initiation_metadata", *_EVENTS]}
_AT_ONCE = 4
MU_LAW = "ulaw_8000"


@dataclass(frozen=True)
class TrialCopy:
    agent_id: str
    """Of the member that answers."""
    member_of_id: dict[str, str]
    variables: JsonObject


def store_copy(
    session: Session,
    api: VendorApi,
    conversation: JsonObject = _TEXT_ONLY,
    keep_key: Callable[[str], None] | None = None,
) -> TrialCopy:
    """Store a trial's copy of the agents. `conversation` goes on top of each one's own settings for one.

    `keep_key` is for a phone call, which is analysed and reported. It is given the key that signs the report.
    """
    definition, pinned = session.agent.definition, system_values(session)
    # ElevenLabs lets nobody set its own variables, so tools read ours in their place.
    renamed = {name: name.replace("system__", "dryline_") for name in pinned}
    variables = variables_of(session) | {renamed[name]: value for name, value in pinned.items()}

    def pin(value: JsonObject) -> Any:
        return map_text(value, lambda text, _: renamed.get(text) or substituted(text, pinned))

    agents = {name: _with_context(pin(agent), name, session) for name, agent in definition["agents"].items()}
    prompts = {name: agent["conversation_config"]["agent"]["prompt"]["prompt"] for name, agent in agents.items()}
    session.prompt = substituted(joined_prompt(prompts), variables)
    isolation = _isolation(session, api, keep_key)
    if keep_key:
        PhoneCalls(session.deps.records).save_variables(session.journal.trial.id, variables)
    made = map_concurrently(lambda tool: _store_tool(session, api, pin(tool)), definition["tools"].values(), _AT_ONCE)
    tool_ids = dict(zip(definition["tools"], made, strict=True))
    servers = {
        key: _store_mcp_server(session, api, key, each) for key, each in definition.get("mcp_servers", {}).items()
    }
    agent_ids: dict[str, str] = {}

    def body(member: str) -> JsonObject:
        ids = dict.fromkeys(TOOL_ID_KEYS, tool_ids) | {"agent_id": agent_ids, "mcp_server_ids": servers}
        # A constant of the user's own can have a key of the same name.
        agent: JsonObject = map_text(agents[member], lambda text, key: ids.get(key, {}).get(text, text))
        config = agent["conversation_config"]
        config["conversation"] = object_at(config, "conversation") | conversation
        if session.journal.trial.mode == "audio":
            config["asr"] = object_at(config, "asr") | {"user_input_audio_format": MU_LAW}
            config["tts"] = object_at(config, "tts") | {"agent_output_audio_format": MU_LAW}
        config["agent"]["dynamic_variables"] = {"dynamic_variable_placeholders": variables}
        analysis = {"data_collection": definition["data_collection"][member]} if keep_key else {}
        return agent | {"platform_settings": agent["platform_settings"] | analysis | isolation}

    def store(agent: JsonObject) -> str:
        return create_scratch(session, api, AGENT, lambda name: agent | {"name": name, "tags": ["dryline"]})

    first = session.agent.first_member(session.case.context.start_at)
    if _transfers_to_agents(agents):
        # Agents may transfer to each other in a circle, so all exist before any is filled in.
        agent_ids |= {member: store({"conversation_config": {}, "platform_settings": isolation}) for member in agents}
        for member, agent_id in agent_ids.items():
            api.request("PATCH", f"{CONVAI}/agents/{segment(agent_id)}", body(member))
    else:
        agent_ids[first] = store(body(first))
    return TrialCopy(agent_ids[first], {agent_id: name for name, agent_id in agent_ids.items()}, variables)


def _transfers_to_agents(agents: JsonObject) -> bool:
    return any(path[-1] == "agent_id" for path, _ in leaves(agents))


def _with_context(agent: JsonObject, member: str, session: Session) -> JsonObject:
    prompt, template = agent["conversation_config"]["agent"]["prompt"], session.agent.members[member].prompt
    context = missing_context(template, session)
    # Given a time zone, ElevenLabs adds the real time to the prompt.
    if session.case.context.as_of and prompt.pop("timezone", None) and "It is now" not in context:
        context += f"\n\nIt is now {clock_values(moment_of(session))['now']}."
    prompt["prompt"] = prompt.get("prompt", "") + context
    return agent


def _isolation(session: Session, api: VendorApi, keep_key: Callable[[str], None] | None) -> JsonObject:
    """Settings by which nobody else can call the agent, and it asks and tells the workspace's webhooks nothing."""
    webhooks: JsonObject = {"events": ["transcript"] if keep_key else []}
    if keep_key or text_at(api.get(f"{CONVAI}/settings"), "webhooks", "post_call_webhook_id"):
        # An agent with no webhook of its own is taken to fall back on the workspace's.
        settings = {"auth_type": "hmac", "webhook_url": f"{session.url}/{REPORTS}"}
        webhook = create_whole_scratch(session, api, WEBHOOK, lambda name: {"settings": settings | {"name": name}})
        webhooks["post_call_webhook_id"] = webhook[WEBHOOK.id_key]
        if keep_key and (key := text_at(webhook, "webhook_secret")):
            keep_key(key)
    # A phone call brings no variables, and placeholders do not count. So the copy asks the trial for them.
    start = {"url": f"{session.url}/{CALL_START}", "request_headers": {}} if keep_key else None
    return {
        "auth": {"enable_auth": True},
        "overrides": {"enable_conversation_initiation_client_data_from_webhook": start is not None},
        "workspace_overrides": {"webhooks": webhooks, "conversation_initiation_client_data_webhook": start},
    }


def _store_tool(session: Session, api: VendorApi, tool: JsonObject) -> str:
    def body(name: str) -> JsonObject:
        ours = {"url": f"{session.url}/tools/{tool['name']}", "request_headers": {MARK: name}}
        return {"tool_config": tool | {"api_schema": tool["api_schema"] | ours}}

    return create_scratch(session, api, TOOL, body, search=tool["name"])


def _store_mcp_server(session: Session, api: VendorApi, key: str, config: JsonObject) -> str:
    ours = config | {"url": mcp_url(session, key)}
    return create_scratch(session, api, MCP_SERVER, lambda name: {"config": ours | {"request_headers": {MARK: name}}})
