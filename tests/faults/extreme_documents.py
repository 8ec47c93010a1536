"""Office files at the limits, as makers for `benchmarks.limits`."""

import zipfile

from dryline.formats.knowledge import read_knowledge
from dryline.formats.knowledge.documents import MOST_MARKUP_BYTES
from dryline.model.locale import Locale
from tests.faults.office import (
    CITING,
    SHARED,
    WORDS,
    merged_down,
    paragraph,
    pdf_of,
    understating,
    word_parts,
    workbook_parts,
    zipped,
)


def _reading(name, make):
    def maker(_, *size):
        data = make(*size)
        data = zipped(data) if isinstance(data, dict) else data
        return lambda: read_knowledge({name: data}, Locale())

    return maker


def _word(make):
    return _reading("a.docx", make)


def _workbook(make):
    return _reading("a.xlsx", make)


def _pdf(make):
    return _reading("a.pdf", make)


def _row(cells):
    return f"<w:tbl><w:tr>{cells}</w:tr></w:tbl>"


_SPANNING = '<w:tc><w:tcPr><w:gridSpan w:val="200"/></w:tcPr></w:tc>'
_ENTITY = f'<!DOCTYPE d [<!ENTITY a "{"<w:p/>" * 40}">]>'
_RANGE = "1 beginbfrange\n<0000> <FFFF> <0000>\nendbfrange\n"
_LONG_LETTER = f"1 beginbfchar\n<61> <{'0062' * 250}>\nendbfchar\n"

