"""A PDF, as lines of Markdown. It has no tables, only words in places, so the columns are found from the gaps."""

import io
import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise, takewhile

from dryline.errors import BadInput, TooLarge
from dryline.formats.knowledge.documents import MOST_MARKUP_BYTES, Line, refuse_if_repeated_too_far, table_line
from dryline.formats.knowledge.passages import Passage, block_named
from dryline.formats.knowledge.pdf_columns import in_reading_order, unwrapped
from dryline.formats.knowledge.pdf_headings import heading_levels
from dryline.formats.knowledge.pdf_page import Cell, page_lines
from dryline.formats.knowledge.time_limit import Deadline, read_in_time
from dryline.model.knowledge import MONEY

type Cells = list[Cell]

_MOST_PAGES, _MOST_COLUMNS = 200, 200
_SECONDS_A_PAGE = 0.1  # On top of any file's time. A page full of prices takes all of this.
_SAMPLE_ROWS = 20
_BULLET = re.compile(r"([-•\uf0b7]|\d{1,2}[.)])( |$)")
_CODE = re.compile(r"\d{4,6}\b")
# A page's number, or what a browser prints in the margins: the time and title, or the address and page.
_MARGIN = re.compile(r"(?i)p[aá]g(?:e|ina)\s+\d+(?:\s+(?:of|de|/)\s+\d+)?|\d+/\d+/\d+, \d+:\d\d\b.*|[a-z]+:\S+ \d+/\d+")
_NO_TEXT = "This page has no text. If it is a scan or a picture, type in what it says."
_WRAPPED = (
    "A cell here runs over several lines, so its row is not clear. Correct it as text, or add the table as Excel."
)


@dataclass
class _Row:
    place: str
    cells: list[str]
    is_unclear: bool = False
    level: int = 0
    """As a heading."""


def read_pdf(data: bytes, file: str, *, with_unclear_rows: bool = False) -> tuple[list[Line], list[Passage]]:
    """The lines that can be read, and a passage for each page or row that cannot."""
    pages = {f"page {number}": page for number, page in enumerate(_pages(data, file), 1)}
    unread = [Passage(file, "facts", "", place=place, doubt=_NO_TEXT) for place, page in pages.items() if not page]
    listed = ((place, _as_list_item(cells)) for place, page in pages.items() for cells in _without_margins(page))
    split = [(place, cells) for place, cells in listed if any(cell.text for cell in cells)]
    lines = []
    for rows in _tables(split):
        for row in rows:
            text = " ".join(" ".join(row.cells).split())
            if row.is_unclear and not with_unclear_rows:
                unread.append(Passage(file, "facts", text, place=row.place, doubt=_WRAPPED))
            else:
                alone = f"{'#' * row.level} {text.removeprefix('- ')}" if row.level else text
                lines.append(Line(row.place, table_line(row.cells) if len(rows) > 1 else alone))
    return unwrapped(lines), unread


def _pages(data: bytes, file: str) -> list[list[Cells]]:
    import pypdf
    import pypdf._cmap

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)  # It logs every flaw that it works around.
    pypdf._cmap.MAX_CMAP_STRING_BYTES_LIMIT = 64  # By default a font may make one byte into 256 letters.

    def read(deadline: Deadline) -> list[list[Cells]]:
        pages: list[list[Cells]] = []
        size = characters = 0
        reader = pypdf.PdfReader(io.BytesIO(data))
        if len(reader.pages) > _MOST_PAGES:
            raise TooLarge(f"{file}: the PDF has more than {_MOST_PAGES} pages")
        for page in reader.pages:
            if (content := page.get_contents()) is None:
                pages.append([])
            elif (size := size + len(content.get_data())) > MOST_MARKUP_BYTES:
                raise TooLarge(f"{file}: the PDF's pages unpack to more than {MOST_MARKUP_BYTES // 2**20} MB")
            else:
                pages.append(in_reading_order(page_lines(page)))
                characters += sum(len(cell.text) for line in pages[-1] for cell in line)
                refuse_if_repeated_too_far(characters, file)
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
    if not any(pages):
        raise BadInput(f"{file}: this PDF has no text, so it may be a scan. Use the file that it was printed from")
    return pages


def _without_margins(page: list[Cells]) -> list[Cells]:
    ends = (0, len(page) - 1)
    return [line for at, line in enumerate(page) if not (at in ends and _MARGIN.fullmatch(_joined(line)))]


def _as_list_item(cells: Cells) -> Cells:
    """A bullet or a number is part of the text after it, however wide the gap."""
    if not (bullet := _BULLET.match(cells[0].text)):
        return cells
    taken = 1 if bullet[2] else 2
    text = _joined(cells[:taken])[bullet.end(1) :].strip()
    return [cells[0]._replace(text=text and f"- {text}"), *cells[taken:]]


def _joined(cells: Cells) -> str:
    return " ".join(cell.text for cell in cells)


