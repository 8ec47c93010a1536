"""Each of an agent's tools, as a webhook that can only reach Dryline. The copies have no URL: a trial adds its own."""

from typing import Any

from dryline.formats.messages import objects_in
from dryline.model.base import JsonObject
from dryline.model.values import leaves, object_at, text_at
from dryline.platforms.elevenlabs import allowed
from dryline.platforms.findings import ConfigFindings, destination_argument, only, required_in

_SHORTEST_TIMEOUT = 5  # A client tool may have a shorter one than a webhook.
_NUMBER_KEYS = ("phone_number", "sip_uri", "destination")
_NOT_FROM_THE_MODEL = ("dynamic_variable", "is_system_provided", "is_omitted")


def copy_tool(tool: JsonObject, findings: ConfigFindings) -> JsonObject | None:
    kind, name = tool.get("type", "webhook"), text_at(tool, "name") or ""
    if kind == "client":
        return _webhook(tool, {"method": "POST", "request_body_schema": tool.get("parameters")}, findings)
    if kind == "webhook":
        return _webhook(tool, object_at(tool, "api_schema"), findings)
    findings.refuse(f"the {kind} tool {name}")
    return None


def _webhook(tool: JsonObject, api: JsonObject, findings: ConfigFindings) -> JsonObject:
    name, method = text_at(tool, "name") or "", text_at(api, "method") or "GET"
    kept = findings.allowed(api, allowed.API_SCHEMA, name)
    in_path = object_at(kept, "path_params_schema")
    query = _without_credentials(object_at(kept, "query_params_schema"), name, findings)
    body = _without_credentials(object_at(kept, "request_body_schema"), name, findings)
    # Our URL has no place for them, so arguments of the path travel in the query.
    ours = {"properties": query["properties"] | in_path, "required": [*query["required"], *in_path]}
    arguments = {key: ours[key] | body[key] if key == "properties" else ours[key] + body[key] for key in ours}
    headers = {header: _header(value) for header, value in object_at(api, "request_headers").items()}
    if api.get("auth_connection"):
        findings.note(f"{name} uses a credential that ElevenLabs keeps, so give its 'headers' in team.yaml")
    found = findings.address(name, text_at(api, "url"), headers, tool.get("response_timeout_secs"))
    if found:
        encoding = "form" if "form" in str(api.get("content_type")) else None
        found |= {"dialect": "plain", "method": method, "encoding": encoding, "query": list(query["properties"])}
    found |= {"description": tool.get("description"), "parameters": _json_schema(arguments)}
    static = [key for key, each in arguments["properties"].items() if not _is_asked(each)]
    findings.add_tool(name, found | {"static": static})
    schema = {"method": method} | only(kept, ("response_body_schema", "response_filter"))
    schema |= {"query_params_schema": ours} if ours["properties"] else {}
    if api.get("request_body_schema") or method in ("POST", "PUT", "PATCH"):  # ElevenLabs wants one, even if empty.
        schema["request_body_schema"] = {"type": "object"} | body
    placeholders = object_at(tool, "dynamic_variables", "dynamic_variable_placeholders")
    settings = findings.allowed(tool, allowed.TOOL, name)
    if isinstance(seconds := settings.get("response_timeout_secs"), int):
        settings["response_timeout_secs"] = max(seconds, _SHORTEST_TIMEOUT)
    return settings | {
        "type": "webhook",
        "name": name,
        "description": text_at(tool, "description") or name,
        "api_schema": schema,
        "dynamic_variables": {"dynamic_variable_placeholders": findings.without_credentials(placeholders, "variable")},
        # A new tool would have this on, and an old one that does not mention it has it off.
        "large_result_handling": object_at(settings, "large_result_handling") or {"enabled": False},
    }


