"""From an agent, and every agent that it can transfer to, to an `Agent`. Only what `allowed` lists is copied.

In the copies, a tool's id is a key of `definition["tools"]` and an agent's id is a member's name.
"""

import re
from collections.abc import Iterator

from pydantic import Field

from dryline.deps import Deps
from dryline.errors import BadInput
from dryline.formats.messages import objects_in
from dryline.model.base import JsonObject, Location, NonEmptyText
from dryline.model.config import Agent, Config, Member
from dryline.model.team import Team
from dryline.model.values import digest, leaves, object_at, text_at, to_json
from dryline.platforms.allow_list import copy_allowed
from dryline.platforms.base import Settings
from dryline.platforms.elevenlabs import allowed
from dryline.platforms.elevenlabs.api import CONVAI, ELEVENLABS, in_snake_case
from dryline.platforms.elevenlabs.tools import copy_mcp_server, copy_tool, static_arguments, transfer_tool
from dryline.platforms.findings import MOST_MEMBERS, ConfigFindings, member_to_change, only
from dryline.platforms.variables import joined_prompt
from dryline.platforms.vendor_api import VendorApi, segment

END_CALL, HANDOFF = "end_call", "transfer_to_agent"
TOOL_ID_KEYS = ("tool_ids", "additional_tool_ids", "tool_id", "follow_up_tool_id")
_HARMLESS_BUILT_INS = (
    *(END_CALL, "language_detection", "skip_turn", "play_keypad_touch_tone", "voicemail_detection", "update_state"),
)


def _data_collection(source: JsonObject) -> JsonObject:
    fields = object_at(source, "platform_settings", "data_collection")
    return copy_allowed(fields, allowed.DATA_COLLECTION, lambda path: None)


def _is_private(source: JsonObject) -> bool:
    """Whether the agent keeps less than a whole transcript. Its copy keeps one, until the trial ends."""
    privacy = object_at(source, "platform_settings", "privacy")
    return bool(
        privacy.get("zero_retention_mode") or object_at(privacy, "conversation_history_redaction").get("enabled")
    )


class ElevenLabsSettings(Settings):
    agent_id: NonEmptyText | None = None
    branch_id: NonEmptyText | None = Field(
        None, description="The branch of `agent_id` to test. By default, its main one."
    )
    simulation: bool = Field(
        False,
        description="Let ElevenLabs play callers that have a `goal`. It keeps what the tools returned.",
    )

    def problems(self) -> Iterator[tuple[Location, str]]:
        if self.branch_id and not self.agent_id:
            yield ("branch_id",), "this needs an ElevenLabs 'agent_id'"


