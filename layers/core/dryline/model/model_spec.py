"""A language model, and how to reach it."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from dryline.model.base import Authored, JsonObject, Line
from dryline.model.tools import Url


class Price(Authored):
    """US dollars for a million tokens."""

    input: float = Field(ge=0)
    output: float = Field(ge=0)


class ModelSpec(Authored):
    name: Line
    base_url: Url | None = None
    api_key: Line | None = None
    options: JsonObject = Field(default_factory=dict)
    """Added to every request, such as `temperature` or `reasoning_effort`."""
    price: Price | None = None
    timeout_seconds: float = Field(120, gt=0, le=300)


def _named(value: Any) -> Any:
    return {"name": value} if isinstance(value, str) else value


ModelChoice = Annotated[ModelSpec, BeforeValidator(_named, json_schema_input_type=ModelSpec | str)]
