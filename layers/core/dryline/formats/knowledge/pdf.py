"""A PDF, as lines of Markdown. It has no tables, only words in places, so the columns are found from the gaps."""

import io
import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any
from unicodedata import normalize

from dryline.errors import BadInput, TooLarge
from dryline.formats.knowledge.documents import MOST_MARKUP_BYTES, Line, raised, refuse_if_repeated_too_far, table_line
from dryline.formats.knowledge.passages import Passage, block_named
from dryline.formats.knowledge.time_limit import Deadline, read_in_time
from dryline.model.knowledge import MONEY

type Cells = list[re.Match[str]]

_MOST_PAGES, _MOST_COLUMNS = 200, 200
_SECONDS_A_PAGE = 0.1  # On top of any file's time. A page full of text takes half of this, and one of prices all.
_CELL = re.compile(r"\S+(?: {1,2}\S+)*")
_BULLET = re.compile(r"^\s*([-•\uf0b7]|\d{1,2}[.)])\s+")
_LIGATURES = {code: normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}  # Such as "ffi" in "office".
_PAGE_NUMBER = re.compile(r"(?i)p[aá]g(?:e|ina)\s+\d+(?:\s+(?:of|de|/)\s+\d+)?")
_SUPERSCRIPT = 0.85  # Of the size of the text before it, at most.
_NO_TEXT = "This page has no text. If it is a scan or a picture, type in what it says."
_WRAPPED = "A cell here runs over several lines, so its row is not clear. Add the table as Word or Excel."


@dataclass
class _Row:
    place: str
    cells: list[str]
    is_unclear: bool = False


def read_pdf(data: bytes, file: str) -> tuple[list[Line], list[Passage]]:
    """The lines that can be read, and a passage for each page or row that cannot."""
    pages = {f"page {number}": text for number, text in enumerate(_pages(data, file), 1)}
    unread = [Passage(file, "facts", "", place=place, doubt=_NO_TEXT) for place in pages if not pages[place].strip()]
    split = [
        (place, cells)
        for place, page in pages.items()
        for line in _without_its_number(page.translate(_LIGATURES))
        if (cells := list(_CELL.finditer(_BULLET.sub("- ", line))))
    ]
    lines = []
    for rows in _tables(split):
        for row in rows:
            text = " ".join(" ".join(row.cells).split())
            if row.is_unclear:
                unread.append(Passage(file, "facts", text, place=row.place, doubt=_WRAPPED))
            else:
                lines.append(Line(row.place, table_line(row.cells) if len(rows) > 1 else text))
    return lines, unread


def _pages(data: bytes, file: str) -> list[str]:
    """Each page's text, spaced as it is on the page so that a table keeps its columns."""
    import pypdf
    import pypdf._cmap

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)  # It logs every flaw that it works around.
    pypdf._cmap.MAX_CMAP_STRING_BYTES_LIMIT = 64  # By default a font may make one byte into 256 letters.

    def read(deadline: Deadline) -> list[str]:
        pages, size = [], 0
        reader = pypdf.PdfReader(io.BytesIO(data))
        if len(reader.pages) > _MOST_PAGES:
            raise TooLarge(f"{file}: the PDF has more than {_MOST_PAGES} pages")
        for page in reader.pages:
            if (content := page.get_contents()) is None:
                pages.append("")
            elif (size := size + len(content.get_data())) > MOST_MARKUP_BYTES:
                raise TooLarge(f"{file}: the PDF's pages unpack to more than {MOST_MARKUP_BYTES // 2**20} MB")
            else:
                pages.append(_text_of(page))
                refuse_if_repeated_too_far(sum(map(len, pages)), file)
                deadline.at += _SECONDS_A_PAGE
        return pages

    try:
        pages = read_in_time(file, read)
    except BadInput:
        raise
    except pypdf.errors.LimitReachedError:
        raise TooLarge(f"{file}: a page or font holds too much to read. Save its words as text") from None
    except Exception:  # A damaged or locked PDF can fail anywhere in the reader.
        raise BadInput(f"{file}: not a readable PDF. Save it again, with no password") from None
    if not any(map(str.strip, pages)):
        raise BadInput(f"{file}: this PDF has no text, so it may be a scan. Use the file that it was printed from")
    return pages


