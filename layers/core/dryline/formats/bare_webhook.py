"""A tool call with no envelope: the name in the URL, the arguments in the query or the body."""

from collections.abc import Iterable
from urllib.parse import parse_qsl

from dryline.errors import BadInput
from dryline.formats.files import decode
from dryline.formats.function_calls import read_call
from dryline.formats.http import Request, Response
from dryline.model.base import JsonObject, is_name
from dryline.model.tools import Tool
from dryline.model.trial import Answer, ToolCall
from dryline.model.values import brief, json_or_text, object_at, parse_json

TEST_FLAG = "istest"
_SCALARS = {"integer": (int,), "number": (int, float), "boolean": (bool,), "object": (dict,), "array": (list,)}


def read_bare_call(request: Request, name: str, tool: Tool) -> ToolCall:
    if not is_name(name):
        raise BadInput(f"{brief(name, 60)!r} is not a tool's name")
    arguments = _typed([pair for pair in request.parameters if pair[0].lower() != TEST_FLAG], tool)
    body = request.body.strip()
    # `curl -d '{…}'` calls its JSON a form.
    if "x-www-form-urlencoded" in request.headers.get("content-type", "") and not body.startswith((b"{", b"[")):
        arguments |= _typed(parse_qsl(decode(body, "the request"), keep_blank_values=True), tool)
    elif body:
        call = read_call(name, parse_json(body, "the request"))
        if call.unreadable:
            raise BadInput(call.unreadable)
        arguments |= call.args
    return ToolCall(tool=name, args=arguments, id=request.headers.get("x-dryline-call-id") or None)


def _typed(pairs: Iterable[tuple[str, str]], tool: Tool) -> JsonObject:
    """A query's text as the type that the tool's schema gives it."""
    grouped: dict[str, list[str]] = {}
    for name, text in pairs:
        grouped.setdefault(name, []).append(text)
    arguments: JsonObject = {}
    for name, texts in grouped.items():
        schema = object_at(tool.parameters, "properties", name)
        whole = as_declared(texts[0], schema)
        if len(texts) > 1 or ("array" in _types(schema) and not isinstance(whole, list)):
            arguments[name] = [as_declared(text, object_at(schema, "items")) for text in texts]
        else:
            arguments[name] = whole
    return arguments


def as_declared(text: str, schema: JsonObject) -> object:
    types = _types(schema)
    value = json_or_text(text.lower() if text.lower() in ("true", "false") else text)
    return value if "string" not in types and any(type(value) in _SCALARS.get(each, ()) for each in types) else text


def _types(schema: JsonObject) -> list[str]:
    declared = schema.get("type", [])
    return declared if isinstance(declared, list) else [declared]


def bare_reply(answer: Answer) -> Response:
    """An answer as an HTTP reply. Our own refusals are 200, since platforms hide any other from the agent."""
    if answer.is_error and answer.http_status is None:
        return Response.json({"error": answer.result})
    is_json = json_or_text(answer.result) is not answer.result
    content_type = "application/json" if is_json else "text/plain; charset=utf-8"
    headers = {"content-type": content_type, "x-content-type-options": "nosniff"}
    return Response(answer.http_status or 200, answer.result.encode(), headers)
