"""Each of an assistant's tools, as one that can only reach Dryline."""

import re

from dryline.formats.messages import objects_in
from dryline.model.base import JsonObject
from dryline.model.config import Agent
from dryline.model.outcome import Attempt
from dryline.model.team import NATIVE_TRANSFER
from dryline.model.values import digest, object_at, text_at
from dryline.platforms.findings import ConfigFindings, destination_argument, only, required_in
from dryline.platforms.vapi import allowed
from dryline.platforms.vapi.api import Stored
from dryline.platforms.vapi.squad import Squad
from dryline.platforms.variables import VARIABLE

KNOWLEDGE_BASE = "knowledgeBase"
MCP = "drylineMcp"
"""In the copy of an MCP tool, until a trial takes it out: its server's name, and the tools that it lists."""
_NATIVE_EFFECT = re.compile(r"sms|code|dtmf|sipRequest|voicemail|make|ghl|(slack|google|gohighlevel)\.[\w.]+")
NO_ARGUMENTS = {"type": "object", "properties": {}}


def name_of(tool: JsonObject) -> str:
    # An API request's function can have a generic name.
    own = text_at(tool, "name") if tool.get("type") == "apiRequest" else text_at(tool, MCP, "server")
    return own or text_at(tool, "function", "name") or str(tool.get("type")).replace(".", "_")


def was_rejected(attempt: Attempt, tool: JsonObject) -> bool:
    return "rejectionPlan" in tool and "reject" in (attempt.result or "").lower()


def reaches_us(attempt: Attempt, tools: dict[str, JsonObject], agent: Agent) -> bool:
    """Whether Vapi sends this call of a test copy's to Dryline, or handles it itself."""
    tool = tools.get(attempt.tool)
    if tool is None:
        # Vapi names a search tool that has no name of its own.
        return not tools.keys() & {"query", KNOWLEDGE_BASE} or attempt.tool in agent.tools
    return tool["type"] == "function" and not was_rejected(attempt, tool)


def every_tool(assistant: JsonObject) -> list[JsonObject]:
    """A test copy's tools: its model's, its hooks' and its consent plan's."""
    in_hooks = [action["tool"] for hook in assistant["hooks"] for action in hook["do"] if "tool" in action]
    on_decline = object_at(assistant, "compliancePlan", "recordingConsentPlan", "declineTool")
    return [*assistant["model"]["tools"], *in_hooks, *filter(None, [on_decline])]


def server_of(holder: JsonObject) -> JsonObject:
    legacy = {"url": holder.get("serverUrl"), "secret": holder.get("serverUrlSecret")}
    return object_at(holder, "server") if text_at(holder, "server", "url") else only(legacy, legacy)


