"""ElevenLabs Agents: stored agents, tools and tests, simulations, and the text WebSocket. Tools are really called."""

import json
import re
import threading
from contextlib import suppress
from itertools import count
from urllib.parse import parse_qsl

import httpx
from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

from tests.fakes.openapi import FakeVendor, mcp_sdk
from tests.fakes.server import Reply

_ACCESS = {"is_creator": True, "creator_name": "Fictional", "creator_email": "a@example.com", "role": "admin"}
_MISSING = Reply({"detail": {"status": "not_found"}}, 404)
_PAGE = 2


class FakeElevenLabs(FakeVendor):
    """`brain(messages, tool_names)` plays the agent. A simulation's caller says `caller_lines`."""

    def __init__(self, brain):
        super().__init__("elevenlabs")
        self.brain = brain
        self.caller_lines = ["probe", "Goodbye."]
        self.condition_result = {"result": "success", "rationale": {"summary": "All was well."}}
        self.workspace_webhook = None
        self.objects = {}
        self.branches = {}
        self.conversations = {}
        self.on_socket = lambda socket, event: None
        self.http = httpx.Client(verify=False)  # Loopback only, and loading certificates is slow.
        self._ids = count(1)
        self._slow = {}
        self._sockets = serve(self._serve_socket, "127.0.0.1", 0)
        threading.Thread(target=self._sockets.serve_forever, daemon=True).start()

    def close(self):
        self._sockets.shutdown()
        super().close()

    def is_authorized(self, seen):
        return seen.headers.get("xi-api-key") == self.key

    def add(self, kind, body):
        made = f"{kind}_{next(self._ids):04}"
        self.objects[made] = body
        return made

    def handle(self, seen):
        query = dict(parse_qsl(seen.query))
        match seen.method, seen.path.strip("/").split("/")[2:]:
            case "GET", ["settings"]:
                return {"webhooks": {"post_call_webhook_id": self.workspace_webhook}}
            case "POST", ["webhooks"]:
                return {"webhook_id": self.add("webhook", seen.json["settings"]), "webhook_secret": "wsec_fictional"}
            case "POST", ["tools"]:
                api = seen.json["tool_config"].get("api_schema", {})
                if api.get("method") == "POST" and not api.get("request_body_schema"):
                    return Reply({"detail": [{"msg": "Value error, POST method requires request_body_schema"}]}, 422)
                return self._view(self.add("tool", seen.json))
            case "POST", ["mcp-servers"]:
                return self._view(self.add("mcp", seen.json))
            case "GET", ["mcp-servers"]:
                return {"mcp_servers": [self._view(name) for name in list(self.objects) if name.startswith("mcp")]}
            case "GET", ["mcp-servers", name, "tools"] if name in self.objects:
                listed = mcp_sdk().ask(self.objects[name]["config"]["url"], lambda client: client.list_tools()).tools
                return {
                    "success": True,
                    "tools": [each.model_dump(by_alias=True, exclude_none=True) for each in listed],
                }
            case "POST", ["agents", "create"]:
                return {"agent_id": self.add("agent", self._with_items(self._with_known_ids(seen.json)))}
            case "POST", ["agent-testing", "create"]:
                return {"id": self.add("test", seen.json)}
            case "POST", ["agents", agent, "run-tests"]:
                return self._simulate(agent, seen.json["tests"][0]["test_id"])
            case "PATCH", ["agents", agent]:
                self.objects[agent] |= self._with_items(self._with_known_ids(seen.json))
                return self._view(agent)
            case "GET", ["conversation", "get-signed-url"]:
                return {"signed_url": f"ws://127.0.0.1:{self._sockets.socket.getsockname()[1]}/{query['agent_id']}"}
            case "GET", ["test-invocations" | "conversations", name] if name in self.conversations:
                return self._slow.pop(name, None) or self.conversations[name]
            case "GET", ["conversations"]:
                found = [each for each in self.held() if query.get("agent_id") in (None, each["agent_id"])]
                return _page_of_conversations([*map(_summary, found)], query)
            case "DELETE", ["conversations", name] if name in self.conversations:
                del self.conversations[name]
                return {}
            case "GET", ["analysis-items", name, "dependent-agents"] if name in self.objects:
                users = [each for each, body in list(self.objects.items()) if name in json.dumps(body)]
                return {"agents": [{"type": "unknown", "id": each} for each in users], "has_more": False}
            case "GET", [listed]:
                return self._list(listed, query)
            case "GET", ["agents", name] if "branch_id" in query:
                branch = self.branches.get((name, query["branch_id"]))
                return self._view(name) | branch | {"branch_id": query["branch_id"]} if branch else _MISSING
            case "GET", [_, name] if name in self.objects:
                return self._view(name)
            case "DELETE", [_, name] if name in self.objects:
                if name.startswith("webhook") and name in json.dumps(list(self.objects.values())):
                    return Reply({"detail": "in use"}, 405)
                del self.objects[name]
                for body in list(self.objects.values()) if query.get("force") else ():
                    prompt = body.get("conversation_config", {}).get("agent", {}).get("prompt", {})
                    if name in prompt.get("tool_ids", ()):
                        prompt["tool_ids"].remove(name)
                return {"status": "ok"}
        return _MISSING

    def held(self):
        """The conversations in the workspace's history."""
        return [each for each in list(self.conversations.values()) if "conversation_id" in each]

    def _with_items(self, agent):
        """Each inline entry of `data_collection` becomes an item of the workspace."""
        settings = agent.get("platform_settings", {})
        if items := [self.add("item", {"name": name}) for name in settings.get("data_collection", ())]:
            settings["analysis_items"] = {
                "data_collection": [{"source": "user", "analysis_item_id": each} for each in items]
            }
        return agent

    def _with_known_ids(self, body):
        for name in re.findall(r'"((?:tool|agent|mcp)[_-][0-9a-f]{4,8})"', json.dumps(body)):
            assert name in self.objects, f"there is no {name}"
        return body

    def _view(self, name):
        body, kind = self.objects[name], name.partition("_")[0]
        stamps = {"created_at_unix_secs": 1, "updated_at_unix_secs": 1, "last_updated_at_unix_secs": 1}
        if kind == "tool":
            return body | {"id": name, "access_info": _ACCESS, "usage_stats": {"avg_latency_secs": 0}}
        if kind == "mcp":
            return body | {"id": name, "metadata": {"created_at": 1}}
        if kind == "webhook":
            return body | {"webhook_id": name, "is_disabled": False, "is_auto_disabled": False, "created_at_unix": 1}
        if kind == "test":
            return body | {"id": name} | stamps
        shown = {key: value for key, value in body.items() if key != "workflow"}
        return (
            {"tags": []}
            | shown
            | stamps
            | {"agent_id": name, "voice_id": "v", "metadata": stamps, "access_info": _ACCESS}
        )

    def _list(self, listed, query):
        kind = {"agent-testing": "test"}.get(listed, listed[:-1])
        views = []
        for name in [name for name in list(self.objects) if name.startswith(kind)]:
            with suppress(KeyError):  # Deleted meanwhile.
                views.append(self._view(name))
        views = [each for each in views if each.get("tool_config", each)["name"].startswith(query.get("search", ""))]
        if kind == "webhook":
            return {"webhooks": views}
        start = int(query.get("cursor", 0))
        end = start + _PAGE
        return {f"{kind}s": views[start:end], "has_more": end < len(views), "next_cursor": str(end)}

    def _simulate(self, agent, test_id):
        test = self.objects[test_id]
        assert test["tool_mock_config"]["mocking_strategy"] == "none"
        call = _Conversation(self, agent, test["dynamic_variables"], lambda event: None)
        for line in self.caller_lines[: test["simulation_max_turns"]]:
            call.hear(line)
        name = f"suite_{next(self._ids)}"
        run = {"test_run_id": "r", "test_invocation_id": name, "agent_id": agent, "test_id": test_id}
        status = "passed" if self.condition_result["result"] == "success" else "failed"
        done = {"status": status, "agent_responses": call.turns, "condition_result": self.condition_result}
        self.conversations[name] = {"id": name, "test_runs": [run | done]}
        self._slow[name] = pending = {"id": name, "test_runs": [run | {"status": "pending"}]}
        return pending

    def _serve_socket(self, socket):
        try:
            with suppress(ConnectionClosed):
                self._talk(socket)
        except Exception as error:
            self.failures.append(error)

    def _talk(self, socket):
        settings = self.objects[socket.request.path.strip("/")]["conversation_config"]["conversation"]
        assert settings["text_only"] is True

        def send(event):
            if event["type"] in settings["client_events"]:
                self.on_socket(socket, event)
                socket.send(json.dumps(event))

        call = self._open(socket, send, {})
        for message in map(json.loads, socket):
            if message["type"] == "pong":
                assert message["event_id"] == 7
            elif not call.hear(message["text"]):
                return

    def _open(self, socket, send, formats):
        agent, name = socket.request.path.strip("/"), f"conv_{next(self._ids)}"
        start = json.loads(socket.recv())
        assert start["type"] == "conversation_initiation_client_data"
        audio = dict.fromkeys(("has_audio", "has_user_audio", "has_response_audio", "has_auxiliary_audio"), False)
        metadata = {"start_time_unix_secs": 1, "call_duration_secs": 1, "cost_fiat": 0.02}
        record = {"agent_id": agent, "conversation_id": name, "metadata": metadata, "transcript": []} | audio
        self._slow[name] = record | {"status": "processing"}
        self.conversations[name] = done = record | {"status": "done"}
        kind = "conversation_initiation_metadata"
        send({"type": kind, f"{kind}_event": {"conversation_id": name} | formats})
        send({"type": "ping", "ping_event": {"event_id": 7}})
        call = _Conversation(self, agent, start["dynamic_variables"], send)
        if not self.objects[agent]["platform_settings"].get("privacy", {}).get("zero_retention_mode"):
            done["transcript"] = call.turns
        return call


