"""A Word document, as lines of Markdown."""

import io
import re
from html.parser import HTMLParser

from dryline.errors import BadInput
from dryline.formats.knowledge.documents import MOST_MARKUP_BYTES, Line, refuse_if_it_unpacks_too_far, table_line

_MOST_SPANNED = 200


def word_lines(data: bytes, file: str) -> list[Line]:
    import mammoth

    reader = _WordHtml()
    try:
        refuse_if_it_unpacks_too_far(data, file, "document", MOST_MARKUP_BYTES)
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
            self.lines.append(Line(f"table {self._tables}, row {self._rows}", table_line(self._row)))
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
