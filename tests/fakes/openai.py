"""Chat Completions, with the request rules that OpenAI enforces and replies that its SDK accepts."""

import json
import re

from openai.types.chat import (
    ChatCompletion,
    ChatCompletionChunk,
    ChatCompletionMessageParam,
    ChatCompletionToolUnionParam,
)
from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming
from pydantic import TypeAdapter

from tests.fakes.server import FakeServer, Reply

_MESSAGES = TypeAdapter(list[ChatCompletionMessageParam])
_TOOLS = TypeAdapter(list[ChatCompletionToolUnionParam])
_STRICT_KEYWORDS = {
    *("type", "properties", "required", "additionalProperties", "items", "enum", "const", "anyOf", "description"),
    *("$ref", "$defs", "title", "pattern", "format", "minimum", "maximum", "minItems", "maxItems"),
    *("multipleOf", "exclusiveMinimum", "exclusiveMaximum"),
}


def assert_strict(schema):
    """OpenAI's rules for strict structured outputs, from the "Supported schemas" section of its guide."""
    assert schema.get("type") == "object", "the root must be an object"
    assert "anyOf" not in schema, "the root must not be anyOf"
    nodes = {id(node): node for node in _strict_nodes(schema, schema.get("$defs", {}), 0, ())}.values()
    names = [name for node in nodes for name in node.get("properties", ())]
    values = [value for node in nodes for value in node.get("enum", ())]
    constants = [node["const"] for node in nodes if "const" in node]
    assert len(names) <= 5000, "at most 5,000 properties"
    assert len(values) <= 1000, "at most 1,000 enum values"
    assert sum(len(str(each)) for each in [*names, *values, *constants, *schema.get("$defs", ())]) <= 120_000


def _strict_nodes(node, definitions, depth, entered):
    assert node.keys() <= _STRICT_KEYWORDS, f"unsupported keywords: {node.keys() - _STRICT_KEYWORDS}"
    assert node.keys() & {"type", "anyOf", "$ref"}, f"no type in {node}"
    yield node
    children = list(node.get("anyOf", ()))
    if "$ref" in node:
        assert len(node) == 1, "$ref cannot have other keywords"
        if (name := node["$ref"].removeprefix("#/$defs/")) not in ("#", *entered):
            yield from _strict_nodes(definitions[name], definitions, depth, (*entered, name))
    if "object" in node.get("type", ""):
        assert node.get("additionalProperties") is False, "additionalProperties must be false"
        assert sorted(node.get("required", ())) == sorted(node["properties"]), "every property must be required"
        children, depth = list(node["properties"].values()), depth + 1
    if "array" in node.get("type", ""):
        children, depth = [node["items"]], depth + 1
    assert depth <= 10, "at most 10 levels of nesting"
    for child in children:
        yield from _strict_nodes(child, definitions, depth, entered)


def assert_valid_request(body):
    assert body.keys() <= CompletionCreateParamsNonStreaming.__annotations__.keys()
    if body["model"].startswith("gpt-5"):
        assert not body.keys() & {"temperature", "top_p", "stop", "max_tokens"}, "reasoning models reject these"
    unanswered = []
    for message in _MESSAGES.validate_python(body["messages"]):
        if message["role"] == "tool":
            unanswered.remove(message["tool_call_id"])
        else:
            assert not unanswered, "every tool call needs its result"
            unanswered = [call["id"] for call in message.get("tool_calls", ())]
    assert not unanswered
    assert body.get("tools") != []
    for tool in _TOOLS.validate_python(body.get("tools", [])):
        assert re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", tool["function"]["name"])
    if wanted := body.get("response_format"):
        assert wanted["json_schema"]["strict"] is True
        assert re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", wanted["json_schema"]["name"])
        assert_strict(wanted["json_schema"]["schema"])


def call(tool, **args):
    """An assistant message that calls one tool."""
    function = {"name": tool, "arguments": json.dumps(args)}
    return {"content": None, "tool_calls": [{"id": "call_1", "type": "function", "function": function}]}


def scripted(*moves):
    """A model that makes these moves in order, by how many it has already made in the conversation."""

    def behaviour(body):
        made = sum(message["role"] == "assistant" for message in body["messages"])
        return moves[min(made, len(moves) - 1)]

    return behaviour


def opinion(*rubric, claims=()):
    """A judge's reply. A rubric item is (verdict, quote), perhaps with "absence". A claim is (quote, tool)."""
    answers = [
        {
            "line": number,
            "about_absence": bool(absence),
            "reason": "So it seems.",
            "quotes": [{"message": 1, "text": quote}] if quote else [],
            "verdict": verdict,
        }
        for number, (verdict, quote, *absence) in enumerate(rubric, 1)
    ]
    return json.dumps({"rubric": answers, "claims": [{"quote": quote, "tool": tool} for quote, tool in claims]})


class FakeOpenAI(FakeServer):
    """`models[name]` takes the request's body and returns text, a message or a `Reply`."""

    def __init__(self, **models):
        super().__init__(self._complete)
        self.models = models
        self.base_url = f"{self.url}/v1"

    def bodies(self, model):
        return [body for seen in self.requests if seen.body and (body := seen.json)["model"] == model]

    def _complete(self, seen):
        if (seen.method, seen.path) == ("GET", "/v1/models"):
            return {"object": "list", "data": []}
        assert (seen.method, seen.path) == ("POST", "/v1/chat/completions")
        assert seen.headers["content-type"] == "application/json"
        assert seen.headers["authorization"].startswith("Bearer ")
        body = seen.json
        assert_valid_request(body)
        move = self.models[body["model"]](body)
        if isinstance(move, Reply):
            return move
        return (stream_of if body.get("stream") else completion_of)(body["model"], move)


def stream_of(model, move):
    """A word at a time, then the tool calls."""
    [choice] = completion_of(model, move)["choices"]
    deltas = [{"content": word} for word in re.findall(r"\s*\S+", choice["message"].get("content") or "")]
    deltas += [{"tool_calls": [each | {"index": n}]} for n, each in enumerate(choice["message"].get("tool_calls", ()))]
    choices = [{"delta": delta} for delta in deltas] + [{"delta": {}, "finish_reason": choice["finish_reason"]}]
    head = {"id": "chatcmpl-1", "object": "chat.completion.chunk", "created": 1, "model": model}
    chunks = [ChatCompletionChunk.model_validate(head | {"choices": [each | {"index": 0}]}) for each in choices]
    events = "".join(f"data: {each.model_dump_json(exclude_none=True)}\n\n" for each in chunks)
    return Reply(f"{events}data: [DONE]\n\n", headers={"content-type": "text/event-stream"})


def message_of(move):
    return {"role": "assistant", **({"content": move} if isinstance(move, str) else move)}


def completion_of(model, move):
    message = message_of(move)
    finish = message.pop("finish_reason", "tool_calls" if message.get("tool_calls") else "stop")
    completion = {
        "id": "chatcmpl-1",
        "object": "chat.completion",
        "created": 1,
        "model": model,
        "choices": [{"index": 0, "message": message, "finish_reason": finish}],
        "usage": {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110},
    }
    ChatCompletion.model_validate(completion)
    return completion
