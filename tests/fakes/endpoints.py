"""The stub model's strict modes: one for each endpoint, refusing what it refuses and adding what it adds.

The rules come from each provider's documentation, its source, or the errors that its users report. A behaviour in
`models` gets every request in the form of Chat Completions.
"""

import json
import re
from itertools import count, pairwise

from openai.types.responses import Response, ResponseInputParam
from openai.types.responses.response_create_params import ResponseCreateParamsNonStreaming
from pydantic import TypeAdapter

from tests.fakes.openai import FakeOpenAI, assert_strict, completion_of, message_of
from tests.fakes.server import Reply

KEY = "sk-fictional-0123456789"
_INPUT = TypeAdapter(ResponseInputParam)


class Refusal(Exception):
    pass


def require(condition, why, status=400):
    if not condition:
        raise Refusal(why, status)


def calls_in(messages):
    return [call for message in messages for call in message.get("tool_calls") or ()]


def format_of(body):
    return body.get("response_format", {}).get("type")


def nodes_of(schema):
    if isinstance(schema, dict):
        yield schema
    for child in schema.values() if isinstance(schema, dict) else schema if isinstance(schema, list) else ():
        yield from nodes_of(child)


def require_parsed_arguments(messages, why, status=400):
    for call in calls_in(messages):
        try:
            json.loads(call["function"]["arguments"])
        except ValueError:
            raise Refusal(why, status) from None


def require_no_blanks(messages, why):
    require(all(each.get("content") or each.get("tool_calls") or each["role"] == "tool" for each in messages), why)


class StrictEndpoint(FakeOpenAI):
    """`refusals` lists what it has refused."""

    base_path = "/v1"
    enforces_schema = True

    def __init__(self, **models):
        super().__init__(**models)
        self.base_url = self.url + self.base_path
        self.refusals = []
        self._numbers = count(1)
        self._issued = {}

    def _complete(self, seen):
        try:
            self.authorize(seen)
            return self.route(seen)
        except Refusal as refusal:
            why, status = refusal.args
            self.refusals.append(why)
            return Reply(self.error(why, status), status)

    def authorize(self, seen):
        require(seen.headers.get("authorization") == f"Bearer {KEY}", "Incorrect API key provided", 401)

    def route(self, seen):
        require(seen.path == f"{self.base_path.rstrip('/')}/chat/completions", "Not found", 404)
        return self.chat(seen.json)

    def chat(self, body):
        unanswered = []
        for message in [*body["messages"], {"role": "end"}]:
            if message["role"] == "tool":
                require(message["tool_call_id"] in unanswered, "A tool message must answer a preceding call")
                unanswered.remove(message["tool_call_id"])
            else:
                require(not unanswered, "A message with calls must be followed by their results")
                unanswered = [call["id"] for call in calls_in([message])]
        self.check(body, body["messages"])
        message = self.move(body)
        return message if isinstance(message, Reply) else completion_of(body["model"], self.dress(message, body))

    def move(self, body):
        move = self.models[body["model"]](body)
        if isinstance(move, Reply):
            return move
        message = message_of(move)
        if "tool_calls" in message:
            message["tool_calls"] = [call | {"id": self.call_id()} for call in message["tool_calls"]]
        if (message["content"] or "").startswith("{") and not (
            self.enforces_schema and format_of(body) == "json_schema"
        ):
            # With no schema in force, a model knows only what the prompt says, and dresses its JSON up.
            knows = all(f'"{key}"' in body["messages"][0]["content"] for key in json.loads(message["content"]))
            fenced = message["content"] if format_of(body) == "json_object" else f"```json\n{message['content']}\n```"
            message["content"] = fenced if knows else "It all looks fine to me."
        return message

    def issue(self, call_id):
        """A token for this call alone."""
        return self._issued.setdefault(call_id, f"opaque-{next(self._numbers)}")

    def call_id(self):
        return f"call_{next(self._numbers):024}"

    def error(self, why, status):
        return {"error": {"message": why, "type": "invalid_request_error"}}

    def check(self, body, messages):
        pass

    def dress(self, message, body):
        return message


