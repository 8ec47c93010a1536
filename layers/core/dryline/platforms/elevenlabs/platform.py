"""The ElevenLabs adapter."""

from collections.abc import Iterator
from copy import deepcopy
from typing import Any

from dryline.deps import Deps
from dryline.errors import BadInput
from dryline.formats.http import Request
from dryline.formats.messages import unwrapped
from dryline.model.base import JsonObject, Location
from dryline.model.case import Case
from dryline.model.config import Agent, Config, Member
from dryline.model.recorded import RecordedCall
from dryline.model.team import Team
from dryline.model.values import brief, leaves, object_at, text_at
from dryline.platforms.base import CallPage, Platform, all_platforms
from dryline.platforms.elevenlabs.api import (
    AGENT,
    CONVAI,
    ELEVENLABS,
    MCP_SERVER,
    TEST,
    TOOL,
    TRANSCRIPTION,
    WEBHOOK,
    conversations_between,
)
from dryline.platforms.elevenlabs.audio import call_aloud
from dryline.platforms.elevenlabs.conversation import MOST_TURNS, simulate, talk
from dryline.platforms.elevenlabs.phones import ElevenLabsPhones
from dryline.platforms.elevenlabs.reading import HANDOFF, AgentReader, ElevenLabsSettings
from dryline.platforms.elevenlabs.recorded import read_conversation
from dryline.platforms.elevenlabs.trial_copy import store_copy
from dryline.platforms.findings import only
from dryline.platforms.session import Session
from dryline.platforms.variables import VARIABLE
from dryline.platforms.vendor_api import VendorApi, segment


