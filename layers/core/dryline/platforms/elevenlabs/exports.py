"""An export from ElevenLabs' JavaScript SDK, which spells the API's fields in camelCase."""

import re
from typing import Any

_KEYED_BY_THE_USER = {
    *("properties", "path_params_schema", "request_headers", "schema_overrides", "data_collection", "nodes", "edges"),
    *("language_presets", "text_translations", "text_behavior_overrides"),
}
_USERS_VALUES = {"dynamic_variable_placeholders", "constant_value"}
_CAMEL_IN_THE_API = {"trueExpression", "falseExpression"}


def in_snake_case(value: Any, field: str = "") -> Any:
    """Respell the fields as the API does. Names that the user chose, such as a tool's arguments, stay as they are."""
    if isinstance(value, list):
        return [in_snake_case(each, field) for each in value]
    if not isinstance(value, dict) or field in _USERS_VALUES:
        return value
    if field in _KEYED_BY_THE_USER:
        return {name: in_snake_case(each) for name, each in value.items()}
    return {_snake(key): in_snake_case(each, _snake(key)) for key, each in value.items()}


def _snake(key: str) -> str:
    return key if key in _CAMEL_IN_THE_API else re.sub("(?<=[a-z0-9])[A-Z]", lambda found: f"_{found[0].lower()}", key)
