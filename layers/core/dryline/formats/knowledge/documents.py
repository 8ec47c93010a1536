"""The text of the files that office programs save, as lines of Markdown."""

import io
import logging
import re
from collections.abc import Iterator
from html.parser import HTMLParser
from typing import NamedTuple

from dryline.errors import BadInput, TooLarge

_MOST_UNZIPPED_BYTES = 32 * 2**20
_MOST_MARKUP_BYTES = 8 * 2**20  # Parsing it takes many times its size in memory.
_MOST_PAGES = 200
_MOST_SPANNED = 200
_PDF_CELL = re.compile(r"\S+(?: {1,2}\S+)*")


class Line(NamedTuple):
    place: str
    text: str


def office_text(data: bytes, file: str) -> str:
    """Text in UTF-8, or as Excel and Notepad save it on Windows."""
    from bs4.dammit import UnicodeDammit

    # It tries these in order. A detector that scores them takes some short UTF-8 files for Windows-1252.
    read = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"])
    text = read.unicode_markup or ""
    if read.contains_replacement_characters or "\0" in text:
        raise BadInput(f"{file}: this is not readable text. Save the file as UTF-8")
    return text


def numbered(text: str) -> list[Line]:
    return [Line(f"line {number}", line) for number, line in enumerate(text.splitlines(), 1)]


def refuse_if_it_unpacks_too_far(data: bytes, file: str, noun: str, markup_limit: int = _MOST_UNZIPPED_BYTES) -> None:
    import zipfile

    parts = zipfile.ZipFile(io.BytesIO(data)).infolist()
    markup = [each for each in parts if "/media/" not in each.filename]
    for counted, limit in ((parts, _MOST_UNZIPPED_BYTES), (markup, markup_limit)):
        if sum(each.file_size for each in counted) > limit:
            raise TooLarge(f"{file}: the {noun} unpacks to more than {limit // 2**20} MB")


def word_lines(data: bytes, file: str) -> list[Line]:
    import mammoth

    reader = _WordHtml()
    try:
        refuse_if_it_unpacks_too_far(data, file, "document", _MOST_MARKUP_BYTES)
        # Its HTML, since its Markdown loses tables.
        html = mammoth.convert_to_html(io.BytesIO(data), convert_image=lambda _: [], include_embedded_style_map=False)
        reader.feed(html.value)
    except BadInput:
        raise
    except Exception:  # A damaged document can fail anywhere in the zip and XML readers.
        raise BadInput(f"{file}: not a readable Word document. Save it again as .docx, with no password") from None
    if not any(line.text.strip("| ") for line in reader.lines):
        raise BadInput(f"{file}: this document has no text. Words in a picture cannot be read, so type them in")
    return reader.lines


class _WordHtml(HTMLParser):
    """Turns mammoth's HTML into lines. What is struck through is left out."""

    def __init__(self) -> None:
        super().__init__()
        self.lines: list[Line] = []
        self._open: list[str] = []
        self._text, self._mark, self._is_bold = "", "", True
        self._paragraphs = self._tables = self._rows = 0
        self._row: list[str] = []
        self._span = (1, 1)
        self._merged: dict[int, tuple[str, int]] = {}  # By column, a merged cell's text and its last row.

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        depth = self._open.count("table")
        if tag == "br" and depth:
            self._text += " "
        elif not depth and re.fullmatch(r"br|p|li|ul|ol|h\d|table", tag):
            self._end_line()
            if tag == "li" or tag[0] == "h":
                self._mark = "- " if tag == "li" else "#" * int(tag[1]) + " "
            elif tag == "table":
                self._tables, self._rows, self._merged = self._tables + 1, 0, {}
        elif depth == 1 and tag == "tr":
            self._rows, self._row = self._rows + 1, []
        elif depth == 1 and tag in ("td", "th"):
            spans = dict(attrs)
            self._span = (min(int(spans.get("colspan") or 1), _MOST_SPANNED), int(spans.get("rowspan") or 1))
        self._open.append(tag)

    def handle_data(self, data: str) -> None:
        if "s" not in self._open:
            self._text += data
            self._is_bold &= "strong" in self._open or data.isspace()

    def handle_endtag(self, tag: str) -> None:
        self._open.pop()
        depth = self._open.count("table")
        if depth == 1 and tag in ("td", "th"):
            self._fill_merged()
            columns, rows = self._span
            self._merged[len(self._row)] = (self._text, self._rows + rows - 1)
            self._row += [self._text, *[""] * (columns - 1)]
            self._text = ""
        elif depth == 1 and tag == "tr":
            self._fill_merged()
            self.lines.append(Line(f"table {self._tables}, row {self._rows}", _table_line(self._row)))
        elif re.fullmatch(r"p|li|h\d|table", tag):
            if depth:
                self._text += " "
            else:
                self._end_line()
                self.lines.append(Line("", ""))

    def _fill_merged(self) -> None:
        while (above := self._merged.get(len(self._row))) and above[1] >= self._rows:
            self._row.append(above[0])

    def _end_line(self) -> None:
        if text := self._text.strip():
            self._paragraphs += 1
            is_heading = self._is_bold and not self._mark and not re.search(r"[\d.?:]", text)
            self.lines.append(Line(f"paragraph {self._paragraphs}", f"**{text}**" if is_heading else self._mark + text))
            self._mark = ""
        self._text, self._is_bold = "", True