class OpenAI(StrictEndpoint):
    """Every model reasons, but for those named gpt-4."""

    def route(self, seen):
        return self.respond(seen.json) if seen.path == "/v1/responses" else super().route(seen)

    def check(self, body, messages):
        require(all(each.get("tool_calls") != [] for each in messages), "Invalid 'tool_calls': empty array.")
        require(
            "tools" not in body or body["model"].startswith("gpt-4"),
            f"Function tools with reasoning_effort are not supported for {body['model']} in /v1/chat/completions. "
            "To use function tools, use /v1/responses or set reasoning_effort to 'none'.",
        )

    def respond(self, body):
        unknown = body.keys() - ResponseCreateParamsNonStreaming.__annotations__.keys()
        require(not unknown, f"Unknown parameter: {unknown}")
        reasons, wants_reasoning = not body["model"].startswith("gpt-4"), "include" in body
        require(reasons or not wants_reasoning, "Encrypted content is not supported with this model.")
        assert body["store"] is False
        _INPUT.validate_python(body["input"])
        chat = {"model": body["model"], "messages": self._messages(body["input"])}
        if "tools" in body:
            assert all(tool["type"] == "function" and tool["strict"] is False for tool in body["tools"])
            chat["tools"] = [{"function": {"name": tool["name"]}} for tool in body["tools"]]
        if wanted := body.get("text", {}).get("format"):
            assert (wanted["type"], wanted["strict"], "name" in wanted) == ("json_schema", True, True)
            assert_strict(wanted["schema"])
            chat["response_format"] = {"type": "json_schema", "json_schema": wanted}
        message = self.move(chat)
        if isinstance(message, Reply):
            return message
        output = self._output(message)
        if reasons:
            item = {"type": "reasoning", "id": f"rs_{next(self._numbers)}", "summary": []}
            item |= {"encrypted_content": self.issue(item["id"])} if wants_reasoning else {}
            self._issued |= {each["id"]: item["id"] for each in output[:1]}
            output.insert(0, item)
        response = {
            **{"id": "resp_1", "object": "response", "created_at": 1, "model": body["model"], "error": None},
            **{"parallel_tool_calls": True, "tool_choice": "auto", "tools": [], "output": output},
            "status": "incomplete" if message.get("finish_reason") == "length" else "completed",
            "usage": {
                **{"input_tokens": 100, "output_tokens": 10, "total_tokens": 110},
                "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
                "output_tokens_details": {"reasoning_tokens": 4},
            },
        }
        Response.model_validate(response)
        return response

    def _output(self, message):
        parts = [{"type": "output_text", "text": text, "annotations": []} for text in [message["content"]] if text]
        parts += [{"type": "refusal", "refusal": text} for text in [message.get("refusal")] if text]
        said = {"type": "message", "id": f"msg_{next(self._numbers)}", "role": "assistant", "content": parts}
        calls = [
            {"type": "function_call", "id": f"fc_{call['id']}", "call_id": call["id"], **call["function"]}
            for call in calls_in([message])
        ]
        return [item | {"status": "completed"} for item in [said] * bool(parts) + calls]

    def _messages(self, items):
        messages = []
        for before, item in pairwise([{}, *items, {}]):
            kind = item.get("type")
            if before.get("type") == "reasoning":
                require(self._issued.get(item.get("id")) == before["id"], "Reasoning without its following item.")
            elif item.get("id") in self._issued:
                require(kind == "reasoning", f"Item {item['id']} was provided without its required 'reasoning' item.")
            if kind == "reasoning":
                found = item.get("encrypted_content") == self.issue(item["id"])
                require(found, "Item not found. Items are not persisted when `store` is set to false.", 404)
            elif kind == "function_call":
                if messages[-1]["role"] != "assistant":
                    messages.append({"role": "assistant", "content": None})
                call = {"id": item["call_id"], "function": {"name": item["name"], "arguments": item["arguments"]}}
                messages[-1].setdefault("tool_calls", []).append(call)
            elif kind == "function_call_output":
                require(item["call_id"] in [call["id"] for call in calls_in(messages)], "No tool call found.")
                messages.append({"role": "tool", "tool_call_id": item["call_id"], "content": item["output"]})
            elif item:
                text = item["content"] if isinstance(item["content"], str) else item["content"][0].get("text")
                messages.append({"role": item["role"], "content": text})
        return messages


