"""A check as a case holds it: plain data, which the class of its kind has validated and put in one spelling.

Only the classes in `checks/` give it meaning. So dispatch reads a stored case without importing any of them.
"""

from typing import Annotated, Any

from pydantic import GetJsonSchemaHandler, GetPydanticSchema, PlainValidator, TypeAdapter, ValidationInfo
from pydantic_core import CoreSchema

from dryline.errors import suggestion
from dryline.model.base import InputModel, JsonObject, Location, refuse
from dryline.plugins import CHECKS


def parse_check(written: Any) -> Any:
    """The `Check` that this data or function stands for. Raises `ValidationError`, with each mistake's place."""
    if isinstance(written, InputModel):
        return written
    if callable(written):
        return CHECKS.find("python").of(written)
    if not isinstance(written, dict):
        refuse([((), "expected keys and values")])
    given = {key: value for key, value in written.items() if value is not None}
    CHECKS.load_own()
    kind = _kind_that_fits(given, CHECKS.loaded) or _kind_that_fits(given, CHECKS.all())
    if kind is None:
        refuse(_why_no_kind_fits(given, CHECKS.all()))
    return CHECKS.loaded[kind].model_validate(given)


def _kind_that_fits(given: JsonObject, kinds: dict[str, Any]) -> Any:
    return next((key for key in given if key in kinds and given.keys() <= kinds[key].written_keys()), None)


def _why_no_kind_fits(given: JsonObject, kinds: dict[str, Any]) -> list[tuple[Location, str]]:
    known = {key for each in kinds.values() for key in each.written_keys()}
    if unknown := [key for key in given if key not in known]:
        return [((key,), f"unknown key. {suggestion(str(key), known)}") for key in unknown]
    named = [key for key in given if key in kinds]
    if not named:
        return [((), f"a check needs one of: {', '.join(sorted(writable_checks()))}")]
    if len(named) > 1:
        return [((named[1],), f"'{named[0]}' and '{named[1]}' are two checks: start each with its own '-'")]
    taken = kinds[named[0]].written_keys()
    return [((key,), f"'{named[0]}' does not take '{key}'") for key in given if key not in taken]


def writable_checks() -> dict[str, Any]:
    """The kinds that a file or a form can hold, by key."""
    return {name: each for name, each in CHECKS.all().items() if name != "python"}


def _validate(written: Any, info: ValidationInfo) -> JsonObject:
    # JSON comes from the store, and is taken as it is, even if its plugin is gone. Format 1 wrote out every null.
    is_stored = info.mode == "json" and isinstance(written, dict) and None not in written.values()
    spec: JsonObject = written if is_stored else parse_check(written).as_written()
    return spec


def _json_schema(_: CoreSchema, handler: GetJsonSchemaHandler) -> JsonObject:
    return {"anyOf": [handler(TypeAdapter(each).core_schema) for each in writable_checks().values()]}


def kind_of(check: JsonObject) -> str:
    return next(iter(check))


CheckSpec = Annotated[Any, PlainValidator(_validate), GetPydanticSchema(get_pydantic_json_schema=_json_schema)]
