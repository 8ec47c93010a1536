"""Finding the JSON in a reply from an endpoint that does not hold a model to a schema."""

import re
from contextlib import suppress
from typing import Any

from dryline.model.errors import BadInput
from dryline.model.values import parse_json
from dryline.speech.thinking import CLOSING_MARK, without_thinking

_FENCE = re.compile(r"```(?:json)?(.*)```", re.IGNORECASE | re.DOTALL)


def json_in(text: str, what: str) -> Any:
    """The JSON that a reply holds: bare, in a code fence, after thinking or amid prose. Raises `BadInput` for none."""
    # The JSON may itself quote a thinking mark, so marks are taken out only if it cannot be read with them in.
    for whole in (text, CLOSING_MARK.split(text, maxsplit=1)[-1]):
        fenced = _FENCE.fullmatch(whole.strip())
        with suppress(BadInput):
            return parse_json(fenced[1] if fenced else whole, what)
    said = without_thinking(text)
    if fenced := _FENCE.search(said):
        said = fenced[1]
    start, end = said.find("{"), said.rfind("}")
    return parse_json(said[start : end + 1] if 0 <= start < end else said, what)
