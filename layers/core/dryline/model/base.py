"""The two kinds of model, and the field types that they share."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Annotated, Any, Self, cast

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    TypeAdapter,
    ValidationError,
    model_validator,
)
from pydantic_core import InitErrorDetails, PydanticCustomError

from dryline.errors import suggestion

type Location = tuple[str | int, ...]
type JsonObject = dict[str, Any]


class Record(BaseModel):
    """Something that Dryline writes and reads back."""

    # Building validators on first use keeps a cold start to the models that it needs.
    model_config = ConfigDict(frozen=True, defer_build=True, serialize_by_alias=True)

    def to_json(self) -> str:
        return self.model_dump_json()

    def replace(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)


@dataclass(frozen=True, slots=True)
class Compact:
    """A record of which a run has thousands. It takes an eighth of the memory of a pydantic model."""

    @classmethod
    def from_json(cls, text: str) -> Self:
        read: Self = _adapter(cast(Any, cls)).validate_json(text)
        return read

    def to_json(self) -> str:
        return _adapter(cast(Any, type(self))).dump_json(self).decode()

    def replace(self, **changes: Any) -> Self:
        return replace(self, **changes)


@cache
def _adapter(kind: type) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


class InputModel(Record):
    """Something that a person writes. Unknown keys are refused, with the nearest right name."""

    model_config = ConfigDict(extra="forbid")

    def to_json(self) -> str:
        return self.model_dump_json(exclude_defaults=True)

    def as_written(self) -> JsonObject:
        """Plain data without the defaults, as it would stand in a file."""
        return self.model_dump(mode="json", exclude_defaults=True)

    @classmethod
    def written_keys(cls) -> set[str]:
        return {field.alias or name for name, field in cls.model_fields.items()}

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        fields = cls.model_fields
        if cls.model_config["extra"] == "forbid" and not data.keys() <= fields.keys():
            known = cls.written_keys()
            refuse([((key,), f"unknown key. {suggestion(str(key), known)}") for key in data if key not in known])
        # A key left empty, such as `mocks:` with nothing below it, means the default.
        return {key: value for key, value in data.items() if value is not None}

    @model_validator(mode="after")
    def _refuse_problems(self) -> Self:
        refuse(list(self.problems()))
        return self

    def problems(self) -> Iterator[tuple[Location, str]]:
        """Mistakes that involve more than one field."""
        return iter(())


def refuse(problems: Sequence[tuple[Location, str]]) -> None:
    """Raise from a validator, keeping each problem's own location."""
    if problems:
        details = [
            InitErrorDetails(type=PydanticCustomError("dryline", "{why}", {"why": why}), loc=where, input=None)
            for where, why in problems
        ]
        raise ValidationError.from_exception_data("input", details)


class TypedNumber(float):
    """A number that remembers its spelling, so that `89.50` in a text field stays "89.50"."""

    spelling: str

    def __new__(cls, spelling: str) -> Self:
        number = super().__new__(cls, spelling)
        number.spelling = spelling
        return number


def _as_typed(value: Any) -> Any:
    if isinstance(value, TypedNumber):
        return value.spelling
    return json.dumps(value) if isinstance(value, int | float) else value


def _listed(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


_NAME = re.compile(r"\w[\w.\-]{0,127}")


def is_name(text: str) -> bool:
    """Whether `text` is safe as one segment of a URL, a key or a file name."""
    return _NAME.fullmatch(text) is not None


def _name(text: str) -> str:
    if not is_name(text):
        raise ValueError(f"{text[:60]!r} cannot be a name: use up to 128 letters, digits, '_', '-' and '.'")
    return text


Text = Annotated[str, BeforeValidator(_as_typed, json_schema_input_type=str | float | bool)]
NonEmptyText = Annotated[Text, Field(min_length=1)]
Name = Annotated[Text, AfterValidator(_name)]
TextList = Annotated[list[NonEmptyText], BeforeValidator(_listed, json_schema_input_type=list[NonEmptyText] | str)]
Names = Annotated[list[Name], BeforeValidator(_listed, json_schema_input_type=list[Name] | str)]