_PAGE = "".join(f"BT /F0 9 Tf 1 0 0 1 72 {700 - 14 * n} Tm [{'(W)4(e )-3(men)5(d )' * 5}] TJ ET " for n in range(15))
LIMITS = {
    "pages in a PDF": (200, _pdf(lambda size: pdf_of(_PAGE, pages=size))),
    "bytes of markup in a Word document": (
        MOST_MARKUP_BYTES,
        _word(lambda size: word_parts(" " * (size - sum(map(len, word_parts("").values()))))),
    ),
    "columns in a sheet": (200, _workbook(lambda size: workbook_parts(f"<row>{SHARED * size}</row>", shared="a"))),
}
COSTLY = {
    "Word: 7 MB of empty paragraphs": _word(lambda: word_parts("<w:p/>" * 1_200_000)),
    "Word: 7 MB of short paragraphs": _word(lambda: word_parts(paragraph("a") * 200_000)),
    "Word: 30 MB of markup among the pictures": _word(
        lambda: word_parts("<w:p/>" * 5_000_000, at="word/media/document.xml")
    ),
    "Word: nested deep": _word(lambda: word_parts("<w:sdt>" * 40_000 + "</w:sdt>" * 40_000)),
    "Word: entities that multiply": _word(lambda: word_parts("&a;" * 500_000, prologue=_ENTITY)),
    "Word: a long cell merged down": _word(lambda: word_parts(merged_down("word " * 60_000, 10_000))),
    "Word: cells that span 200": _word(lambda: word_parts(_row(_SPANNING * 20_000))),
    "Word: a footnote cited often": _word(
        lambda: word_parts(f"<w:p>{CITING * 10_000}</w:p>", note=paragraph("a") * 10_000)
    ),
    "Word: a long footnote cited often": _word(
        lambda: word_parts(f"<w:p>{CITING * 10_000}</w:p>", note=paragraph("word " * 60_000))
    ),
    "Word: a size that lies": _word(lambda: understating(word_parts(""), "word/document.xml", 900, zipfile.ZIP_BZIP2)),
    "Excel: a size that lies": _workbook(
        lambda: understating(workbook_parts(""), "xl/workbook.xml", 900, zipfile.ZIP_DEFLATED)
    ),
    "Excel: 30 MB of empty cells": _workbook(lambda: workbook_parts(f"<row>{'<c/>' * 200}</row>" * 38_000)),
    "Excel: 30 MB of figures": _workbook(lambda: workbook_parts(f"<row>{'<c><v>1</v></c>' * 200}</row>" * 10_000)),
    "Excel: 30 MB of styles": _workbook(lambda: workbook_parts("", styles="<xf/>" * 6_000_000)),
    "Excel: 7 MB of styles": _workbook(lambda: workbook_parts("", styles="<xf/>" * 1_500_000)),
    "Excel: rows that end in the last column": _workbook(lambda: workbook_parts('<row><c r="XFD1"/></row>' * 20_000)),
    "Excel: 5,000 sheets that share a part": _workbook(lambda: workbook_parts("<row/>" * 20_000, sheets=5000)),
    "Excel: 100 sheets that start far down": _workbook(lambda: workbook_parts('<row r="99999"/>', sheets=100)),
    "Excel: a long text in every cell": _workbook(
        lambda: workbook_parts(f"<row>{SHARED * 10}</row>" * 1000, shared="word " * 200_000)
    ),
    "PDF: 7 MB of drawing": _pdf(lambda: pdf_of(WORDS + "q Q " * 1_800_000)),
    "PDF: 7 MB of words": _pdf(lambda: pdf_of(WORDS * 250_000)),
    "PDF: 1 MB of words on a line": _pdf(lambda: pdf_of(f"BT /F0 9 Tf {'(a) Tj 9 0 Td ' * 70_000} ET")),
    "PDF: 1 MB of moves": _pdf(lambda: pdf_of(f"{'1 0 0 1 1 1 cm ' * 30_000}{WORDS * 15_000}")),
    "PDF: nested deep": _pdf(lambda: pdf_of("q " * 100_000 + WORDS + "[" * 100_000)),
    "PDF: words far apart": _pdf(lambda: pdf_of(f"BT /F0 9 Tf {'(a) Tj 999999999 0 Td ' * 20_000} ET", pages=10)),
    "PDF: words far apart, each placed anew": _pdf(
        lambda: pdf_of(f"BT /F0 9 Tf {''.join(f'1 0 0 1 {n}00000 0 Tm (a) Tj ' for n in range(50_000))} ET")
    ),
    "PDF: forms that each draw the next twice": _pdf(lambda: pdf_of(f"{WORDS}/X Do", form="/X Do /X Do", forms=40)),
    "PDF: a large form drawn often": _pdf(lambda: pdf_of(WORDS + "/X Do " * 1000, form=WORDS * 10_000)),
    "PDF: 100 large fonts on each page": _pdf(lambda: pdf_of(pages=200, fonts=100, letters=_RANGE)),
    "PDF: a large font on each of 40 pages": _pdf(lambda: pdf_of(pages=40, letters=_RANGE)),
    "PDF: a letter that stands for 250": _pdf(
        lambda: pdf_of(f"BT /F0 9 Tf ({'a' * 1_500_000}) Tj ET", letters=_LONG_LETTER)
    ),
    "CSV: a wide header over many rows": _reading("a.csv", lambda: b"name" + b"," * 130_000 + b"\na," * 40_000),
    "text: rows of dots": _reading("fees.txt", lambda: b"a" + b". " * 95_000 + b"\nb" + b"._" * 95_000),
    "text: a label above each ZIP": _reading(
        "zips.txt", lambda: "".join(f"Ask {n}x\n{n} A\n" for n in range(10_000, 30_000)).encode()
    ),
    "text: a sentence of sums": _reading("fees.txt", lambda: b"we add $1 or " * 30_000),
    "CSV: a cell of sums": _reading("fees.csv", lambda: b"Item,Price\n" + b"a " * 30_000 + b"," + b"$1 or " * 10_000),
    "text: a rule that goes on": _reading("transfers.txt", lambda: b"Then try Al, 602-555-0100. Be calm. " * 10_000),
    "text: a rule of many numbers": _reading(
        "transfers.txt", lambda: "".join(f"Or 602-55{n % 10}-{n // 10:04}. " for n in range(20_000)).encode()
    ),
    "CSV: cells of days and hours": _reading("transfers.csv", lambda: (b"mon 1 " * 20_000 + b"x,602-555-0100\n") * 3),
    "CSV: one name for every size": _reading(
        "fees.csv", lambda: b"Item,Size,Fee\nA,0,1\n" + "".join(f",{n},{n}\n" for n in range(10_000)).encode()
    ),
    "CSV: 4 MB of Windows-1252": _reading("a.csv", lambda: b"caf\xe9;1\r\n" * 500_000),
    "CSV: 4 MB of empty rows in UTF-16": _reading("a.csv", lambda: ("\n" * 2_000_000).encode("utf-16")),
    "CSV: 4 MB in no encoding": _reading("a.csv", lambda: b"<?xml " + b"\x81<meta " * 550_000),
}
