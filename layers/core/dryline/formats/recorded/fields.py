"""Values that a recording may lack."""

from datetime import UTC, datetime
from typing import Any

from dryline.formats.tool_calls import object_at
from dryline.model.errors import BadInput
from dryline.model.values import brief


def objects_in(value: Any, where: str) -> list[Any]:
    """A list of objects, or nothing. Anything else is refused, since skipping it would drop part of the call."""
    if not isinstance(value, list | None):
        raise BadInput(f"{where} must be a list, not {brief(value, 60)}")
    for index, each in enumerate(value or ()):
        if not isinstance(each, dict):
            raise BadInput(f"{where}[{index}] must be an object, not {brief(each, 60)}")
    return value or []


def number_at(value: Any, *path: str) -> float | None:
    found = object_at(value, *path[:-1]).get(path[-1])
    return float(found) if isinstance(found, int | float) and abs(found) < 1e18 else None


def moment(value: Any, where: str) -> datetime | None:
    """From ISO text or Unix seconds."""
    if value in (None, ""):
        return None
    try:
        found = datetime.fromisoformat(value) if isinstance(value, str) else datetime.fromtimestamp(value, UTC)
    except (ValueError, TypeError, OverflowError, OSError):
        found = None
    if found is None or not 1970 <= found.year < 3000:
        raise BadInput(f"{where} must be a time, such as 2027-07-04T21:30:00Z, not {brief(value, 60)}")
    return found if found.tzinfo else found.replace(tzinfo=UTC)
