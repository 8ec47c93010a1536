"""Rows from a CSV file, a sheet or a Markdown table."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import datetime, time
from itertools import islice
from typing import Any
from unicodedata import normalize

from dryline.errors import BadInput, TooLarge
from dryline.formats.knowledge.entries import ZIP_WORDS, Passage, block_named, block_of_text
from dryline.model import knowledge
from dryline.model.knowledge import Block
from dryline.model.locale import Locale
from dryline.model.values import mentions

type Row = list[str]

_MONEY_COLUMN = r"amounts?|prices?|fees?|costs?|charges?|rates?|usd|dollars"
_NOT_MONEY = r"id|code|no|number|date|year|percent|pct"
_COLUMN_WORDS = rf"{_MONEY_COLUMN}|{ZIP_WORDS}|reasons?|number|phone|name|question|services?|city|day|description"
_SIGNS = {"GB": "£", **dict.fromkeys(("IE", "DE", "FR", "ES", "IT", "NL", "AT", "BE", "PT", "FI"), "€")}
_TITLE_ROWS = 10
_MOST_UNZIPPED_BYTES = 32 * 2**20
_MOST_ROWS, _MOST_COLUMNS = 100_000, 200


def csv_rows(text: str, file: str) -> list[Row]:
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
    return rows


def sheets(data: bytes, file: str) -> dict[str, list[Row]]:
    """The visible sheets: a hidden one is usually last year's."""
    import zipfile

    import openpyxl

    try:
        if sum(each.file_size for each in zipfile.ZipFile(io.BytesIO(data)).infolist()) > _MOST_UNZIPPED_BYTES:
            raise TooLarge(f"{file}: the workbook unpacks to more than {_MOST_UNZIPPED_BYTES // 2**20} MB")
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
        return {each.title: list(_sheet_rows(each, file)) for each in book.worksheets if each.sheet_state == "visible"}
    except BadInput:
        raise
    except Exception as error:  # A damaged workbook can fail anywhere in the zip and XML readers.
        raise BadInput(f"{file}: not a readable .xlsx workbook ({error}). Save it again, with no password") from None


def _sheet_rows(sheet: Any, file: str) -> Iterator[Row]:
    sheet.reset_dimensions()  # Some programs record a wrong size, which would cut the sheet short.
    for number, row in enumerate(sheet.iter_rows(), 1):
        cells = [_shown(cell.value, cell.number_format or "") for cell in row]
        if number > _MOST_ROWS or any(cells[_MOST_COLUMNS:]):
            raise TooLarge(f"{file}: sheet {sheet.title} is over {_MOST_ROWS:,} rows or {_MOST_COLUMNS} columns")
        yield cells[:_MOST_COLUMNS]


def _shown(value: Any, number_format: str) -> str:
    if isinstance(value, datetime):
        return value.isoformat(" ", "minutes").removesuffix(" 00:00")
    if isinstance(value, time):
        return value.isoformat("minutes")
    if isinstance(value, bool) or not isinstance(value, int | float):
        return "" if value is None else str(value)
    if "%" in number_format:
        return f"{value * 100:g}%"
    sign = next((each for each in "£€$" if each in number_format.replace("[$", "")), "")
    return f"{sign}{value:.15g}"


def table_passages(file: str, block: Block | None, raw: Iterable[Row], locale: Locale) -> Iterator[Passage]:
    rows = [cells for row in raw if any(cells := [" ".join(normalize("NFKC", cell).split()) for cell in row])]
    at = _header_row(rows, locale)
    header, titles, body = ([], [], rows) if at is None else (rows[at], rows[:at], rows[at + 1 :])
    above = [" ".join(filter(None, row)) for row in titles]
    block = block or _block_of_columns(header) or block_named(" ".join(above))
    for title in above:
        # A title is no entry, but "All prices plus $5 tax" is still something that the business said.
        yield Passage(file, block or "facts", title, is_heading=True)
    for row in body:
        if row == header:
            continue
        if header and any(row[len(header) :]) and block == "fees":
            raise BadInput(
                f"{file}: the row that starts {row[0][:40]!r} has more cells than the header. "
                "Put quotes round a value that holds the separator"
            )
        yield row_passage(file, block, zip(header + [""] * len(row), row, strict=False), locale)


def row_passage(file: str, block: Block | None, pairs: Iterable[tuple[str, str]], locale: Locale) -> Passage:
    cells: dict[str, str] = {}
    parts = []
    for position, (column, typed) in enumerate(pairs):
        if typed:
            cell = _restored(typed, column, block, locale, file)
            cells[column if column and column not in cells else f"{column} #{position}"] = cell
            parts.append(f"{column}: {cell}" if column else cell)
    text = "; ".join(parts)
    return Passage(file, block or block_of_text(text, locale), text, cells=cells)


def _restored(cell: str, column: str, block: Block | None, locale: Locale, file: str) -> str:
    """Put back what a spreadsheet takes away: a ZIP's leading zeros and a price's sign."""
    if mentions(column, ZIP_WORDS) or (block == "zips" and not column):
        digits = knowledge.zip_digits(locale)
        bare = re.fullmatch(r"['=\"]*(\d{3,6}|\d\d?[, ]\d{3})(?:[.,]0{1,2})?\"?(-\d{4})?", cell)
        code = re.sub(r"\D", "", bare[1]).zfill(digits) if digits and bare else cell
        if column and re.fullmatch(r"[\d.,E+]+", code) and not knowledge.zips(code, locale):
            raise BadInput(f"{file}: {cell!r} under {column} is not a ZIP code in region {locale.region}")
        return code
    if (mentions(column, _MONEY_COLUMN) and not mentions(column, _NOT_MONEY)) or (block == "fees" and not column):
        sign = next((each for each in "£€$" if each in cell), _SIGNS.get(locale.region, "$"))
        number = cell.strip(f"{sign} ")
        if re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", number):
            raise BadInput(f"{file}: {cell!r} could be {number.replace('.', '')} or about {number[:-4]}. Write which")
        if re.fullmatch(r"\d{1,3}([. ']\d{3})+(,\d\d?)?|\d+,\d", number):
            number = re.sub(r"[. ']", "", number).replace(",", ".")
        if re.fullmatch(r"\d(\.\d+)?[eE]\+?0?\d", number):
            number = f"{float(number):.2f}"
        if re.fullmatch(knowledge.NUMBER, number):
            return f"{sign}{knowledge.plain_number(number)}"
    return cell


def _header_row(rows: list[Row], locale: Locale) -> int | None:
    """Among the rows above the first figure, the widest that names its columns; the last such, since titles lead."""
    candidates = []
    for index, row in enumerate(rows[:_TITLE_ROWS]):
        cells = list(filter(None, row))
        figure_pattern = knowledge.NUMBER if len(cells) > 1 else r"\d{5}"  # A year alone is a title.
        if any(re.fullmatch(figure_pattern, cell.lstrip("$£€")) for cell in cells):
            break
        if any(knowledge.phones(cell, locale) or knowledge.amounts(cell) for cell in cells):
            continue
        named = sum(mentions(cell, _COLUMN_WORDS) and len(cell.split()) < 5 for cell in cells)
        if named:
            candidates.append((len(cells), index if len(cells) == 1 else -index, index))
    return max(candidates)[2] if candidates else None


def _block_of_columns(header: Row) -> Block | None:
    columns = " ".join(header)
    if mentions(columns, "reasons?|transfer"):
        return "transfers"
    if mentions(columns, ZIP_WORDS):
        return "zips"
    return "fees" if mentions(columns, _MONEY_COLUMN) else block_named(columns)
