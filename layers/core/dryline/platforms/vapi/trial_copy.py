"""The assistants of one trial: pointed at its URL, with its caller and clock pinned."""

import re
from datetime import UTC

from dryline.model.base import JsonObject
from dryline.model.values import map_text, object_at
from dryline.platforms.findings import mcp_url
from dryline.platforms.session import Session
from dryline.platforms.vapi.reading import prompt_of
from dryline.platforms.vapi.tools import KNOWLEDGE_BASE, MCP, every_tool
from dryline.platforms.variables import caller_of, missing_context, moment_of, substituted, with_dates

# Each is on by default, which puts a test's recording and logs in the company's own bucket.
NO_CUSTOM_STORAGE = {f"{each}UseCustomStorageEnabled": False for each in ("recording", "pcap", "logging")}
_TAG = re.compile(r"\{\{[^{}]*\}\}|\{%[^{}]*%\}")
_IN_A_TAG = re.compile(
    r"""(?P<now>["']now["']|(?<![\w.])now)(?=\s*\|\s*date)|"[^"]*"|'[^']*'"""
    r"|(?<![\w.])(?P<name>customer\.number|transport\.conversationType)\b"
)


def trial_assistants(session: Session) -> dict[str, JsonObject]:
    """A trial's assistants. Each is whole: it can be sent inline, or stored at Vapi for a number to point at."""
    url, assistants = f"{session.url}/vapi", {}
    for name, template in session.agent.definition["assistants"].items():
        assistants[name] = assistant = _pinned(template, session)
        if context := missing_context(prompt_of(template), session):
            messages = assistant["model"]["messages"]
            if not any(each.get("role") == "system" for each in messages):
                messages.insert(0, {"role": "system"})
            last = [each for each in messages if each.get("role") == "system"][-1]
            last["content"] = last.get("content", "") + context
        for tool in every_tool(assistant):
            if tool["type"] == "function":
                tool["server"] = tool.get("server", {}) | {"url": url}
            elif tool["type"] == "mcp":
                tool["server"] = {"url": mcp_url(session, tool.pop(MCP)["server"])}
        # With no server of its own, an assistant's messages go to the organisation's, which is production.
        assistant |= {"server": {"url": url}, "serverMessages": ["tool-calls"]}
        assistant["artifactPlan"] = object_at(assistant, "artifactPlan") | NO_CUSTOM_STORAGE
        # A stored output can have a model on the company's server. Only a phone call needs one, and gets a copy.
        assistant["artifactPlan"].pop("structuredOutputIds", None)
    return assistants


def variables_for(session: Session, member: str) -> JsonObject:
    return dict(session.agent.definition["variables"][member] | session.team.variables | session.case.context.variables)


def as_members(session: Session, assistants: dict[str, JsonObject], first: str) -> list[JsonObject]:
    return [
        {
            "assistant": _sendable(assistants[name]),
            "assistantOverrides": {"variableValues": variables_for(session, name)},
        }
        for name in dict.fromkeys([first, *assistants])
    ]


def _sendable(assistant: JsonObject) -> JsonObject:
    """An assistant as Vapi takes it, with a knowledge base's tool given only by its id."""
    tools = assistant["model"]["tools"]
    ids = [tool["id"] for tool in tools if tool["type"] == KNOWLEDGE_BASE]
    inline = [tool for tool in tools if tool["type"] != KNOWLEDGE_BASE]
    return assistant | {"model": assistant["model"] | {"tools": inline, "toolIds": ids}} if ids else assistant


def as_sent(session: Session, assistants: dict[str, JsonObject], first: str) -> JsonObject:
    """The `assistant` or `squad` of a chat."""
    members = as_members(session, assistants, first)
    return members[0] if len(members) == 1 else {"squad": {"members": members}}


def _pinned(template: JsonObject, session: Session) -> JsonObject:
    now = moment_of(session).astimezone(UTC)  # Vapi's own variables are in UTC.
    date, time = f"{now:%b} {now.day}, {now.year}", f"{now.hour % 12 or 12}:{now:%M %p} UTC"
    values = {"now": f"{date}, {time}", "currentDateTime": f"{date}, {time}", "date": date, "time": time}
    values |= {"month": f"{now:%B}", "day": str(now.day), "year": str(now.year)}
    values = {name: value for name, value in values.items() if name not in session.case.context.variables}
    # A prompt may branch on the channel, and it is the phone's branch that is under test.
    values |= {"customer.number": caller_of(session), "transport.conversationType": "voice"}

    def literal(found: re.Match[str]) -> str:
        if found["now"]:
            return f'"{now:%Y-%m-%dT%H:%M:%SZ}"'
        if found["name"]:
            return f'"{values[found["name"]]}"' if values[found["name"]] else "nil"
        return found[0]

    def pin(text: str, _: str) -> str:
        return _TAG.sub(lambda tag: _IN_A_TAG.sub(literal, tag[0]), substituted(with_dates(text, now), values))

    pinned: JsonObject = map_text(template, pin)
    return pinned
