"""A model's answer, whichever API it came from."""

from dataclasses import dataclass

from dryline.model.base import JsonObject


@dataclass(frozen=True)
class Completion:
    message: JsonObject | None
    """As Chat Completions writes it. None if the answer held none."""
    cut_off: bool
    input_tokens: int
    output_tokens: int


def token_count(usage: JsonObject, key: str) -> int:
    count = usage.get(key)
    return int(count) if isinstance(count, int | float) and 0 < count < 1e12 else 0
