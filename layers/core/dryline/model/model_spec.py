"""A language model, and how to reach it."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, ValidatorFunctionWrapHandler, WrapValidator

from dryline.model.base import Authored, JsonObject, Line
from dryline.model.secrets import REFERENCE
from dryline.model.tools import Headers, Url


class Price(Authored):
    """US dollars for a million tokens."""

    input: float = Field(ge=0)
    output: float = Field(ge=0)


def _with_references(value: Any, check: ValidatorFunctionWrapHandler) -> Any:
    """A `${NAME}` may stand for any part of an address, or for the whole of it."""
    if not isinstance(value, str) or not REFERENCE.search(value):
        return check(value)
    check(("https://" if REFERENCE.match(value) else "") + REFERENCE.sub("1", value))
    return value


class ModelSpec(Authored):
    name: Line
    base_url: Annotated[Url, WrapValidator(_with_references)] | None = None
    api_key: Line | None = None
    headers: Headers = Field(default_factory=dict)
    """Sent with every request."""
    api: Literal["responses", "chat"] | None = None
    """OpenAI's Responses API, or Chat Completions. By default the address, or a refusal, tells."""
    options: JsonObject = Field(default_factory=dict)
    """Added to every request, such as `temperature` or `reasoning_effort`."""
    price: Price | None = None
    timeout_seconds: float = Field(120, gt=0, le=300)


def _named(value: Any) -> Any:
    return {"name": value} if isinstance(value, str) else value


ModelChoice = Annotated[ModelSpec, BeforeValidator(_named, json_schema_input_type=ModelSpec | str)]