class ToolCopier:
    """Copies one assistant's tools. The copies have no `server`: a trial adds its own."""

    def __init__(self, findings: ConfigFindings, stored: Stored, squad: Squad, assistant: JsonObject) -> None:
        self._findings = findings
        self._stored = stored
        self._squad = squad
        self._server = server_of(assistant)

    def copies(self, tool: JsonObject) -> list[JsonObject]:
        kind, name = text_at(tool, "type") or "function", name_of(tool)
        match kind:
            case "function":
                return [self._function(tool, name, self._webhook(tool, name))]
            case "apiRequest":
                return [self._api_request(tool, name)]
            case "transferCall":
                return self._transfer(tool, name)
            case "handoff":
                return [self._handoff(tool)]
            case "endCall":
                return [self._function(tool, name, {"kind": "end"}, "Ends the call.")]
            case "query":  # It only searches files that Vapi holds.
                return [self._findings.allowed(tool, allowed.QUERY_TOOL, name)]
            case "knowledgeBase":
                return self._knowledge_base(tool, name)
            case "mcp":
                return self._mcp(tool, name)
        if _NATIVE_EFFECT.fullmatch(kind):
            return [self._function(tool, name, {}, f"Vapi's {kind} tool.")]
        self._findings.refuse(f"the {kind} tool {name}")
        return []

    def run_by_vapi(self, tool: JsonObject, owner: str) -> list[JsonObject]:
        """Copy a tool that a hook or a consent plan runs, which must be inline."""
        if tool.get("type") in (KNOWLEDGE_BASE, "mcp"):
            self._findings.refuse(f"the {tool['type']} tool of {owner}")
            return []
        return self.copies(tool)

    def _knowledge_base(self, tool: JsonObject, name: str) -> list[JsonObject]:
        """Keep a knowledge base's id, once Vapi vouches for its type. It only searches, and has no inline form."""
        tool_id = text_at(tool, "id")
        if tool_id is None or self._stored.fetch("tool", tool_id).get("type") != KNOWLEDGE_BASE:
            self._findings.refuse(f"the {KNOWLEDGE_BASE} tool {name}", "Vapi has no such tool under its id")
            return []
        return [{"type": KNOWLEDGE_BASE, "id": tool_id, "function": {"name": name}}]

    def _mcp(self, tool: JsonObject, name: str) -> list[JsonObject]:
        if not text_at(tool, "server", "url") or text_at(tool, "metadata", "protocol") == "sse":
            self._findings.refuse(f"the mcp tool {name}", "Dryline needs its server's address, on Streamable HTTP")
            return []
        address = only(self._webhook(tool, name), ("url", "headers", "timeout_seconds"))
        server, listed = (
            digest(tool["server"]["url"])[:12],
            self._findings.list_mcp_tools(f"the mcp tool {name}", address),
        )
        self._findings.add_mcp_tools(server, listed, address)
        copy = self._findings.allowed(tool, allowed.MCP_TOOL, name)
        return [copy | {"type": "mcp", "metadata": {"protocol": "shttp"}, MCP: {"server": server, "tools": [*listed]}}]

    def _function(self, tool: JsonObject, name: str, found: JsonObject, description: str = "") -> JsonObject:
        declared = self._findings.allowed(object_at(tool, "function"), allowed.FUNCTION, name)
        function = {"description": description} | only(declared, ("description", "strict"))
        if schema := object_at(declared, "parameters"):
            function["parameters"] = NO_ARGUMENTS | self._findings.without_fixed_credentials(schema, name)
        given = {str(each.get("key")): each.get("value") for each in objects_in(tool.get("parameters"), name)}
        static = self._findings.without_credentials(given, f"{name}'s static parameter")
        self._findings.add_tool(name, only(function, ("description", "parameters")) | {"static": [*static]} | found)
        copy = self._findings.allowed(tool, allowed.TOOL, name)
        copy |= {"type": "function", "function": {"name": name} | function}
        seconds = object_at(tool, "server").get("timeoutSeconds") or tool.get("timeoutSeconds")
        if seconds and isinstance(seconds, int | float):
            copy["server"] = {"timeoutSeconds": seconds}
        return copy | (
            {"parameters": [{"key": key, "value": value} for key, value in static.items()]} if static else {}
        )

    def _webhook(self, tool: JsonObject, name: str) -> JsonObject:
        server = server_of(tool) or self._server
        headers = object_at(server, "headers") | ({"X-Vapi-Secret": server["secret"]} if server.get("secret") else {})
        self._note_credential(server, name)
        address = self._findings.address(name, text_at(server, "url"), headers, server.get("timeoutSeconds"))
        return address | {"dialect": "vapi"} if address else {}

    def _note_credential(self, holder: JsonObject, name: str) -> None:
        if holder.get("credentialId"):
            self._findings.note(f"{name} uses a credential that Vapi keeps, so give its 'headers' in team.yaml")

    def _api_request(self, tool: JsonObject, name: str) -> JsonObject:
        body = object_at(tool, "body")
        properties = object_at(body, "properties")
        fixed = {key: each["value"] for key, each in properties.items() if object_at(each).get("value") is not None}
        asked = {key: each for key, each in properties.items() if key not in fixed}

        def placeholder(found: re.Match[str]) -> str:
            argument = found[1].replace(".", "_")
            if argument not in properties:
                fixed[argument] = found[0]
            return f"{{{argument}}}"

        url = VARIABLE.sub(placeholder, text_at(tool, "url") or "")
        headers = {key: text_at(each, "value") or "" for key, each in object_at(tool, "headers", "properties").items()}
        self._note_credential(tool, name)
        address = self._findings.address(name, url, headers, tool.get("timeoutSeconds"))
        schema = {"properties": asked, "required": [key for key in required_in(body) if key in asked]}
        static = [{"key": key, "value": value} for key, value in fixed.items()]
        as_function = {
            "function": {"description": tool.get("description"), "parameters": schema},
            "parameters": static + objects_in(tool.get("parameters"), name),
        }
        wire = {"dialect": "plain", "method": tool.get("method")}
        return self._function(tool | as_function, name, address | wire if address else {})

    def _transfer(self, tool: JsonObject, name: str) -> list[JsonObject]:
        destinations = objects_in(tool.get("destinations"), f"{name}'s destinations")
        members = [each for each in destinations if each.get("type") == "assistant"]
        copies = [self._handoff({"destinations": members})] if members else []
        if members and len(members) == len(destinations):
            return copies
        listed, conditions = [], dict[str, str]()
        for each in destinations:
            if number := text_at(each, "number") or text_at(each, "sipUri"):
                listed.append({"number": number, "name": self._findings.label(number)})
                label = self._findings.label(number)
                conditions[label] = "; or ".join(filter(None, [conditions.get(label), text_at(each, "description")]))
        found: JsonObject = self._webhook(tool, name) | {"kind": "transfer", "destinations": listed}
        if conditions:
            schema = object_at(tool, "function", "parameters")
            properties = object_at(schema, "properties") | {"destination": destination_argument(conditions)}
            required = [key for key in required_in(schema) if key != "destination"]
            found["parameters"] = {"type": "object", "properties": properties, "required": required}
            schema = {"properties": properties, "required": [*required, "destination"]}
            # Conditions on a message can name the numbers too.
            tool = tool | {"function": object_at(tool, "function") | {"parameters": schema}, "messages": None}
        return [*copies, self._function(tool, name, found, "Transfers the call.")]

    def _handoff(self, tool: JsonObject) -> JsonObject:
        destinations = [
            copy for each in objects_in(tool.get("destinations"), "a handoff") if (copy := self._destination(each))
        ]
        to = "_or_".join(re.sub(r"[^A-Za-z0-9_-]", "_", each["assistantName"]) for each in destinations)
        function = self._findings.allowed(object_at(tool, "function"), allowed.FUNCTION, "a handoff")
        if "destination" in (properties := object_at(function, "parameters", "properties")):
            names = {"type": "string", "enum": [each["assistantName"] for each in destinations]}
            function["parameters"] = function["parameters"] | {"properties": properties | {"destination": names}}
        # Named by us, so that the call can be told from any other in a chat's output.
        named = {"type": "handoff", "function": {"name": f"handoff_to_{to}"[:64]} | function}
        settings = self._findings.allowed(tool, allowed.HANDOFF_TOOL, "a handoff")
        return named | settings | {"destinations": destinations}

    def _destination(self, destination: JsonObject) -> JsonObject | None:
        if destination.get("type") != "assistant":
            self._findings.refuse(f"a {destination.get('type')} handoff", "it could enter a production assistant")
            return None
        copy = self._findings.allowed(destination, allowed.HANDOFF_DESTINATION, "a handoff")
        if destination.get("transferMode") == "delete-history":
            copy["contextEngineeringPlan"] = {"type": "none"}
        name = self._squad.name_of(destination)
        if name is None and (destination.get("assistantId") or destination.get("assistant")):
            return copy | {"assistantName": self._squad.join(destination)}
        if name is None:
            what = f"the handoff to {destination.get('assistantName')}"
            self._findings.refuse(what, "no member has that name. Test the whole squad, with 'start_at' in the case")
            return None
        if overrides := object_at(destination, "assistantOverrides"):
            if others := sorted(overrides.keys() - allowed.SPEECH_OVERRIDES):
                self._findings.refuse(f"the handoff to {name}", f"its assistantOverrides change {', '.join(others)}")
            copy["assistantOverrides"] = self._findings.allowed(overrides, allowed.SPEECH_OVERRIDES, "a handoff")
            if variables := self._findings.without_credentials(object_at(overrides, "variableValues"), "the variable"):
                copy["assistantOverrides"]["variableValues"] = variables
        return copy | {"assistantName": name}


