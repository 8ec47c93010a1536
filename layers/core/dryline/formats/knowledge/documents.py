"""What the readers of office files share: decoding, limits on unpacking, and lines that know their place."""

import io
import re
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

from dryline.errors import BadInput, TooLarge

type Row = list[str]
type Placed = tuple[str, Row]

_MOST_UNZIPPED_BYTES = 32 * 2**20
MOST_MARKUP_BYTES = 8 * 2**20  # Parsing it takes many times its size in memory.
NUMBERED = re.compile(r"^\**\d{1,2}[.)] ")
RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹"
_RAISING = str.maketrans("0123456789", RAISED)


class Line(NamedTuple):
    place: str
    text: str


def raised(text: str) -> str:
    """A superscript as characters of its own, so that $89 with a footnote is not $891."""
    return text.translate(_RAISING)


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


def unpacked(
    data: bytes, file: str, noun: str, held_whole: str = "", edit: Callable[[bytes], bytes] = bytes
) -> io.BytesIO:
    """An office file's zip, uncompressed and with its pictures emptied, so that no part is larger than it says.

    The parts with `held_whole` in their names are parsed all at once, and so have the lower limit.
    """
    import zipfile

    source, copy = zipfile.ZipFile(io.BytesIO(data)), io.BytesIO()
    parts = source.infolist()
    markup = {each for each in parts if "/media/" not in each.filename}
    held = [each for each in markup if held_whole in each.filename]
    for counted, limit in ((parts, _MOST_UNZIPPED_BYTES), (held, MOST_MARKUP_BYTES)):
        if sum(each.file_size for each in counted) > limit:
            raise TooLarge(f"{file}: the {noun} unpacks to more than {limit // 2**20} MB")
    with zipfile.ZipFile(copy, "w") as target:
        for each in {each.filename: each for each in parts}.values():
            # The standard allows neither of these, and either can multiply a part's size without bound.
            if each.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise ValueError("it is compressed in an unknown way")
            content = source.open(each).read(each.file_size) if each in markup else b""
            if b"<!ENTITY" in content.replace(b"\0", b""):
                raise ValueError("it declares XML entities")
            target.writestr(each.filename, edit(content))
    return copy


def refuse_if_repeated_too_far(characters: int, file: str) -> None:
    """A text is stored once, however many cells or notes show it."""
    if characters > MOST_MARKUP_BYTES:
        raise TooLarge(f"{file}: its text comes to more than {MOST_MARKUP_BYTES // 2**20} MB")


def table_line(cells: list[str]) -> str:
    return f"| {' | '.join(cell.replace('|', '/') for cell in cells)} |"