def pdf_pages(data: bytes, file: str) -> list[str]:
    """Each page's text, spaced as it is on the page so that a table keeps its columns."""
    import pypdf

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)  # It logs every flaw that it works around.
    pages, size = [], 0
    try:
        reader = pypdf.PdfReader(io.BytesIO(data))
        if len(reader.pages) > _MOST_PAGES:
            raise TooLarge(f"{file}: the PDF has more than {_MOST_PAGES} pages")
        for page in reader.pages:
            if (content := page.get_contents()) is None:
                pages.append("")
            elif (size := size + len(content.get_data())) > _MOST_MARKUP_BYTES:
                raise TooLarge(f"{file}: the PDF's pages unpack to more than {_MOST_MARKUP_BYTES // 2**20} MB")
            else:
                pages.append(page.extract_text(extraction_mode="layout", layout_mode_space_vertically=False))
    except BadInput:
        raise
    except Exception:  # A damaged or locked PDF can fail anywhere in the reader.
        raise BadInput(f"{file}: not a readable PDF. Save it again, with no password") from None
    if not any(map(str.strip, pages)):
        raise BadInput(f"{file}: this PDF has no text, so it may be a scan. Use the file that it was printed from")
    return pages


def pdf_lines(pages: list[str]) -> Iterator[Line]:
    """The lines of a PDF. Neighbouring lines with wide gaps in them are a table, whose first row sets the columns."""
    lines = [
        (f"page {number}", list(_PDF_CELL.finditer(re.sub(r"^\s*([-•\uf0b7]|\d{1,2}[.)])\s+", "- ", line))))
        for number, page in enumerate(pages, 1)
        for line in page.splitlines()
        if line.strip()
    ]
    at = 0
    while at < len(lines):
        place, head = lines[at]
        rows = [(place, [cell[0] for cell in head])]
        at += 1
        while len(head) > 1 and at < len(lines):
            place, cells = lines[at]
            row = _in_columns(cells, head)
            if not row[0] and not re.search(r"\d", "".join(row)) and place == rows[-1][0]:  # Cells that wrapped.
                rows[-1] = (place, [f"{above} {cell}" for above, cell in zip(rows[-1][1], row, strict=True)])
            elif len(cells) > 1:
                rows.append((place, row))
            else:
                break
            at += 1
        yield from (Line(place, _table_line(row) if len(rows) > 1 else " ".join(row)) for place, row in rows)


def _in_columns(cells: list[re.Match[str]], head: list[re.Match[str]]) -> list[str]:
    if len(cells) == len(head):
        return [cell[0] for cell in cells]
    columns: list[list[str]] = [[] for _ in head]
    for cell in cells:
        gaps = [min(abs(cell.start() - each.start()), abs(cell.end() - each.end())) for each in head[:_MOST_SPANNED]]
        columns[0 if cell.start() <= head[0].start() else gaps.index(min(gaps))].append(cell[0])
    return [" ".join(each) for each in columns]


def _table_line(cells: list[str]) -> str:
    return f"| {' | '.join(cell.replace('|', '/') for cell in cells)} |"