def _in_todays_form(tool: JsonObject) -> JsonObject:
    """A tool with its wrapper, which older exports, and those written by hand, leave out."""
    if "function" in tool or tool.get("type", "function") != "function":
        return tool
    server = server_of(tool) or only(tool, ("url",))
    return {"type": "function", "function": tool, "server": server} | only(tool, ("id", "async"))


def inline_tools(assistant: JsonObject) -> list[JsonObject]:
    """Every tool that an assistant gives in full, wherever exports put it, in today's form."""
    holders = {"": assistant, "model.": object_at(assistant, "model")}
    tools = [
        _in_todays_form(tool)
        for prefix, holder in holders.items()
        for key in ("tools", "functions")
        for tool in objects_in(holder.get(key), prefix + key)
    ]
    numbers = objects_in(assistant.get("forwardingPhoneNumbers"), "forwardingPhoneNumbers")
    if number := text_at(assistant, "forwardingPhoneNumber"):
        numbers = [*numbers, {"number": number}]
    if numbers:
        tools.append({"type": NATIVE_TRANSFER, "destinations": numbers})
    switches = {"endCallFunctionEnabled": "endCall", "dialKeypadFunctionEnabled": "dtmf"}
    return tools + [{"type": kind} for switch, kind in switches.items() if assistant.get(switch)]