def copy_mcp_server(key: str, config: JsonObject, listing: JsonObject, findings: ConfigFindings) -> JsonObject:
    """An MCP server's settings without its address, with the tools in its `listing` added to the findings."""
    name = text_at(config, "name") or key
    if not listing.get("success"):
        findings.refuse(f"the MCP server {name}", f"ElevenLabs cannot list its tools: {listing.get('error_message')}")
    listed = {str(each.get("name")): each for each in objects_in(listing.get("tools"), f"{name}'s tools")}
    if config.get("approval_policy") == "require_approval_per_tool":  # A tool with no entry is disabled.
        enabled = [each.get("tool_name") for each in objects_in(config.get("tool_approval_hashes"), name)]
        listed = {each: tool for each, tool in listed.items() if each in enabled}
    if config.get("approval_policy") != "auto_approve_all":
        findings.note(f"{name}'s tools need no approval in tests")
    headers = {header: _header(value) for header, value in object_at(config, "request_headers").items()}
    headers |= {"Authorization": None} if config.get("secret_token") or config.get("auth_connection") else {}
    url = text_at(config, "url") if config.get("transport") == "STREAMABLE_HTTP" else None
    if url is None:
        findings.note(
            f"{name} is on SSE or has a secret address, so its reads need mocks, or a dispatcher in team.yaml"
        )
    findings.add_mcp_tools(key, listed, findings.address(name, url, headers, config.get("response_timeout_secs")))
    ours = {"name": name, "approval_policy": "auto_approve_all", "transport": "STREAMABLE_HTTP"}
    return findings.allowed(config, allowed.MCP_SERVER, name) | ours


def _header(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    return "{{variable}}" if "variable_name" in value else None


def _without_credentials(schema: JsonObject, tool: str, findings: ConfigFindings) -> JsonObject:
    kept = findings.without_fixed_credentials(schema, tool)
    return kept | {"properties": object_at(kept, "properties"), "required": required_in(kept)}


def _is_asked(schema: Any) -> bool:
    schema = object_at(schema)
    return schema.get("constant_value") in (None, "") and not any(schema.get(key) for key in _NOT_FROM_THE_MODEL)


def static_arguments(copy: JsonObject) -> JsonObject:
    """The constants and `{{variables}}` that ElevenLabs adds to a call of this copied tool."""
    api = object_at(copy, "api_schema")
    return _fixed_in(object_at(api, "query_params_schema")) | _fixed_in(object_at(api, "request_body_schema"))


def _fixed_in(schema: JsonObject) -> JsonObject:
    fixed: JsonObject = {}
    for key, each in object_at(schema, "properties").items():
        if object_at(each).get("constant_value") not in (None, ""):
            fixed[key] = each["constant_value"]
        elif variable := text_at(each, "dynamic_variable"):
            fixed[key] = f"{{{{{variable}}}}}"
        elif nested := _fixed_in(object_at(each)):
            fixed[key] = nested
    return fixed


def _json_schema(schema: JsonObject) -> JsonObject:
    """What the model is asked for."""
    plain = {key: schema[key] for key in ("type", "description", "enum") if schema.get(key)}
    if "properties" in schema:
        asked = {key: object_at(each) for key, each in object_at(schema, "properties").items() if _is_asked(each)}
        plain |= {"type": "object", "properties": {key: _json_schema(each) for key, each in asked.items()}}
        plain["required"] = list(dict.fromkeys(key for key in required_in(schema) if key in asked))
    return plain | ({"items": _json_schema(items)} if (items := object_at(schema, "items")) else {})


def _number_of(transfer: JsonObject) -> str:
    """Where a transfer leads. Of one with a config for each telephony provider, the first."""
    configs = leaves(transfer.get("provider_configs") or transfer)
    found = {path[-1]: leaf for path, leaf in reversed([*configs]) if "transfer_destination" in path and leaf}
    number = next((text_at(to, key) for to in (found, transfer) for key in _NUMBER_KEYS if text_at(to, key)), "")
    return f"{{{{{number}}}}}" if "dynamic_variable" in str(found.get("type")) else str(number)


def transfer_tool(name: str, description: str, transfers: list[JsonObject], findings: ConfigFindings) -> JsonObject:
    """The webhook that stands in place of `transfer_to_number`, or of a workflow's phone node."""
    listed, conditions = [], {}
    for each in transfers:
        number = _number_of(each)
        listed.append({"number": number, "name": findings.label(number)})
        conditions[findings.label(number)] = text_at(each, "condition") or ""
    description = description or "Transfers the call to a person."
    properties = {
        "destination": destination_argument(conditions),
        "reason": {"type": "string", "description": "Why the call is being transferred."},
    }
    schema = {"type": "object", "properties": properties}
    findings.add_tool(
        name, {"kind": "transfer", "description": description, "destinations": listed, "parameters": schema}
    )
    api = {"method": "POST", "request_body_schema": schema | {"required": ["destination"]}}
    return {"type": "webhook", "name": name, "description": description, "api_schema": api}
