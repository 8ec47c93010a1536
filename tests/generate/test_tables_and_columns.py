"""Tables and columns, mostly in PDFs that real programs printed. The businesses are fictional."""

from pathlib import Path

import pytest
from fpdf import FPDF

from tests.generate.office import pdf, read

DATA = Path(__file__).with_name("data")


def fees(knowledge):
    return {each.name: each.amount for each in knowledge.fees}


def test_cells_that_touch_or_nearly_do_stay_apart():
    """From LibreOffice Calc. "Ext." nearly touches "Fax", and two reasons are cut off by the next column."""
    knowledge = read("transfers.pdf", (DATA / "narrow_columns.pdf").read_bytes())

    assert [(each.reason, each.target) for each in knowledge.transfers] == [
        ("Billing", "+16025550130, extension 4"),
        ("A very long reason th", "+16025550131"),
        ("Another very long re", "+16025550132, extension 12"),
        ("Sales", "+16025550133"),
    ]


def test_what_is_crossed_out_is_left_out_and_what_is_underlined_is_not():
    """From LibreOffice Calc. The tune-up's $129 and a whole row are crossed out, and the igniter's $9 is underlined."""
    assert fees(read("fees.pdf", (DATA / "crossed_out.pdf").read_bytes())) == {
        "Diagnostic": "89",
        "Diagnostic (Member)": "79",
        "Tune-up (Member)": "99",
        "Water heater flush": "149",
        "Igniter": "9",
        "Filter (Member)": "5",
    }


def test_a_web_page_with_tight_columns_and_crossed_out_words():
    """From Chromium. "Price" is one space from "Member", and $79, $80 and a second transfer are crossed out."""
    knowledge = read("handbook.pdf", (DATA / "printed_page.pdf").read_bytes())

    assert {"Igniter replacement (Member)": "5", "Snake (Member)": "70", "Camera": "8"}.items() <= fees(
        knowledge
    ).items()
    assert "The dispatch fee is $99 for each office visit." in knowledge.texts["fees"]
    assert not {"79", "80"} & {*fees(knowledge).values()}
    assert [each.reason for each in knowledge.transfers] == ["Billing"]


def test_a_table_that_was_lined_up_with_spaces():
    document = FPDF()
    document.add_page()
    document.set_font("Courier", size=11)
    for row, line in enumerate(["Service           Price", "Drain cleaning 2  $149", "Igniter           $9"]):
        document.text(10, 20 + 8 * row, line)

    assert fees(read("fees.pdf", bytes(document.output()))) == {"Drain cleaning 2": "149", "Igniter": "9"}


def test_a_page_in_three_narrow_columns():
    """From LibreOffice Writer. Lines break inside each phone number, and after "We do not serve"."""
    knowledge = read("handbook.pdf", (DATA / "three_columns.pdf").read_bytes())

    assert fees(knowledge) == {
        "Our dispatch fee is $89 for every visit in the city": "89",
        "A tune-up of a furnace costs $129, and takes about an hour": "129",
        "Drain cleaning is $149 when the drain has a clean-out": "149",
    }
    assert [(each.reason, each.number[-4:]) for each in knowledge.transfers] == [
        ("Billing", "0101"),
        ("Sales", "0102"),
        ("Gas", "0104"),
    ]
    assert (knowledge.zips, knowledge.excluded_zips, knowledge.unused) == (["85003", "85004", "85007"], ["85005"], [])


def test_names_that_were_all_drawn_before_their_prices_keep_them():
    document = FPDF()
    document.add_page()
    document.set_font("Helvetica", size=11)
    for x, column in ((10, ["Tune-up", "Igniter", "Drain"]), (80, ["$129", "$140", "$149"])):
        for row, text in enumerate(column):
            document.text(x, 20 + 8 * row, text)

    assert fees(read("fees.pdf", bytes(document.output()))) == {"Tune-up": "129", "Igniter": "140", "Drain": "149"}


@pytest.mark.parametrize("second", ["Heating", "Cooling"])
@pytest.mark.parametrize("name", ["fees.csv", "fees.pdf"])
def test_two_price_lists_side_by_side(name, second):
    rows = [["Heating", "Price", second, "Price"], ["Tune-up", "129", "Recharge", "300"], ["Igniter", "140", "", ""]]

    knowledge = read(name, pdf(rows) if name.endswith("pdf") else "\n".join(map(",".join, rows)))

    assert fees(knowledge) == {"Tune-up": "129", "Igniter": "140", "Recharge": "300"}
