"""The ElevenLabs adapter."""

from collections.abc import Iterator

from dryline.deps import Deps
from dryline.formats.tool_calls import object_at
from dryline.model.base import JsonObject, Location
from dryline.model.case import Case
from dryline.model.config import Agent
from dryline.model.team import Team
from dryline.model.values import leaves
from dryline.platforms.base import Platform, Session
from dryline.platforms.context import VARIABLE
from dryline.platforms.elevenlabs.api import AGENT, CONVAI, ELEVENLABS, TEST, TOOL, WEBHOOK
from dryline.platforms.elevenlabs.phones import ElevenLabsPhones
from dryline.platforms.elevenlabs.reading import HANDOFF, AgentReader
from dryline.platforms.elevenlabs.simulation import MOST_TURNS, simulate
from dryline.platforms.elevenlabs.text_socket import talk
from dryline.platforms.elevenlabs.trial_copy import store_copy
from dryline.platforms.findings import only
from dryline.platforms.squads import squad_objections
from dryline.platforms.vendor_api import VendorApi, segment


class ElevenLabsPlatform(Platform):
    vendor = ELEVENLABS
    scratch_kinds = (TEST, AGENT, TOOL, WEBHOOK)

    def load(self, deps: Deps, team: Team, name: str) -> Agent:
        return AgentReader(deps, team.id, team.config(name)).read(name)

    def objections(self, case: Case, agent: Agent) -> Iterator[str]:
        yield from squad_objections(case, agent)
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

    def phones(self, deps: Deps, team: str) -> ElevenLabsPhones:
        return ElevenLabsPhones(VendorApi(deps, ELEVENLABS, team))

    def converse(self, session: Session) -> None:
        api = VendorApi(session.deps, ELEVENLABS, session.team.id)
        hold = simulate if self.plays_caller(session.case, session.agent) else talk
        hold(session, api, store_copy(session, api))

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
