"""Whether a call was well formed, and whether its result was good."""

import re
from functools import lru_cache
from typing import Any

import jsonschema_rs

from dryline.model.base import JsonObject
from dryline.model.expressions import holds
from dryline.model.ledger import Answer
from dryline.model.mocks import Canned
from dryline.model.tools import Tool
from dryline.model.values import as_text, brief, dotted, json_or_text, to_json

_LONGEST_FULLY_EXPLAINED = 10_000
_ERROR_TEXT = re.compile(r"[\s\ufeff]*(Error|ERROR|error:)")


def is_good(result: str, tool: Tool) -> bool:
    value = json_or_text(result)
    return not _reports_failure(value) and (tool.ok_when is None or holds(tool.ok_when, value))


def _reports_failure(value: Any) -> bool:
    if isinstance(value, str):
        inner = json_or_text(value)  # A framework encodes again what a handler has already encoded.
        return bool(_ERROR_TEXT.match(value)) or (isinstance(inner, dict) and _reports_failure(inner))
    return isinstance(value, dict) and bool(value.get("error") or value.get("success") is False)


def canned_answer(canned: Canned, tool: Tool) -> Answer:
    if canned.error is not None:
        return Answer.error(canned.error)
    result = as_text(canned.result)
    return Answer(result=result, ok=is_good(result, tool))


def schema_violation(args: JsonObject, tool: Tool) -> str | None:
    if tool.parameters is None:
        return None
    # The platform's own arguments count only where the schema speaks of them too.
    added = set(tool.static).difference(tool.parameters.get("properties", ()))
    checked = {name: value for name, value in args.items() if name not in added}
    validator = _validator(to_json(tool.parameters))
    try:
        validator.validate(checked)
        return None
    except jsonschema_rs.ValidationError as first:
        # Each error holds its own copy of the path and the value, so those of large arguments could fill memory.
        errors = validator.iter_errors(checked) if len(to_json(checked)) < _LONGEST_FULLY_EXPLAINED else [first]
    found = [f"{dotted(tuple(error.instance_path)) or 'arguments'}: {error.message}" for error in errors]
    return brief("; ".join(found), 400)


@lru_cache(maxsize=1024)
def _validator(schema: str) -> Any:
    return jsonschema_rs.validator_for(schema, offline=True)
