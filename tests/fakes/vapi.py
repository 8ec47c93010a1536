"""Vapi's REST and Chat APIs. A chat really calls its tools' URLs, and forgets a handoff when its turn ends."""

import json
import re
import time
from datetime import UTC, datetime
from urllib.parse import parse_qsl
from uuid import uuid4

import httpx

from tests.fakes.openapi import FakeVendor, mcp_sdk
from tests.fakes.server import Reply

_STAMPS = {"orgId": "org", "createdAt": "2027-01-01T00:00:00Z", "updatedAt": "2027-01-01T00:00:00Z"}
NO_RESULT = "No result returned. If you are a developer, check your server."


class FakeVapi(FakeVendor):
    """`brain(messages, tool_names)` gives the assistant's next OpenAI-style message."""

    def __init__(self, brain):
        super().__init__("vapi")
        self.brain = brain
        self.clock = time.time
        self.objects = {}
        self._histories = {}
        self._http = httpx.Client(verify=False)  # Loopback only, and loading certificates is slow.

    def is_authorized(self, seen):
        return seen.headers.get("authorization") == f"Bearer {self.key}" and "user-agent" in seen.headers

    def add(self, kind, body):
        now = datetime.fromtimestamp(self.clock(), UTC)
        made = {"id": str(uuid4())} | _STAMPS | {"createdAt": f"{now:%Y-%m-%dT%H:%M:%S.%fZ}"} | body
        self.objects[kind, made["id"]] = made
        return made["id"]

    def stored(self, kind):
        return [body for (each, _), body in list(self.objects.items()) if each == kind]

    def _page(self, kind, seen):
        query = dict(parse_qsl(seen.query))
        earliest, latest = query.get("createdAtGe", ""), query.get("createdAtLe", "9")
        found = [each for each in self.stored(kind) if earliest <= each["createdAt"] <= latest]
        found = [each for each in found if each["createdAt"] < query.get("createdAtLt", "9")]
        for key in ("phoneNumberId", "assistantId"):
            found = [each for each in found if query.get(key) in (None, each.get(key))]
        return sorted(found, key=lambda each: each["createdAt"], reverse=True)[: int(query.get("limit", 100))]

    def handle(self, seen):
        match seen.method, seen.path.strip("/").split("/"):
            case "POST", ["chat"]:
                chat = self._chat(seen.json) | {"name": seen.json.get("name", "")}
                return Reply(self.objects["chat", self.add("chat", chat)], 201)
            case "GET", ["chat"]:
                page = self._page("chat", seen)
                return {"results": page, "metadata": {"itemsPerPage": 100, "totalItems": len(page), "currentPage": 1}}
            case "GET", [kind]:
                return self._page(kind, seen)
            case "DELETE", [kind, object_id] if (kind, object_id) in self.objects:
                assert object_id not in json.dumps(self.stored("phone-number")), "a line still leads to it"
                return self.objects.pop((kind, object_id))
            case "POST", [kind]:
                return Reply(self.objects[kind, self.add(kind, seen.json)], 201)
            case "GET", [kind, object_id] if (kind, object_id) in self.objects:
                return self.objects[kind, object_id]
        return Reply({"message": "Not Found", "error": "Not Found", "statusCode": 404}, 404)

    def _chat(self, body):
        assert "transport" not in body, "this would send a real SMS"
        members = body["squad"]["members"] if "squad" in body else [body]
        member, chat_id = members[0], str(uuid4())
        said = body["input"] if isinstance(body["input"], list) else [{"role": "user", "content": body["input"]}]
        earlier, output = (self._histories[body["previousChatId"]] if "previousChatId" in body else []) + said, []
        while True:
            assistant = member.get("assistant") or self.objects["assistant", member["assistantId"]]
            variables = member.get("assistantOverrides", {}).get("variableValues", {})
            assert not assistant["model"].get("model", "").startswith("gpt-live"), "it only takes calls, and alone"
            stored = [self.objects["tool", each] for each in assistant["model"].get("toolIds", ())]
            offered = assistant["model"]["tools"] + stored
            tools = {
                tool.get("function", {}).get("name", tool["type"]): tool for tool in offered if tool["type"] != "mcp"
            }
            tools |= {
                name: tool
                for tool in offered
                if tool["type"] == "mcp"
                for name in mcp_sdk().tool_names(tool["server"]["url"])
            }
            prompt = [
                each | {"content": _render(each["content"], variables)} for each in assistant["model"]["messages"]
            ]
            message = self.brain(prompt + earlier + output, list(tools))
            for call in message.get("tool_calls", ()):
                call["id"] = f"call_{uuid4().hex}"
            output.append({key: value for key, value in message.items() if value is not None} | {"role": "assistant"})
            for call in message.get("tool_calls", ()):
                tool = tools.get(call["function"]["name"], {"type": "missing"})
                result = "Tool not found."
                if tool["type"] == "handoff":
                    to = json.loads(call["function"]["arguments"]).get("destination")
                    to = to or tool["destinations"][0]["assistantName"]
                    found = [each for each in members if each["assistant"]["name"] == to]
                    member, result = (found[0], "Handoff initiated.") if found else (member, "Error: no such member.")
                elif tool["type"] == "knowledgeBase":
                    result = "We open at nine."
                elif tool["type"] == "mcp":
                    function = call["function"]
                    result = mcp_sdk().call_tool(
                        tool["server"]["url"], function["name"], json.loads(function["arguments"])
                    )
                elif tool["type"] != "missing":
                    assert tool["type"] == "function", f"a {tool['type']} tool acted outside the webhook"
                    result = self._call(tool, call, assistant, variables, chat_id)
                output.append({"role": "tool", "tool_call_id": call["id"], "content": result})
            if not message.get("tool_calls"):
                self._histories[chat_id] = earlier + output
                return {"id": chat_id, "cost": 0.01, "output": output}

    def _call(self, tool, call, assistant, variables, chat_id):
        static = {each["key"]: _render(each["value"], variables) for each in tool.get("parameters", ())}
        call = call | {"function": call["function"] | {"arguments": json.loads(call["function"]["arguments"]) | static}}
        message = {
            "type": "tool-calls",
            "toolCallList": [call],
            "toolWithToolCallList": [tool | {"toolCall": call}],
            "chat": {"id": chat_id} | _STAMPS,
        }
        self.check("ServerMessageToolCalls", message)
        url = tool.get("server", {}).get("url") or assistant.get("server", {}).get("url")
        assert url, "with no URL, this call would go to the organisation's server, which is production"
        try:
            reply = self._http.post(url, json={"message": message})
        except httpx.HTTPError:
            return NO_RESULT
        if reply.status_code != 200:
            return NO_RESULT
        self.check("ServerMessageResponseToolCalls", reply.json())
        [result] = [each for each in reply.json()["results"] if each["toolCallId"] == call["id"]]
        return result.get("result", result.get("error"))


def _render(text, variables):
    """An undefined variable renders empty."""
    if not isinstance(text, str):
        return text
    return re.sub(r"\{\{\s*([\w.]+)\s*\}\}", lambda found: str(variables.get(found[1], "")), text)