class ElevenLabsPlatform(Platform):
    name = "elevenlabs"
    calls_back = takes_audio = True
    settings = ElevenLabsSettings
    sources = ("agent_id", "definition")
    vendor = ELEVENLABS
    scratch_kinds = (TEST, AGENT, TOOL, MCP_SERVER, WEBHOOK)
    agent_keys = ("agent_id",)

    def replaced_keys(self, changed: set[str]) -> set[str]:
        return (sources := super().replaced_keys(changed)) and sources | {"branch_id"}

    def load(self, deps: Deps, team: Team, name: str) -> Agent:
        return AgentReader(deps, team, team.config(name)).read(name)

    def with_members(self, agent: Agent, members: dict[str, Member]) -> Agent:
        copies, tools = deepcopy(agent.definition["agents"]), agent.definition["tools"]
        for name, member in members.items():
            settings, gone = (
                copies[name]["conversation_config"]["agent"],
                {*agent.members[name].tools} - {*member.tools},
            )
            settings["first_message"], settings["prompt"]["prompt"] = member.first_message, member.prompt
            ids = settings["prompt"].get("tool_ids", [])
            settings["prompt"]["tool_ids"] = [each for each in ids if text_at(tools, each, "name") not in gone]
            for each in gone:
                object_at(settings, "prompt", "built_in_tools").pop(each, None)
        return super().with_members(agent.replace(definition=agent.definition | {"agents": copies}), members)

    def is_export(self, export: JsonObject) -> bool:
        return bool(export.keys() & {"conversation_config", "conversationConfig"})

    def config_for_id(self, deps: Deps, team: str, agent_id: str) -> JsonObject | None:
        # Its ids say what they are, except its oldest.
        keys = {
            each.vendor for each in all_platforms() if each.vendor and deps.secrets.find(team, each.vendor.key_name)
        }
        return {"agent_id": agent_id} if agent_id.startswith("agent_") or keys == {ELEVENLABS} else None

    def read_call(self, data: Any) -> RecordedCall | None:
        if isinstance(data, list):
            is_transcript = any("time_in_call_secs" in object_at(each) for each in data)
            return read_conversation({"transcript": data}) if is_transcript else None
        call = unwrapped(data)
        if "conversation_id" in call and "messages" not in call:
            if call is not data and (kind := text_at(data, "type") or text_at(call, "type")) and kind != TRANSCRIPTION:
                raise BadInput(f"this ElevenLabs webhook is a {brief(kind, 60)}. Only {TRANSCRIPTION} holds a call")
            return read_conversation(call)
        is_another_vendors = call.keys() & {"artifact", "endedReason", "orgId"}
        return read_conversation(call) if isinstance(call.get("transcript"), list) and not is_another_vendors else None

    def signature(self, request: Request) -> tuple[str, list[str]]:
        parts = [part.strip().partition("=") for part in request.headers.get("elevenlabs-signature", "").split(",")]
        stamp = next((value for name, _, value in parts if name == "t"), "")
        return stamp, [value for name, _, value in parts if name == "v0"]

    def reported_call(self, message: JsonObject) -> str | None:
        return text_at(message, "data", "conversation_id") or "" if message.get("type") == TRANSCRIPTION else None

    def objections(self, case: Case, agent: Agent) -> Iterator[str]:
        yield from agent.missing_member(case.context.start_at)
        if case.history:
            yield "ElevenLabs runs no tools in a single-turn test: use a prompt config as a stand-in"
        assigned = {leaf for path, leaf in leaves(agent.definition) if _assigns(path)}
        known = agent.variables.keys() | case.context.variables.keys() | assigned
        greetings = [member.first_message for member in agent.members.values()]
        in_tools = [str(leaf) for path, leaf in leaves(agent.definition["tools"]) if leaf and _fills_an_argument(path)]
        for name in dict.fromkeys(VARIABLE.findall(" ".join([agent.prompt, *greetings])) + in_tools):
            if name not in known and not name.startswith("system__"):
                yield f"ElevenLabs starts no conversation without the variable {name}: set it in 'context.variables'"

    def plays_caller(self, case: Case, agent: Agent) -> bool:
        caller = case.caller
        is_improvised = caller and not caller.script and not case.replay and case.turn_limit <= MOST_TURNS
        return bool(is_improvised and agent.definition.get("simulates"))

    def fetch_call(self, deps: Deps, team: Team, call_id: str) -> JsonObject:
        return VendorApi(deps, ELEVENLABS, team.id).get(f"{CONVAI}/conversations/{segment(call_id)}")

    def agent_id(self, config: Config) -> str | None:
        return text_at(config.settings, "agent_id") or text_at(config.definition, "agent_id")

    def list_calls(self, deps: Deps, team: Team, config: Config, since: float, until: float) -> Iterator[CallPage]:
        if (agent := self.agent_id(config)) is None:
            raise BadInput("give the config an agent_id, to tell its calls from others")
        return conversations_between(VendorApi(deps, ELEVENLABS, team.id), agent, since, until)

    def phones(self, deps: Deps, team: str) -> ElevenLabsPhones:
        return ElevenLabsPhones(VendorApi(deps, ELEVENLABS, team))

    def converse(self, session: Session) -> None:
        api = VendorApi(session.deps, ELEVENLABS, session.team.id)
        hold = simulate if self.plays_caller(session.case, session.agent) else talk
        hold(session, api, store_copy(session, api))

    def converse_aloud(self, session: Session) -> None:
        call_aloud(session, VendorApi(session.deps, ELEVENLABS, session.team.id))

    def probe(self, agent: Agent, prompts: dict[str, str], tool: JsonObject) -> JsonObject:
        own = object_at(next(iter(agent.definition["agents"].values())), "conversation_config", "agent", "prompt")
        first, second = prompts
        schema = {"method": "POST", "request_body_schema": tool["parameters"]}
        webhook = only(tool, ("name", "description")) | {"type": "webhook", "api_schema": schema}

        def member(name: str, built_in: str, transfer: JsonObject) -> JsonObject:
            params = {"system_tool_type": built_in, "transfers": [transfer | {"condition": "When told to"}]}
            tools = [webhook, {"type": "system", "name": built_in, "params": params}]
            text = prompts[name].replace("customer.number", "system__caller_id").replace("{{year}}", "{{system__time}}")
            prompt = only(own, ("llm",)) | {"prompt": text, "tools": tools}
            return {"agent_id": name, "name": name, "conversation_config": {"agent": {"prompt": prompt}}}

        others = [member(second, "transfer_to_number", {"phone_number": "+12025550199"})]
        definition = member(first, HANDOFF, {"agent_id": second})
        return {"definition": definition, "tool_definitions": others, "simulation": agent.definition["simulates"]}


def _assigns(path: Location) -> bool:
    return path[-3:-2] in (("assignments",), ("updates",)) and path[-1] in ("dynamic_variable", "variable_name")


def _fills_an_argument(path: Location) -> bool:
    is_sent = "query_params_schema" in path or "request_body_schema" in path
    return is_sent and path[-1] == "dynamic_variable" and path[-2] != "allowed_values"
