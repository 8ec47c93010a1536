"""The rows of a CSV file or a workbook, each with its place."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from datetime import datetime, time
from decimal import ROUND_HALF_UP, Decimal
from itertools import islice
from typing import Any, NamedTuple

from dryline.errors import BadInput, TooLarge
from dryline.formats.knowledge.documents import Placed, Row, raised, refuse_if_repeated_too_far, unpacked
from dryline.formats.knowledge.passages import Passage
from dryline.formats.knowledge.time_limit import read_in_time

_MOST_ROWS, _MOST_COLUMNS = 100_000, 200
_HIDDEN = "This row is hidden. Show it if it still holds, or delete it."


def csv_rows(text: str, file: str) -> Iterator[Placed]:
    text = re.sub(r"(?i)\A\"?sep=.\"?\r?\n", "\n", text)

    def reader(delimiter: str, *, strict: bool = False) -> Any:
        return csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=strict)

    def rows_split_alike(delimiter: str) -> int:
        widths = Counter(len(row) for row in islice(reader(delimiter), 200) if len(row) > 1)
        return max(widths.values(), default=0)

    try:
        # On a tie the comma loses: it is the one that also stands in prose and in prices.
        rows: list[Row] = list(reader(max("\t;|,", key=rows_split_alike), strict=True))
    except csv.Error as error:
        raise BadInput(f"{file}: not valid CSV: {error}") from None
    return ((f"row {number}", row) for number, row in enumerate(rows, 1))


class Sheet(NamedTuple):
    rows: list[Placed]
    hidden: list[Passage]
    """A row may be hidden because it is old, or only by a filter."""


def sheets(data: bytes, file: str) -> dict[str, Sheet]:
    """The visible sheets: a hidden one is usually last year's."""
    import openpyxl

    def read(_: object) -> dict[str, Sheet]:
        parts = unpacked(data, file, "workbook", "styles")
        book = openpyxl.load_workbook(parts, read_only=True, data_only=True, rich_text=True)
        return {each.title: _sheet(each, file) for each in book.worksheets if each.sheet_state == "visible"}

    try:
        return read_in_time(file, read)
    except BadInput:
        raise
    except Exception as error:  # A damaged workbook can fail anywhere in the zip and XML readers.
        raise BadInput(f"{file}: not a readable .xlsx workbook ({error}). Save it again, with no password") from None


def _sheet(sheet: Any, file: str) -> Sheet:
    read, characters, last = Sheet([], []), 0, 0
    for number, is_hidden, texts in _filled_rows(sheet):
        # Row numbers can repeat, so the rows are counted too. Up to half of them stand for gaps.
        if max(number, len(read.rows) // 2) > _MOST_ROWS or max(texts) > _MOST_COLUMNS:
            raise TooLarge(f"{file}: sheet {sheet.title} is over {_MOST_ROWS:,} rows or {_MOST_COLUMNS} columns")
        refuse_if_repeated_too_far(characters := characters + sum(map(len, texts.values())), file)
        place = f"sheet {sheet.title}, row {number}"
        if number > last + 1:
            read.rows.append((place, []))  # Of several empty rows, one is enough.
        if is_hidden:
            read.hidden.append(Passage(file, "facts", "; ".join(texts.values()), place=place, doubt=_HIDDEN))
        else:
            read.rows.append((place, [texts.get(column + 1, "") for column in range(max(texts))]))
        last = number
    return read


def _filled_rows(sheet: Any) -> Iterator[tuple[int, bool, dict[int, str]]]:
    """Each row's number, whether it is hidden, and its texts by column."""
    from openpyxl.cell.read_only import ReadOnlyCell
    from openpyxl.worksheet._reader import WorkSheetParser

    # Read-only mode alone is fast, but its `iter_rows` drops what is hidden or raised, so this calls its parser.
    book = sheet.parent
    dates = (book.epoch, book._date_formats, book._timedelta_formats)
    with sheet._get_source() as source:
        parser = WorkSheetParser(source, sheet._shared_strings, True, *dates, rich_text=True)
        for number, row in parser.parse():
            cells = [ReadOnlyCell(sheet, **each) for each in row if each["value"] is not None]
            shown = (
                (each.column, _shown(each.value, each.number_format or "")) for each in cells if not each.font.strike
            )
            is_hidden = parser.row_dimensions.pop(str(number), {}).get("hidden") in ("1", "true")
            if texts := {column: text for column, text in shown if text}:
                yield number, is_hidden, texts


def _shown(value: Any, number_format: str) -> str:
    if isinstance(value, list):  # Text in several fonts.
        runs = ((str(run), getattr(run, "font", None)) for run in value)
        return "".join(
            raised(text) if font and font.vertAlign == "superscript" else text
            for text, font in runs
            if not (font and font.strike)
        )
    if isinstance(value, datetime):
        return value.isoformat(" ", "minutes").removesuffix(" 00:00")
    if isinstance(value, time):
        return value.isoformat("minutes")
    if isinstance(value, bool) or not isinstance(value, int | float):
        return "" if value is None else str(value)
    if "%" in number_format:
        return f"{value * 100:g}%"
    sign = next((each for each in "£€$" if each in number_format.replace("[$", "")), "")
    exact = Decimal(f"{value:.15g}")
    if re.search(r"0\.00(?![0#E])", number_format) and abs(value) < 10**15 and exact != round(exact, 2):
        return f"{sign}{exact.quantize(Decimal('0.01'), ROUND_HALF_UP)}"  # A formula's price, as the sheet shows it.
    return f"{sign}{value:.15g}"
