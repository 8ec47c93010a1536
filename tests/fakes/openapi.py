"""A fake vendor's two duties: hold both sides to the OpenAPI file, if that is at hand, and break down on request."""

import json
import re
import threading
from functools import cache
from importlib import import_module

import jsonschema_rs

from tests.fakes.server import FakeServer, Reply
from tests.support.required import is_expected, shared_file

_FILE = "vendors/specs/{}-openapi.json"


def _mend_vapi(node):
    """As published, Vapi's file rejects its own ordinary payloads."""
    if isinstance(node, list):
        return [_mend_vapi(each) for each in node]
    if not isinstance(node, dict):
        return node
    node = {key: _mend_vapi(value) for key, value in node.items()}
    if isinstance(node.get("oneOf"), list):  # A hook's filter has a field of this name.
        node["anyOf"] = node.pop("oneOf")
    if isinstance(node.get("pattern"), str):
        node["pattern"] = re.sub(r"^/(.*)/\w*$", r"\1", node["pattern"])
    if node.get("type") == "array":
        node.pop("enum", None)
    if node.get("type") == "object" and "enum" in node:
        del node["type"]
    if node.get("required") == []:
        del node["required"]
    return {"anyOf": [node, {"type": "null"}]} if node.get("nullable") is True else node


def _without_newer_kinds(value):
    """ElevenLabs' SDK has these workflow nodes and this tool, and its OpenAPI file does not yet."""
    if isinstance(value, list):
        return [_without_newer_kinds(each) for each in value]
    if not isinstance(value, dict):
        return value
    if value.get("type") in ("say", "update_state") and "label" in value:
        return {"type": "end"}
    if value.get("system_tool_type") == "update_state":
        return {"system_tool_type": "skip_turn"}
    return {key: _without_newer_kinds(each) for key, each in value.items()}


class Spec:
    def __init__(self, vendor):
        self.document = json.loads(shared_file(_FILE.format(vendor)).read_text(encoding="utf-8"))
        self._draft = jsonschema_rs.Draft4Validator if vendor == "vapi" else jsonschema_rs.Draft202012Validator
        if vendor == "vapi":
            self.document = _mend_vapi(self.document)
        self.schemas = schemas = self.document["components"]["schemas"]
        if vendor == "vapi":
            schemas["ToolCallFunction"]["properties"]["arguments"] = {"type": ["string", "object"]}
            for name in [name for name in schemas if re.fullmatch(r"Update\w+PhoneNumberDTO", name)]:
                for key in ("assistantId", "squadId", "workflowId"):  # The file has no way to clear one.
                    schemas[name]["properties"][key] = {"type": ["string", "null"]}
            schemas["OpenAIMessage"]["required"] = ["role"]
            schemas["UserMessage"] = {"anyOf": [schemas["UserMessage"], {"$ref": "#/components/schemas/OpenAIMessage"}]}
        else:
            schemas["DynamicVariablesConfig-Input"] = schemas["DynamicVariablesConfig"]
            schemas["DynamicVariablesConfig-Output"] = schemas["DynamicVariablesConfig"]
        self._validators = {}
        self._lock = threading.Lock()

    def operation(self, method, path):
        # A literal step, such as `create`, wins over a parameter.
        for template in sorted(self.document["paths"], key=lambda each: each.count("{")):
            operations = self.document["paths"][template]
            if method.lower() in operations and re.fullmatch(re.sub(r"\{\w+\}", "[^/]+", template), path):
                return operations[method.lower()]
        raise AssertionError(f"the vendor has no {method} {path}")

    def check(self, schema, value):
        """`schema` is one of the file's, or its name."""
        value = _without_newer_kinds(value)
        schema = {"$ref": f"#/components/schemas/{schema}"} if isinstance(schema, str) else schema
        with self._lock:
            if (key := json.dumps(schema)) not in self._validators:
                whole = {"allOf": [schema], "components": {"schemas": self._reachable(schema, {})}}
                self._validators[key] = self._draft(whole, validate_formats=False)
        for error in self._validators[key].iter_errors(value):
            raise AssertionError(f"{error.instance_path} breaks {key[:100]}: {error.message[:1500]}")

    def _reachable(self, schema, found):
        for name in re.findall(r'"\$ref": "#/components/schemas/([^"]+)"', json.dumps(schema)):
            if name not in found:
                found[name] = self.schemas[name]
                self._reachable(found[name], found)
        return found


spec_of = cache(Spec)


def _json_schema(part):
    return part.get("content", {}).get("application/json", {}).get("schema")


class FakeVendor(FakeServer):
    """`fault(seen, carry_out)` stands between each request and its handling."""

    key = "fictional-vendor-key"

    def __init__(self, vendor):
        super().__init__(lambda seen: self.fault(seen, lambda: self._checked(seen)))
        self.spec = spec_of(vendor) if is_expected(_FILE.format(vendor)) else None
        self.fault = lambda seen, carry_out: carry_out()

    def _checked(self, seen):
        if not self.is_authorized(seen):
            return Reply({"message": "Invalid key"}, 401)
        # ElevenLabs' SDK has these routes, and its OpenAPI file does not yet.
        if seen.path.endswith("/cancel"):
            return {}
        if "/analysis-items/" in seen.path or self.spec is None:
            return self._reply_to(seen)
        operation = self.spec.operation(seen.method, seen.path)
        asked = {pair.partition("=")[0] for pair in seen.query.split("&") if pair}
        assert asked <= {each["name"] for each in operation.get("parameters", ())}
        if schema := _json_schema(operation.get("requestBody", {})):
            self.spec.check(schema, seen.json)
        reply = self._reply_to(seen)
        if reply.status < 300 and (schema := _json_schema(operation["responses"][str(reply.status)])):
            self.spec.check(schema, reply.body)
        return reply

    def _reply_to(self, seen):
        reply = self.handle(seen)
        return reply if isinstance(reply, Reply) else Reply(reply)

    def check(self, schema, value):
        if self.spec:
            self.spec.check(schema, value)

    def sent(self, method, path=""):
        return [seen for seen in self.requests if seen.method == method and seen.path.endswith(path)]


def mcp_sdk():
    """A vendor's MCP client is the official one here. It is slow to import, and few tests need it."""
    return import_module("tests.support.mcp_sdk")