class Azure(OpenAI):
    """A deployment's address names the model, whatever the body says. `deployed` gives that address."""

    def deployed(self, name):
        return f"{self.url}/openai/deployments/{name}?api-version=2024-10-21"

    def authorize(self, seen):
        require(seen.headers.get("api-key") == KEY, "Access denied due to invalid subscription key", 401)

    def route(self, seen):
        if (seen.path, seen.query) == ("/openai/v1/responses", ""):
            require(seen.json["model"] in self.models, "DeploymentNotFound", 404)
            return self.respond(seen.json)
        found = re.fullmatch(r"/openai/deployments/([\w.-]+)/chat/completions", seen.path)
        require(found and seen.query == "api-version=2024-10-21", "Resource not found", 404)
        return self.chat(seen.json | {"model": found[1]})


class Anthropic(StrictEndpoint):
    base_path = "/v1/"
    enforces_schema = False

    def check(self, body, messages):
        require_no_blanks(messages, "messages: text content blocks must be non-empty")
        ids = [call["id"] for call in calls_in(messages)]
        require(len(ids) == len(set(ids)), "messages.3.content.0: `tool_use` ids must be unique")
        require(format_of(body) != "json_object", "response_format.type: Input should be 'json_schema'")
        for node in nodes_of(body.get("response_format")):
            mixed = "enum" in node and isinstance(node.get("type"), list)
            require(not mixed, "Invalid schema: Enum value 'book' does not match declared type '['string', 'null']'")


class Gemini(StrictEndpoint):
    base_path = "/v1beta/openai/"

    def error(self, why, status):
        return [{"error": {"code": status, "message": why, "status": "INVALID_ARGUMENT"}}]

    def check(self, body, messages):
        require_no_blanks(messages, "GenerateContentRequest.contents[1].parts: contents.parts must not be empty.")
        for before, message in pairwise(messages):
            require(
                "tool_calls" not in message or before["role"] in ("user", "tool"),
                "Please ensure that function call turn comes immediately after a user turn or after a function "
                "response turn.",
            )
        this_turn = max((n for n, each in enumerate(messages) if each["role"] == "user"), default=0)
        for first in [each["tool_calls"][0] for each in messages[this_turn:] if "tool_calls" in each]:
            signature = first.get("extra_content", {}).get("google", {}).get("thought_signature")
            require(signature, "Function call is missing a thought_signature in functionCall parts.")
            # Google takes the stand-in for its own calls too, and then reasons worse. That must not pass here.
            assert signature == self._issued.get(first["id"], "skip_thought_signature_validator")

    def dress(self, message, body):
        for first in calls_in([message])[:1]:
            first["extra_content"] = {"google": {"thought_signature": self.issue(first["id"])}}
        return message


class OpenRouter(StrictEndpoint):
    base_path = "/api/v1"
    enforces_schema = False  # A provider that lacks a parameter ignores it.

    def error(self, why, status):
        return {"error": {"code": status, "message": "Provider returned error", "metadata": {"raw": why}}}

    def _details(self, call):
        return [{"type": "reasoning.encrypted", "data": self.issue(call["id"]), "id": call["id"], "index": 0}]

    def check(self, body, messages):
        for message in messages:
            if (calls := calls_in([message])) and calls[0]["id"] in self._issued:
                kept = message.get("reasoning_details") == self._details(calls[0])
                require(kept, "Gemini models require OpenRouter reasoning details to be preserved in each request.")

    def dress(self, message, body):
        calls = calls_in([message])
        details = {"reasoning_details": self._details(calls[0])} if calls else {}
        return {"refusal": None, "reasoning": "Let me see."} | message | details


