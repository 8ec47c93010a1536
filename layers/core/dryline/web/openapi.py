"""The OpenAPI document, read off the operations."""

from functools import cache
from inspect import Parameter, getdoc
from typing import Any

from pydantic import TypeAdapter

from dryline.model.base import JsonObject, Record
from dryline.operations.base import API_PREFIX, Operation, routes
from dryline.operations.jobs import Job

_REFUSALS = {
    "400": "Bad input. Each line of `error` names a place and a cause.",
    "401": "No key, or one that is unknown or revoked.",
    "403": "The key's role or team does not allow this.",
    "404": "There is no such thing.",
    "409": "Someone else changed it first.",
    "413": "The request is too large.",
    "503": "A model, vendor or store is down. Try again.",
}


class Error(Record):
    error: str


@cache
def document() -> JsonObject:
    adapters: dict[str, TypeAdapter[Any]] = {"error": TypeAdapter(Error)}
    for route in routes():
        adapters[f"{route.name} reply"] = TypeAdapter(Job) if route.job else route.adapter("return")
        adapters |= {f"{route.name} {name}": route.adapter(name) for name in [*route.query, route.body] if name}
    found, definitions = TypeAdapter.json_schemas(
        [(name, "validation", adapter) for name, adapter in adapters.items()],
        ref_template="#/components/schemas/{model}",
    )
    schemas = {name: schema for (name, _), schema in found.items()}
    paths: JsonObject = {}
    for route in routes():
        paths.setdefault(API_PREFIX + route.path, {})[route.method.lower()] = _operation(route, schemas)
    return {
        "openapi": "3.1.0",
        "info": {"title": "Dryline", "version": "1"},
        "paths": paths,
        "security": [{"key": []}],
        "components": {
            "schemas": definitions["$defs"],
            "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}},
            "responses": {status: {"description": why, **_json(schemas["error"])} for status, why in _REFUSALS.items()},
        },
    }


def _json(schema: JsonObject) -> JsonObject:
    return {"content": {"application/json": {"schema": schema}}}


def _operation(route: Operation[..., Any], schemas: JsonObject) -> JsonObject:
    name, required = route.name, {key for key, each in route.parameters.items() if each.default is Parameter.empty}
    parameters = [
        {"name": each, "in": "path", "required": True, "schema": {"type": "string"}} for each in route.path_names
    ]
    parameters += [
        {"name": each, "in": "query", "required": each in required, "schema": schemas[f"{name} {each}"]}
        for each in route.query
    ]
    reply = {"description": "Done."} | ({} if route.status == 204 else _json(schemas[f"{name} reply"]))
    refusals = {status: {"$ref": f"#/components/responses/{status}"} for status in _REFUSALS}
    body = {"requestBody": {"required": True, **_json(schemas[f"{name} {route.body}"])}} if route.body else {}
    return {
        "operationId": name,
        "tags": [route.function.__module__.rpartition(".")[2]],
        "summary": name.replace("_", " ").capitalize(),
        "description": f"{getdoc(route.function) or ''}\n\nLeast role: {route.role}.".strip(),
        "parameters": parameters,
        **body,
        "responses": {str(route.status): reply, **refusals},
    }