def _page_of_conversations(found, query):
    after, before = int(query.get("call_start_after_unix", 0)), int(query.get("call_start_before_unix", 10**12))
    found = [each for each in found if after < each["start_time_unix_secs"] < before]
    found.sort(key=lambda each: each["start_time_unix_secs"], reverse=query.get("sort_direction") != "asc")
    start = int(query.get("cursor", 0))
    end = start + int(query.get("page_size", 30))
    return {"conversations": found[start:end], "has_more": end < len(found), "next_cursor": str(end)}


def _summary(record):
    began = record.get("metadata", {}).get("start_time_unix_secs", 1)
    numbers = {"start_time_unix_secs": began, "call_duration_secs": 1, "message_count": 1, "call_successful": "unknown"}
    return {key: record[key] for key in ("agent_id", "conversation_id", "status")} | numbers


class _Conversation:
    def __init__(self, fake, agent, variables, send):
        assert not any(name.startswith("system__") for name in variables), "these cannot be supplied"
        self._fake, self._agent, self._variables, self._send = fake, agent, variables, send
        self._messages, self.turns, self._ended = [], [], False
        configs = [fake.objects[each]["tool_config"] for each in self._settings["prompt"]["tool_ids"]]
        tools = json.dumps([each["api_schema"] for each in configs])
        missing = set(re.findall(r'"dynamic_variable": "(?!system__)(\w+)"', tools)) - variables.keys()
        assert not missing, f"Missing required dynamic variables in tools: {missing}"
        if greeting := self._settings.get("first_message"):
            self._say(self._render(greeting))
            send({"type": "agent_response_complete"})

    @property
    def _settings(self):
        return self._fake.objects[self._agent]["conversation_config"]["agent"]

    def _render(self, text):
        return re.sub(r"\{\{(\w+)\}\}", lambda found: str(self._variables[found[1]]), text)

    def _turn(self, role, **fields):
        self.turns.append({"role": role, "time_in_call_secs": len(self.turns)} | fields)

    def _say(self, text):
        self._messages.append({"role": "assistant", "content": text})
        self._turn("agent", message=text)
        self._send({"type": "agent_response", "agent_response_event": {"agent_response": text}})

    def hear(self, line):
        """False once the agent has hung up."""
        if self._ended:
            return False
        self._messages.append({"role": "user", "content": line})
        self._turn("user", message=line)
        while not self._ended:
            prompt = self._settings["prompt"]
            configs = [self._fake.objects[each]["tool_config"] for each in prompt["tool_ids"]]
            tools = {each["name"]: each for each in configs} | prompt.get("built_in_tools", {})
            for server in prompt.get("mcp_server_ids", ()):
                config = self._fake.objects[server]["config"]
                listed = mcp_sdk().tool_names(config["url"])
                tools |= {
                    f"{config['name']}_{name}": config | {"type": "mcp", "id": server, "tool": name} for name in listed
                }
            system = {"role": "system", "content": self._render(prompt["prompt"])}
            message = self._fake.brain([system, *self._messages], list(tools))
            if not message.get("tool_calls"):
                if message["content"] is not None:
                    self._say(message["content"])
                self._send({"type": "agent_response_complete"})
                return True
            if message.get("content"):
                self._say(message["content"])
            self._messages.append(message | {"role": "assistant", "content": None})
            for call in message["tool_calls"]:
                self._use(tools.get(call["function"]["name"], {"type": None}), call)
        return False

    def _use(self, tool, call):
        name, arguments = call["function"]["name"], call["function"]["arguments"]
        shared = {"type": tool["type"], "request_id": call["id"], "tool_name": name, "tool_has_been_called": True}
        asked = shared | {"params_as_json": arguments}
        if tool["type"] == "mcp":
            details = {"type": "mcp", "mcp_server_id": tool["id"], "mcp_server_name": tool["name"]}
            details |= {"integration_type": "mcp_server", "approval_policy": "auto", "mcp_tool_name": tool["tool"]}
            asked["tool_details"] = details
        self._turn("agent", tool_calls=[asked])
        result = {"result_value": "", "is_error": tool["type"] is None}
        if tool["type"] == "webhook":
            result = self._webhook(tool["api_schema"], json.loads(arguments))
        elif tool["type"] == "mcp":
            result["result_value"] = mcp_sdk().call_tool(tool["url"], tool["tool"], json.loads(arguments))
        elif name == "transfer_to_agent":
            to = tool["params"]["transfers"][0]["agent_id"]
            moved = {"from_agent": self._agent, "to_agent": to, "condition": "asked"}
            result["result"], self._agent = {"result_type": "transfer_to_agent_success"} | moved, to
        elif tool["type"] and tool["params"]["system_tool_type"] != "update_state":
            assert name == "end_call", f"{name} acted outside the webhook"
            self._ended = True
        self._turn("agent", tool_results=[shared | result])
        self._messages.append({"role": "tool", "tool_call_id": call["id"], "content": result["result_value"]})
        used = {"tool_name": name, "tool_call_id": call["id"], "is_error": result["is_error"]}
        self._send({"type": "agent_tool_response", "agent_tool_response": used})

    def _webhook(self, api, arguments):
        def values(schema):
            """Only configured parameters are sent, and variables and constants beat the model's values."""
            found = {}
            for key, each in schema.get("properties", {}).items():
                fixed = self._variables[name] if (name := each.get("dynamic_variable")) else each.get("constant_value")
                if fixed or key in arguments:
                    found[key] = fixed or arguments[key]
            return found

        body = values(api["request_body_schema"]) if "request_body_schema" in api else None
        query = values(api.get("query_params_schema", {}))
        with suppress(httpx.HTTPError):
            reply = self._fake.http.request(
                api["method"], api["url"], params=query, json=body, headers=api["request_headers"]
            )
            if reply.is_success:
                return {"result_value": reply.text, "is_error": False}
        return {"result_value": "Error: the tool failed.", "is_error": True}
