"""Reading what keeps tests from production straight out of a team's files, whatever mistakes they hold."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from pydantic import ValidationError

from dryline.dispatch.team_cache import UnstoredEdits
from dryline.errors import BadInput
from dryline.formats.files import read_text
from dryline.formats.folder import Folder
from dryline.formats.yaml_text import parse_yaml
from dryline.model.base import JsonObject
from dryline.model.team import TestLine
from dryline.model.values import leaves, object_at

_ROUTES = ("tools", "dispatcher", "extends")
_PHONE = re.compile(r"(?<![\w-])[+(]?\d[\d ().-]{5,18}\d(?![\w-])")


def unstored_edits(folder: Folder) -> UnstoredEdits:
    """`folder` is as it was last taken up. Its files are read again."""
    numbers, lines, changes_routes = list[str](), list[TestLine](), False
    for document in folder.team_file.documents:
        try:
            text = read_text(Path(document.name))
        except BadInput:
            continue  # An editor has moved it aside for a moment.
        numbers += _phones_under("test_numbers", text)
        lines += _lines_in(text)
        changes_routes |= any(_setting(key, text) != _setting(key, document.text) for key in _ROUTES)
    phone = folder.team.locale.phone
    return UnstoredEdits([*filter(phone, numbers)], [line for line in lines if phone(line.number)], changes_routes)


def _blocks(key: str, text: str) -> list[str]:
    """Each place where the key is set, with the lines that belong to it."""
    return re.findall(rf"^[ \t]?{key}\s*:.*(?:\n(?:[ \t\r#\]}}\"'+(\d-].*|$))*", text, re.MULTILINE)


@lru_cache(maxsize=16)
def _parsed(text: str) -> JsonObject | None:
    """Once for all the keys, since a caller may be waiting."""
    with suppress(BadInput):
        return object_at(parse_yaml(text, "team.yaml").data)
    return None


def _setting(key: str, text: str) -> object:
    """Its value, or else its text."""
    if (whole := _parsed(text)) is not None:
        return whole.get(key)
    blocks = _blocks(key, text)
    return blocks if (part := _parsed("\n".join(blocks))) is None else part.get(key)


def _lines_in(text: str) -> Iterator[TestLine]:
    """Whole where they can be read, since a call may give only its line's id."""
    listed = _setting("test_lines", text)
    for each in listed if isinstance(listed, list) else [listed]:
        with suppress(ValidationError):
            yield TestLine.model_validate(each)
    yield from (TestLine(number=each) for each in _phones_under("test_lines", text))


def _phones_under(key: str, text: str) -> Iterator[str]:
    for path, leaf in leaves([_setting(key, text)]):
        if "phone_number_id" not in path:
            yield from _PHONE.findall(re.sub("#.*", "", str(leaf)))
