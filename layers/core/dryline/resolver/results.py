"""Whether a call was well formed, and whether its result was good."""

from functools import lru_cache
from typing import Any

import jsonschema_rs

from dryline.model.base import JsonObject
from dryline.model.expressions import holds
from dryline.model.ledger import Answer
from dryline.model.mocks import Canned
from dryline.model.tools import Tool
from dryline.model.values import as_text, brief, dotted, json_or_text, to_json
from dryline.resolver.failures import reports_failure

_LONGEST_FULLY_EXPLAINED = 10_000


def is_good(result: str, tool: Tool) -> bool:
    """A tool's own `ok_when` takes the place of the signs that could be misread."""
    value = json_or_text(result)
    if tool.ok_when is not None:
        return not reports_failure(value, strictly=False) and holds(tool.ok_when, value)
    return not reports_failure(value, strictly=tool.kind != "read")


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
