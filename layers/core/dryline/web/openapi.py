"""The OpenAPI document, read off the routes."""

from collections.abc import Mapping
from inspect import getdoc, signature
from typing import Any

from pydantic import TypeAdapter

from dryline.model.base import JsonObject, Record
from dryline.web.router import PREFIX, Route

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


def document(resources: Mapping[str, list[Route]]) -> JsonObject:
    routes = [(resource, route) for resource, listed in resources.items() for route in listed]
    adapters: dict[str, TypeAdapter[Any]] = {"error": TypeAdapter(Error)}
    for _, route in routes:
        adapters[f"{_name(route)} reply"] = TypeAdapter(signature(route.operation).return_annotation)
        adapters |= {f"{_name(route)} {each.name}": each.adapter for each in [*route.query, route.body] if each}
    found, definitions = TypeAdapter.json_schemas(
        [(name, "validation", adapter) for name, adapter in adapters.items()],
        ref_template="#/components/schemas/{model}",
    )
    schemas = {name: schema for (name, _), schema in found.items()}
    paths: JsonObject = {}
    for resource, route in routes:
        paths.setdefault(PREFIX + route.path, {})[route.method.lower()] = _operation(resource, route, schemas)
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


def _name(route: Route) -> str:
    return route.operation.__name__


def _json(schema: JsonObject) -> JsonObject:
    return {"content": {"application/json": {"schema": schema}}}


def _operation(resource: str, route: Route, schemas: JsonObject) -> JsonObject:
    name = _name(route)
    parameters = [
        {"name": each, "in": "path", "required": True, "schema": {"type": "string"}} for each in route.path_names
    ]
    parameters += [
        {"name": each.name, "in": "query", "required": each.required, "schema": schemas[f"{name} {each.name}"]}
        for each in route.query
    ]
    reply = {"description": "Done."} | ({} if route.status == 204 else _json(schemas[f"{name} reply"]))
    refusals = {status: {"$ref": f"#/components/responses/{status}"} for status in _REFUSALS}
    body = {"requestBody": {"required": True, **_json(schemas[f"{name} {route.body.name}"])}} if route.body else {}
    return {
        "operationId": name,
        "tags": [resource],
        "summary": name.replace("_", " ").capitalize(),
        "description": f"{getdoc(route.operation) or ''}\n\nLeast role: {route.role}.".strip(),
        "parameters": parameters,
        **body,
        "responses": {str(route.status): reply, **refusals},
    }
