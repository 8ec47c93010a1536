"""A Word document, as lines of Markdown."""

import re
from functools import partial
from html.parser import HTMLParser
from typing import Any

from dryline.errors import BadInput
from dryline.formats.knowledge.documents import (
    NUMBERED,
    Line,
    raised,
    refuse_if_repeated_too_far,
    table_line,
    unpacked,
)
from dryline.formats.knowledge.time_limit import read_in_time
from dryline.model.knowledge import MONEY

_MOST_SPANNED = 200
_LONGEST_MARK = 4
# LibreOffice may write a superscript as a raised position, which mammoth does not read.
_AS_SUPERSCRIPT = partial(re.compile(rb'<w:position w:val="[1-9]\d*"/>').sub, b'<w:vertAlign w:val="superscript"/>')


def word_lines(data: bytes, file: str) -> list[Line]:
    import mammoth

    def checked(document: Any) -> Any:
        refuse_if_repeated_too_far(_characters(document, document.notes), file)
        return document

    reader = _WordHtml(file)
    options = {"convert_image": lambda _: [], "include_embedded_style_map": False, "transform_document": checked}
    try:
        parts = unpacked(data, file, "document", edit=_AS_SUPERSCRIPT)
        # Its HTML, since its Markdown loses tables.
        read_in_time(file, lambda _: reader.feed(mammoth.convert_to_html(parts, **options).value))
    except BadInput:
        raise
    except Exception:  # A damaged document can fail anywhere in the zip and XML readers.
        raise BadInput(f"{file}: not a readable Word document. Save it again as .docx, with no password") from None
    if not any(line.text.strip("| ") for line in reader.lines):
        raise BadInput(f"{file}: this document has no text. Words in a picture cannot be read, so type them in")
    return reader.lines


def _characters(element: Any, notes: Any) -> int:
    """The size of an element, with each link and note written out wherever it is used."""
    inner = notes.resolve(element).body if hasattr(element, "note_id") else getattr(element, "children", ())
    own = getattr(element, "value", None) or getattr(element, "href", None) or ""
    return len(own) + sum(_characters(each, notes) for each in inner)


class _WordHtml(HTMLParser):
    """Turns mammoth's HTML into lines. What is struck through is left out."""

    def __init__(self, file: str) -> None:
        super().__init__()
        self._file, self._in_tables = file, 0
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
            is_raised = "sup" in self._open and self._text[-1:].isdecimal() and len(data) <= _LONGEST_MARK
            self._text += raised(data) if is_raised else data
            self._is_bold &= "strong" in self._open or data.isspace()

    def handle_endtag(self, tag: str) -> None:
        self._open.pop()
        depth = self._open.count("table")
        if depth == 1 and tag in ("td", "th"):
            self._fill_merged()
            columns, rows = self._span
            self._merged[len(self._row)] = (self._text, self._rows + rows - 1)
            is_a_price = self._row and MONEY.match(self._text.strip())  # It holds for each column that it spans.
            self._row += [self._text, *[self._text if is_a_price else ""] * (columns - 1)]
            self._text = ""
        elif depth == 1 and tag == "tr":
            self._fill_merged()
            self.lines.append(Line(f"table {self._tables}, row {self._rows}", table_line(self._row)))
            self._in_tables += len(self.lines[-1].text)
            refuse_if_repeated_too_far(self._in_tables, self._file)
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
            is_heading = self._is_bold and not self._mark and not re.search(r"[\d.?:]", NUMBERED.sub("", text))
            self.lines.append(Line(f"paragraph {self._paragraphs}", f"**{text}**" if is_heading else self._mark + text))
            self._mark = ""
        self._text, self._is_bold = "", True