def _tables(lines: list[tuple[str, Cells]]) -> Iterator[list[_Row]]:
    """Neighbouring lines with wide gaps in them, in the columns of the first. Any other line comes alone."""
    at, levels = 0, heading_levels([cells for _, cells in lines])
    while at < len(lines):
        place, head = lines[at]
        following = lines[at + 1][1] if at + 1 < len(lines) else []
        head = _as_a_head(head, following)
        rows, after_fragment = [_Row(place, [cell.text for cell in head], level=levels[at])], False
        at += 1
        sample = _first_full_row(head, [cells for _, cells in lines[at : at + _SAMPLE_ROWS]])
        while len(head) > 1 and at < len(lines):
            place, cells = lines[at][0], _split_at_columns(lines[at][1], head)
            sample = cells if len(cells) == len(head) else sample
            row, above = _Row(place, _in_columns(cells, head, sample)), rows[-1]
            below = _in_columns(lines[at + 1][1], head, sample) if at + 1 < len(lines) else ["the end"]
            pairs = list(zip(above.cells, row.cells, strict=True))
            if all(before and cell[0].islower() for before, cell in pairs if cell) and not all(row.cells):
                above.cells = [f"{before} {cell}".strip() for before, cell in pairs]  # A sentence goes on.
            elif (row.cells[0] and len(cells) > 1) or _are_lists_of_codes([*sample, *cells]):
                row.is_unclear, after_fragment = after_fragment, False
                rows.append(row)
            elif (
                place == above.place
                and not levels[at]
                and (not (row.cells[0] and below[0]) or _runs_into_a_row(above, lines[at + 1 : at + _SAMPLE_ROWS]))
            ):
                # Part of a row. Programs align cells to the top, the middle or the bottom, so it may be either's.
                above.is_unclear |= len(rows) > 1 and any(before and cell for before, cell in pairs)
                row.is_unclear = after_fragment = True
                rows.append(row)
            elif below[0] and _is_a_subheading(row, lines[at + 1 : at + 2]):
                rows.append(row)
            else:
                break
            at += 1
        yield rows


def _runs_into_a_row(above: _Row, following: list[tuple[str, Cells]]) -> bool:
    """Among names with capitals, one that starts with none goes on from the line before."""
    going_on = takewhile(lambda cells: cells[0].text[:1].islower(), (cells for _, cells in following))
    return above.cells[0][:1].isupper() and any(len(cells) > 1 for cells in going_on)


def _as_a_head(line: Cells, following: Cells) -> Cells:
    """Words above a wider row are a header that leaves its corner empty, or else a title above the header."""
    if not 1 < len(line) < len(following) or MONEY.search(_joined(line)):
        return line
    if len(following) == len(line) + 1 and following[0].end <= line[0].start:
        return [following[0]._replace(text=""), *line]
    return line if re.search(r"\d", _joined([*line, *following])) else [line[0]._replace(text=_joined(line))]


def _are_lists_of_codes(cells: Cells) -> bool:
    """Such as served ZIPs beside unserved ones. One list is longer, and its end is no wrapped cell."""
    return all(_CODE.match(cell.text) for cell in cells)


def _is_a_subheading(row: _Row, following: list[tuple[str, Cells]]) -> bool:
    """Such as "Heating" within a price list, whose columns go on below it."""
    goes_on = any(len(cells) > 1 and MONEY.search(cells[-1].text) for _, cells in following)
    return goes_on and not block_named(row.cells[0]) and not re.search(r"[\d.:]", row.cells[0])


def _split_at_columns(cells: Cells, head: Cells) -> Cells:
    """In a table that was lined up by typing spaces, two of them part cells only where a column starts."""
    starts = {each.start + off for each in head for off in (-1, 0, 1)}
    split = []
    for text, start, *_ in cells:
        cuts = [gap.end() for gap in re.finditer("  ", text) if start + gap.end() in starts]
        for left, right in pairwise([0, *cuts, len(text)]):
            split.append(Cell(piece := text[left:right].strip(), start + left, start + left + len(piece)))
    return split if len(cells) < len(split) <= len(head) else cells


def _first_full_row(head: Cells, below: list[Cells]) -> Cells:
    """With none, each column as far as the next one's title: a spreadsheet's numbers are aligned to that edge."""
    full = (row for row in takewhile(lambda row: len(row) > 1, below) if len(row) == len(head))
    edges = [each._replace(end=following.start - 1) for each, following in pairwise(head)]
    return next(full, [*edges, head[-1]])


def _in_columns(cells: Cells, head: Cells, sample: Cells) -> list[str]:
    """A cell of a row with blanks goes in the column that it starts or ends with, in the head or in a full row."""
    if len(cells) == len(head):
        return [cell.text for cell in cells]
    columns: list[Cells] = [[] for _ in head]
    known = list(zip(head[:_MOST_COLUMNS], sample, strict=False))
    for cell in cells:
        gaps = [min(min(abs(cell.start - each.start), abs(cell.end - each.end)) for each in pair) for pair in known]
        columns[0 if cell.start < head[0].end else gaps.index(min(gaps))].append(cell)
    return [_joined(each).strip() for each in columns]
