"""What the readers of office files share: decoding, limits on unpacking, and lines that know their place."""

import io
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from dryline.errors import BadInput, TooLarge

_MOST_UNZIPPED_BYTES = 32 * 2**20
MOST_MARKUP_BYTES = 8 * 2**20  # Parsing it takes many times its size in memory.


class Line(NamedTuple):
    place: str
    text: str


def office_text(data: bytes, file: str) -> str:
    """Text in UTF-8, or as Excel and Notepad save it on Windows."""
    from bs4.dammit import UnicodeDammit

    # It tries these in order. A detector that scores them takes some short UTF-8 files for Windows-1252.
    read = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"])
    text = read.unicode_markup or ""
    if text and (read.contains_replacement_characters or (read.original_encoding != "utf-8" and "\0" in text)):
        raise BadInput(f"{file}: this is not readable text. Save the file as UTF-8")
    return text


def numbered(text: str) -> Iterator[Line]:
    """The lines of a text. Of several empty ones, the first is enough."""
    for number, (before, line) in enumerate(pairwise(["", *text.splitlines()]), 1):
        if line.strip() or before.strip():
            yield Line(f"line {number}", line)


def refuse_if_it_unpacks_too_far(data: bytes, file: str, noun: str, markup_limit: int = _MOST_UNZIPPED_BYTES) -> None:
    import zipfile

    parts = zipfile.ZipFile(io.BytesIO(data)).infolist()
    markup = [each for each in parts if "/media/" not in each.filename]
    for counted, limit in ((parts, _MOST_UNZIPPED_BYTES), (markup, markup_limit)):
        if sum(each.file_size for each in counted) > limit:
            raise TooLarge(f"{file}: the {noun} unpacks to more than {limit // 2**20} MB")


def table_line(cells: list[str]) -> str:
    return f"| {' | '.join(cell.replace('|', '/') for cell in cells)} |"