class DeepSeek(StrictEndpoint):
    base_path = ""

    def check(self, body, messages):
        require(format_of(body) != "json_schema", "This response_format type is unavailable now")
        require(
            format_of(body) != "json_object" or "json" in json.dumps(messages).lower(),
            "Prompt must contain the word 'json' in some form to use 'response_format' of type 'json_object'.",
        )
        for message in [each for each in messages if each["role"] == "assistant" and "tools" in body]:
            reasoning = message.get("reasoning_content")
            require(reasoning, "The `reasoning_content` in the thinking mode must be passed back to the API.")
            assert all(self._issued.get(call["id"], reasoning) == reasoning for call in calls_in([message])[:1])

    def dress(self, message, body):
        calls = calls_in([message])
        return message | {"reasoning_content": self.issue(calls[0]["id"]) if calls else "Let me see."}


class Vllm(StrictEndpoint):
    """With no reasoning parser, and a template that opens the model's thinking for it."""

    def check(self, body, messages):
        require_parsed_arguments(messages, "Expecting property name enclosed in double quotes: line 1 column 2")

    def dress(self, message, body):
        content = f"Should I say that it is free?\n</think>\n\n{message['content'] or ''}"
        return {"refusal": None, "function_call": None, "tool_calls": []} | message | {"content": content}


class Ollama(StrictEndpoint):
    enforces_schema = False  # As its cloud models.

    def check(self, body, messages):
        has_content = (each.get("content") is not None or each.get("tool_calls") for each in messages)
        require(all(has_content), "invalid message content type: <nil>")
        require_parsed_arguments(messages, "invalid tool call arguments")

    def dress(self, message, body):
        return message | {"content": f"<think>Should I say that it is free?</think>{message['content'] or ''}"}


class LlamaCpp(StrictEndpoint):
    def check(self, body, messages):
        require_parsed_arguments(messages, "Failed to parse tool call arguments as JSON: parse error", 500)


class MistralTemplate(LlamaCpp):
    """The checks of Mistral's templates and of its own validator, on a server that makes longer ids."""

    def check(self, body, messages):
        super().check(body, messages)
        turns = [each for each in messages if each["role"] != "tool" and each.get("tool_calls") is None]
        roles = [each["role"] for each in turns[turns[0]["role"] == "system" :]]
        require(
            all(role == ("user", "assistant")[n % 2] for n, role in enumerate(roles)),
            "After the optional system message, conversation roles must alternate user/assistant/user/assistant/...",
        )
        require_no_blanks(messages, "Assistant message must have a string or a list of chunks in content.")
        for message in [each for each in messages if "tool_calls" in each]:
            require(
                not message.get("content"), "Assistant message must have either content or tool_calls, but not both."
            )
        ids = [call["id"] for call in calls_in(messages)]
        short = all(re.fullmatch(r"[a-zA-Z0-9]{9}", each) for each in ids)
        require(short, "Tool call IDs should be alphanumeric strings with length 9!")


class GemmaTemplate(StrictEndpoint):
    """Gemma 2's template, on a server with no JSON mode at all."""

    def check(self, body, messages):
        require(messages[0]["role"] != "system", "System role not supported")
        alternates = all((each["role"] == "user") == (n % 2 == 0) for n, each in enumerate(messages))
        require(alternates, "Conversation roles must alternate user/assistant/user/assistant/...", 500)
        require("response_format" not in body, "JSON mode is not enabled for this model")


ENDPOINTS = [
    *(OpenAI, Azure, Anthropic, Gemini, OpenRouter, DeepSeek),
    *(Vllm, Ollama, LlamaCpp, MistralTemplate, GemmaTemplate),
]
