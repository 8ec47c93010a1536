"""Superscripts, footers, formulas and extensions, as office programs save them."""

from pathlib import Path

import docx
import openpyxl
import pytest
from docx.shared import Pt
from fpdf import FPDF
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont

from tests.generate.office import fees, pdf, read, saved

PRICES = [("Fitting", "$89", "1"), ("Pad", "$49", "99")]
WORKBOOK = Path(__file__).with_name("data") / "raised.xlsx"  # Those fictional prices, as LibreOffice Calc saved them.


def as_word(by_position=False):
    document = docx.Document()
    for row, (name, price, mark) in zip(document.add_table(2, 2).rows, PRICES, strict=True):
        row.cells[0].text, row.cells[1].text = name, price
        run = row.cells[1].paragraphs[0].add_run(mark)
        if by_position:
            run.font.size = Pt(8)
            run.element.rPr.append(docx.oxml.OxmlElement("w:position", {docx.oxml.ns.qn("w:val"): "8"}))
        else:
            run.font.superscript = True
    return saved(document)


def as_inline_strings():
    book = openpyxl.Workbook()
    for name, price, mark in PRICES:
        old, small = TextBlock(InlineFont(strike=True), "$120 "), TextBlock(InlineFont(vertAlign="superscript"), mark)
        book.active.append([name, CellRichText(old, price, small)])
    return saved(book)


def as_pdf():
    document = FPDF()
    document.add_page()
    for row, (name, price, mark) in enumerate(PRICES):
        document.set_font("Helvetica", size=11)
        document.text(10, 20 + 8 * row, name)
        document.text(80, 20 + 8 * row, price)
        end = 80 + document.get_string_width(price)
        document.set_font_size(7)
        document.text(end, 19 + 8 * row, mark)
    return bytes(document.output())


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("prices.docx", as_word),
        ("prices.docx", lambda: as_word(by_position=True)),
        ("prices.xlsx", WORKBOOK.read_bytes),
        ("prices.xlsx", as_inline_strings),
        ("prices.pdf", as_pdf),
        ("prices.csv", lambda: "Fitting,$89¹\nPad,$49⁹⁹"),
    ],
)
def test_a_superscript_never_joins_its_price(name, make):
    knowledge = read(name, make())

    assert fees(knowledge) == [("Fitting", "89")]
    assert ["cents or a footnote" in each.reason for each in knowledge.unused] == [True]


def test_a_calculated_price_is_read_as_the_sheet_shows_it():
    book = openpyxl.Workbook()
    for row in (["Service", "Price"], ["Tune-up", 95.675], ["Coupon", -25]):
        book.active.append(row)
    book.active["B2"].number_format = "$#,##0.00"

    assert fees(read("prices.xlsx", saved(book))) == [("Tune-up", "95.68"), ("Coupon (money off)", "25")]


def test_money_off_is_named_as_such_and_an_off_peak_price_is_not():
    knowledge = read("prices.csv", "Service,Price\nSeniors,$20 off\nCharging,$15 off-peak\nTow,$90 off road")

    assert fees(knowledge) == [("Seniors (money off)", "20"), ("Charging", "15"), ("Tow", "90")]


def test_a_pdfs_table_outlasts_a_subheading_and_a_page_number_but_not_two_prices_in_a_cell():
    rows = [
        ["Service", "Price", "Member"],
        ["Heating", "", ""],
        ["Tune-up", "$129 $99", "$79"],
        ["Igniter", "", "$140"],
    ]

    knowledge = read("prices.pdf", pdf(rows, " " * 80 + "Page 1"))

    assert fees(knowledge) == [("Igniter (Member)", "140")]
    assert ["crossed out" in each.reason for each in knowledge.unused] == [True]


def test_a_list_below_we_serve_is_the_service_area():
    knowledge = read("handbook.txt", "Service area\nWe serve:\n- 85003\nWe do not serve:\n- 85005")

    assert (knowledge.zips, knowledge.excluded_zips) == (["85003"], ["85005"])


@pytest.mark.parametrize(
    ("written", "extension"),
    [
        ("602-555-0199 #22", "22"),
        ("602-555-0199, option 2", "2"),
        ("602-555-0199 then press 3", "3"),
        ("602-555-0199,,,301", "301"),
        ("602-555-0199 ext. 201 or 202", "201 or 202"),
        ("602\u2011555\u20110199 \u2013 ext 5", "5"),
    ],
)
def test_what_is_dialled_after_a_number_is_its_extension(written, extension):
    (found,) = read("transfers.txt", f"Billing: {written}").transfers

    assert (found.reason, found.number, found.extension) == ("Billing", "+16025550199", extension)


@pytest.mark.parametrize("written", ["1-800-FLOWERS", "555-0119", "602-555-0109/0110"])
def test_part_of_a_number_is_shown_and_not_used(written):
    knowledge = read("transfers.txt", f"Billing: {written}")

    assert (knowledge.transfers, ["in full" in each.reason for each in knowledge.unused]) == ([], [True])