def _text_of(page: Any) -> str:
    text: str = page.extract_text(extraction_mode="layout", layout_mode_space_vertically=False)
    runs: list[tuple[str, float]] = []

    def note(run: str, place: list[float], within: list[float], _: object, size: float) -> None:
        runs.extend([(run.strip(), abs(size * place[3] * within[3]))] if run.strip() else [])

    if MONEY.search(text):  # The layout knows no sizes, and joins a superscript to its price.
        page.extract_text(visitor_text=note)
    for (before, full), (digits, size) in pairwise(runs):
        if digits.isdecimal() and size < _SUPERSCRIPT * full and before[-1].isdecimal():
            price = before.split()[-1]
            text = re.sub(rf"{re.escape(price)}{digits}(?!\d)", price.replace("\\", "\\\\") + raised(digits), text)
    return text


def _without_its_number(page: str) -> list[str]:
    lines = page.strip("\n").splitlines()
    ends = (0, len(lines) - 1)
    return [line for at, line in enumerate(lines) if not (at in ends and _PAGE_NUMBER.fullmatch(line.strip()))]


def _tables(lines: list[tuple[str, Cells]]) -> Iterator[list[_Row]]:
    """Neighbouring lines with wide gaps in them, in the columns of the first. Any other line comes alone."""
    at = 0
    while at < len(lines):
        place, head = lines[at]
        rows, after_fragment = [_Row(place, [cell[0] for cell in head])], False
        at += 1
        while len(head) > 1 and at < len(lines):
            place, cells = lines[at][0], _split_at_columns(lines[at][1], head)
            row, above = _Row(place, _in_columns(cells, head)), rows[-1]
            below = _in_columns(lines[at + 1][1], head) if at + 1 < len(lines) else ["the end"]
            pairs = list(zip(above.cells, row.cells, strict=True))
            if all(before and cell[0].islower() for before, cell in pairs if cell) and not all(row.cells):
                above.cells = [f"{before} {cell}".strip() for before, cell in pairs]  # A sentence goes on.
            elif row.cells[0] and len(cells) > 1:
                row.is_unclear, after_fragment = after_fragment, False
                rows.append(row)
            elif place == above.place and not (row.cells[0] and below[0]):
                # Part of a row. Programs align cells to the top, the middle or the bottom, so it may be either's.
                above.is_unclear |= len(rows) > 1 and any(before and cell for before, cell in pairs)
                row.is_unclear = after_fragment = True
                rows.append(row)
            elif _is_a_subheading(row, lines[at + 1 : at + 2]):
                rows.append(row)
            else:
                break
            at += 1
        yield rows


def _is_a_subheading(row: _Row, following: list[tuple[str, Cells]]) -> bool:
    """Such as "Heating" within a price list, whose columns go on below it."""
    goes_on = any(len(cells) > 1 and MONEY.search(cells[-1][0]) for _, cells in following)
    return goes_on and not block_named(row.cells[0]) and not re.search(r"[\d.:]", row.cells[0])


def _split_at_columns(cells: Cells, head: Cells) -> Cells:
    """Two spaces part two cells only where a column starts, as after a number that is aligned to the right."""
    starts = {each.start() + off for each in head for off in (-1, 0, 1)}
    split: Cells = []
    for cell in cells:
        cuts = [cell.start() + gap.end() for gap in re.finditer("  ", cell[0]) if cell.start() + gap.end() in starts]
        spans = pairwise([cell.start(), *cuts, cell.end()])
        split += (each for span in spans for each in _CELL.finditer(cell.string, *span))
    return split if len(split) <= len(head) else cells


def _in_columns(cells: Cells, head: Cells) -> list[str]:
    if len(cells) == len(head):
        return [cell[0] for cell in cells]
    columns: list[list[str]] = [[] for _ in head]
    for cell in cells:
        gaps = [min(abs(cell.start() - each.start()), abs(cell.end() - each.end())) for each in head[:_MOST_COLUMNS]]
        columns[0 if cell.start() <= head[0].start() else gaps.index(min(gaps))].append(cell[0])
    return [" ".join(each) for each in columns]