class AgentReader:
    def __init__(self, deps: Deps, team: Team, config: Config) -> None:
        self._deps = deps
        self._team = team.id
        self._config = config
        self._findings = ConfigFindings(deps, team, config)
        self._settings = ElevenLabsSettings.model_validate(config.settings)
        self._filed: list[JsonObject] = in_snake_case(config.tool_definitions)
        self._known_tools = {text_at(each, "id"): each for each in self._filed}
        self._sources: dict[str, JsonObject] = {}
        self._names: dict[tuple[str | None, str | None], str] = {}  # By agent and branch.
        self._tools: dict[str, JsonObject] = {}
        self._variables: JsonObject = {}
        self._mcp_servers: dict[str, JsonObject] = {}

    def read(self, name: str) -> Agent:
        config = self._config
        source = in_snake_case(config.definition) or self._fetch(
            "agent", str(self._settings.agent_id), self._settings.branch_id
        )
        self._join(source, self._settings.branch_id)
        copies: dict[str, JsonObject] = {}
        # Copying a transfer can add a member.
        while waiting := [each for each in self._sources if each not in copies]:
            copies |= {each: self._copy(each, self._sources[each]) for each in waiting}
        self._findings.raise_refusals()
        agent = copies[member_to_change(config, list(copies))]["conversation_config"]["agent"]
        agent |= {} if config.first_message is None else {"first_message": config.first_message}
        agent["prompt"] |= only({"prompt": config.prompt, "llm": config.model and config.model.name}, ("prompt", "llm"))
        members = {each: self._member(copy) for each, copy in copies.items()}
        collected = {each: _data_collection(source) for each, source in self._sources.items()}
        # A simulation's result cannot be deleted, and a conversation can.
        simulates = self._settings.simulation and not any(map(_is_private, self._sources.values()))
        return Agent(
            config=name,
            platform="elevenlabs",
            prompt=joined_prompt({each: member.prompt for each, member in members.items()}),
            tools=self._findings.tools,
            first_message=next(iter(members.values())).first_message,
            members=members,
            variables=self._findings.without_credentials(self._variables, "variable"),
            notes=self._findings.notes,
            likely_reads=self._findings.likely_reads,
            definition={"agents": copies, "tools": self._tools, "data_collection": collected, "simulates": simulates}
            | {"mcp_servers": self._mcp_servers},
        )

    def _fetch(self, kind: str, object_id: str, branch: str | None = None, below: str = "") -> JsonObject:
        try:
            api = VendorApi(self._deps, ELEVENLABS, self._team)
            return api.get(f"{CONVAI}/{kind}s/{segment(object_id)}{below}", **{"branch_id": branch} if branch else {})
        except BadInput as error:
            raise BadInput(f"cannot fetch {kind} {object_id}: {error}") from None

    def _join(self, source: JsonObject, branch: str | None) -> str:
        if not object_at(source, "conversation_config", "agent"):
            raise BadInput("expected an ElevenLabs agent, with conversation_config.agent")
        if len(self._sources) == MOST_MEMBERS:
            raise BadInput(f"transfers lead to more than {MOST_MEMBERS} agents")
        name = text_at(source, "name") or "agent"
        name = f"{name} {len(self._sources) + 1}" if name in self._sources else name
        self._sources[name] = source
        for each in (branch, text_at(source, "branch_id") or branch):
            self._names[text_at(source, "agent_id"), each] = name
        return name

    def _retargeted(self, transfer: JsonObject) -> JsonObject:
        """A transfer that leads to the copy of its agent. With no `agent_id`, it stays within its own."""
        copy = self._findings.allowed(transfer, allowed.TRANSFER, "a transfer")
        if agent_id := text_at(transfer, "agent_id"):
            branch = text_at(transfer, "branch_id")
            copy["agent_id"] = self._names.get((agent_id, branch)) or self._join(self._agent(agent_id, branch), branch)
        return copy

    def _agent(self, agent_id: str, branch: str | None) -> JsonObject:
        """Find an agent in the team's files, which may hold the others beside the tools, or else at the vendor."""
        for each in self._filed:
            if each.get("agent_id") == agent_id and branch in (None, each.get("branch_id")):
                return each
        return self._fetch("agent", agent_id, branch)

    def _copy(self, name: str, source: JsonObject) -> JsonObject:
        if source.get("procedures"):
            self._findings.refuse(f"{name}'s procedures", "they call production tools by id, and cannot be copied")
        copy = {
            "conversation_config": self._conversation(name, object_at(source, "conversation_config"), is_whole=True),
            "platform_settings": object_at(self._findings.allowed(source, allowed.AGENT, name), "platform_settings"),
        }
        if nodes := object_at(source, "workflow", "nodes"):
            copy["workflow"] = self._findings.allowed(source["workflow"], allowed.WORKFLOW, "the workflow")
            copy["workflow"]["nodes"] = {key: self._node(key, object_at(node)) for key, node in nodes.items()}
        return copy

    def _conversation(self, owner: str, source: JsonObject, *, is_whole: bool) -> JsonObject:
        """Copy conversation settings. A workflow node's are not whole: what it leaves out, it inherits."""
        agent, prompt = object_at(source, "agent"), object_at(source, "agent", "prompt")
        self._refuse_servers(owner, agent)
        self._variables = object_at(agent, "dynamic_variables", "dynamic_variable_placeholders") | self._variables
        inline = objects_in(prompt.get("tools"), f"{owner}'s prompt.tools")
        system = [(str(each.get("name")), each) for each in inline if each.get("type") == "system"]
        slots = [(key, each) for key, each in object_at(prompt, "built_in_tools").items() if each]
        # What a built-in tool does is set by its params, whatever it is called.
        built_ins = {text_at(each, "params", "system_tool_type") or key: each for key, each in system + slots}
        own = self._own_tools(prompt.get("tool_ids"), [each for each in inline if each.get("type") != "system"])
        kept, replacements = self._built_ins(owner, built_ins)
        tools: JsonObject = {"built_in_tools": kept} if kept else {}
        if is_whole or own or prompt.get("tool_ids") is not None:
            tools["tool_ids"] = own + replacements
        elif replacements:
            tools["additional_tool_ids"] = replacements
        if prompt.get("mcp_server_ids") is not None:
            tools["mcp_server_ids"] = self._mcp(prompt["mcp_server_ids"])
        copy = self._findings.allowed(source, allowed.CONVERSATION, owner)
        for language, preset in object_at(source, "language_presets").items():
            self._refuse_servers(
                f"{owner}'s {language} preset", object_at(preset, "overrides", "agent"), "mcp_server_ids"
            )
            if (ids := object_at(preset, "overrides", "agent", "prompt").get("tool_ids")) is not None:
                overrides = copy["language_presets"][language]["overrides"]
                overrides["agent"]["prompt"]["tool_ids"] = self._tools_by_id(ids) + replacements
        settings = object_at(copy, "agent", "prompt")
        return copy | {"agent": object_at(copy, "agent") | {"prompt": only(settings, settings) | tools}}

    def _refuse_servers(self, owner: str, agent: JsonObject, *others: str) -> None:
        for key in (*others, "native_mcp_server_ids", "custom_llm"):
            if object_at(agent, "prompt").get(key):
                self._findings.refuse(f"{owner}'s {key}")
        if object_at(agent, "subagent_config").get("agents"):
            self._findings.refuse(f"{owner}'s subagent_config", "it could enter a production agent")

    def _mcp(self, ids: object) -> list[str]:
        """Copy MCP servers, and give their keys. ElevenLabs lists their tools, since it may keep their credentials."""
        if not isinstance(ids, list):
            raise BadInput("mcp_server_ids must be a list")
        keys = {f"mcp-{digest(each)[:8]}": each for each in map(str, ids)}
        for key in keys.keys() - self._mcp_servers.keys():
            config = object_at(self._fetch("mcp-server", keys[key]), "config")
            listing = self._fetch("mcp-server", keys[key], below="/tools")
            self._mcp_servers[key] = copy_mcp_server(key, config, listing, self._findings)
        return list(keys)

    def _own_tools(self, ids: object, inline: list[JsonObject]) -> list[str]:
        # An export repeats its tools inline, so a file needs no key.
        is_all_here = isinstance(ids, list) and len(ids) == len(inline) and not self._known_tools
        if inline and (not ids or (is_all_here and self._config.definition)):
            return [self._keep(copy_tool(each, self._findings)) for each in inline]
        return self._tools_by_id(ids)

    def _tools_by_id(self, ids: object) -> list[str]:
        if not isinstance(ids, list | None):
            raise BadInput("tool ids must be a list")
        keys = []
        for tool_id in map(str, ids or ()):
            if tool_id not in self._known_tools:
                self._known_tools[tool_id] = self._fetch("tool", tool_id)
            tool = self._known_tools[tool_id]
            keys.append(self._keep(copy_tool(object_at(tool, "tool_config") or tool, self._findings)))
        return keys

    def _keep(self, copy: JsonObject | None) -> str:
        key = f"tool-{digest(to_json(copy))[:8]}"
        if copy:
            self._tools[key] = copy
            self._variables = object_at(copy, "dynamic_variables", "dynamic_variable_placeholders") | self._variables
        return key

    def _built_ins(self, owner: str, tools: JsonObject) -> tuple[JsonObject, list[str]]:
        """The built-in tools that stay, and the keys of the webhooks that replace the others."""
        kept, replacements = {}, []
        for name, tool in tools.items():
            params = object_at(tool, "params")
            transfers = objects_in(params.get("transfers") or params.get("transfer_rules"), f"{name}'s transfers")
            if name == "transfer_to_number":
                description = text_at(tool, "description") or ""
                replacements.append(self._keep(transfer_tool(name, description, transfers, self._findings)))
            elif name == HANDOFF or name in _HARMLESS_BUILT_INS:
                kept[name] = copy = self._findings.allowed(object_at(tool), allowed.BUILT_IN, name)
                if name == HANDOFF:
                    copy["params"] = {"system_tool_type": name, "transfers": [*map(self._retargeted, transfers)]}
                elif follow_up := text_at(params, "follow_up_tool_id"):
                    [copy["params"]["follow_up_tool_id"]] = self._tools_by_id([follow_up])
            else:
                self._findings.refuse(f"{owner}'s built-in tool {name}")
        if END_CALL in kept:
            self._findings.add_tool(END_CALL, {"kind": "end", "description": "Ends the call."})
        return kept, replacements

    def _node(self, key: str, node: JsonObject) -> JsonObject:
        owner = f"node {key}"
        match node.get("type"):
            case "start" | "end" | "update_state":
                return self._findings.allowed(node, allowed.PLAIN_NODE, owner)
            case "standalone_agent":
                return self._retargeted(node)
            case "override_agent" | "say":
                config = self._conversation(owner, object_at(node, "conversation_config"), is_whole=False)
                added = config["agent"]["prompt"].pop("additional_tool_ids", [])
                return self._findings.allowed(node, allowed.SPEAKING_NODE, owner) | {
                    "conversation_config": config,
                    "additional_tool_ids": self._tools_by_id(node.get("additional_tool_ids")) + added,
                }
            case "tool":
                tools = [
                    self._findings.allowed(each, allowed.TOOL_OF_A_NODE, owner)
                    | {"tool_id": self._tools_by_id([each.get("tool_id")])[0]}
                    for each in objects_in(node.get("tools"), f"{owner}'s tools")
                ]
            case "phone_number":
                name = re.sub(r"[^\w-]", "_", f"transfer_{key}", flags=re.ASCII)[:64]
                tool = transfer_tool(name, "", [node], self._findings)
                # There is one destination, and no model to ask.
                tool["api_schema"]["request_body_schema"] = {"type": "object", "properties": {}}
                tools = [{"tool_id": self._keep(tool)}]
            case other:
                self._findings.refuse(f"the {other} node {key}")
                return {}
        return copy_allowed(node, allowed.NODE, lambda path: None) | {"type": "tool", "tools": tools}

    def _member(self, copy: JsonObject) -> Member:
        agent = copy["conversation_config"]["agent"]
        built_ins = object_at(agent, "prompt", "built_in_tools")
        used = [self._tools[leaf] for _, leaf in leaves(copy) if isinstance(leaf, str) and leaf in self._tools]
        static = {tool["name"]: static_arguments(tool) for tool in used}
        servers = {leaf for path, leaf in leaves(copy) if "mcp_server_ids" in path and leaf}
        on_mcp = [name for name, tool in self._findings.tools.items() if tool.mcp_server in servers]
        transfers = object_at(built_ins, HANDOFF, "params").get("transfers", [])
        to = {each["agent_id"]: each.get("condition", "") for each in transfers if "agent_id" in each}
        return Member(
            prompt=text_at(agent, "prompt", "prompt") or "",
            first_message=text_at(agent, "first_message") or "",
            tools=[*static, *on_mcp] + [END_CALL] * (END_CALL in built_ins),
            handoffs={HANDOFF: to} if to else {},
            static={name: arguments for name, arguments in static.items() if arguments},
        )
