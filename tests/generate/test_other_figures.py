"""Only what is plain goes on a list, and every other figure is shown. The businesses are fictional."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dryline.model.knowledge import amounts, phones, zips
from dryline.model.locale import Locale
from tests.generate.author import author
from tests.generate.office import fees, other_figures, pdf, read, read_all, workbook

FIGURES = ["$41", "$1,250", "15%", "602-555-0141", "(480) 555-0142", "85003", "85299"]
WORDS = [
    "is",
    "fee",
    "transfer to",
    "we serve",
    "not",
    "was",
    "Gas",
    "# Prices",
    "ZIP",
    "- ",
    ":",
    ".",
    "|",
    "\n",
    "\n\n",
]


@given(
    st.sampled_from(["fees.md", "transfers.txt", "zips.md", "notes.txt", "FAQ.md", "plans.md"]),
    st.lists(st.sampled_from(FIGURES + WORDS), max_size=25).map(" ".join),
)
def test_every_figure_is_on_a_list_or_shown_beside_them(name, text):
    known, us = read(name, text), Locale()
    shown = " ; ".join(each.text for each in known.unused)

    accounted = {*other_figures(known), *amounts(shown), *phones(shown, us), *zips(shown, us)}
    accounted |= {*(each.amount for each in known.fees), *(each.number for each in known.transfers)}
    accounted |= {*known.zips, *known.excluded_zips, *known.unclear_zips}
    typed = " ; ".join(each for each in FIGURES if each in text)
    assert {*amounts(typed), *phones(typed, us), *zips(typed, us)} <= accounted


@pytest.mark.parametrize(
    ("sentence", "prices"),
    [
        ("Bait stations are $1,195 installed, then $295 a year to renew.", ["1195", "295"]),
        ("Without a day's notice there is a $55 charge.", ["55"]),
        ("We require a 50% deposit.", ["50%"]),
        ("We add 3% for credit cards.", ["3%"]),
        ("De noche el enganche cuesta $115 más $4.50 la milla.", ["115", "4.50"]),
        ("Anton may spend up to $500 without calling the owner.", []),
        ("The poison helpline charges $89.", []),
        ("The tow yard has its own $260 release fee.", []),
        ("There is $150 in the drawer for making change.", []),
        ("Our dog wash raised $2,340 for foster families.", []),
        ("We have done away with the $20 copying fee.", []),
        ("The visit is not $59.", []),
        ("The Christmas lunch cost $480, thanks everyone.", []),
        ("If yours is $2,500, do not claim.", []),
        ("Usted gana $17 por hora.", []),
        ("Tune-ups cost $89.", ["89"]),
        ("Members get $25 off.", []),
    ],
)
@pytest.mark.parametrize("name", ["Prices.txt", "Policies.txt", "notes.txt"])
def test_a_sum_is_a_fee_only_in_the_words_of_a_price(name, sentence, prices):
    known = read(name, sentence)

    assert [each.amount for each in known.fees] == prices
    assert other_figures(known) == ([] if prices else amounts(sentence))


@pytest.mark.parametrize(
    ("name", "table", "prices"),
    [
        ("book.csv", "Task,Customer pays,Our part cost,Tech spiff\nMotor,$685,$204,$25", ["685"]),
        ("prices.csv", "Key,Price,Across the street\nFlip,$185,$340", ["185"]),
        ("units.csv", "Unit,Rent,Deposit,Turn cost\n2B,$1395,$1000,$820", ["1395", "1000"]),
        ("prices.csv", "Job,Shop,Mobile\nChip,$59,$79", ["59", "79"]),
        ("Towns.csv", "Town,ZIP,Notes\nPeabody,01960,$25 trip charge", ["25"]),
        ("prices.csv", "Device,2022 book,Current\nPanel,$399,$449", ["449"]),
        ("bids.csv", "Item,Our cost,Bid at\nCasing,17.80,29", []),
        ("prices.csv", "Size,Weekly,Every 2 wks,Left over\nSmall,$24,$29,$11", ["24", "29"]),
        ("month end.csv", "Line,Amount\nRetail sales,$48210", []),
    ],
)
def test_a_column_of_sums_gives_fees_only_if_a_customer_plainly_pays_them(name, table, prices):
    assert [each.amount for each in read(name, table).fees] == prices


@pytest.mark.parametrize("name", ["Competitor prices.csv", "old prices.csv"])
def test_a_list_of_prices_that_only_its_name_disowns_is_kept_from_the_model(name):
    known = read_all({name: "Service,Price\nDrain,$79", "prices.csv": "Service,Price\nDrain,$99"})

    assert (fees(known), [each.file for each in known.unused]) == ([("Drain", "99")], [name])
    assert "79" not in known.texts["fees"]


def test_a_quoted_email_loses_its_marks_and_a_size_keeps_its_sign():
    known = read("fees.txt", "> Bath: $30\n\n> 50 lb: $40")

    assert known.texts["fees"].splitlines() == ["Bath: $30", "> 50 lb: $40"]


def test_prices_with_no_sign_in_a_file_that_does_not_say_what_they_are():
    known = read("cheat sheet.txt", "cleaning ........ 112\nnitrous ........ 70 per visit")

    assert (fees(known), other_figures(known)) == ([], ["112", "70"])


@pytest.mark.parametrize(
    "text",
    [
        "Main line is 602-555-0100.",
        "The motor club calls in from 888-555-0123.",
        "No more putting old customers through to (614) 555-0190.",
        "Send invoices to the bookkeeper at 978-555-0161.",
        "The call center has closed, so cross 800-555-0177 off your key tag.",
        "| Billing | - |\n| Numbers for staff use |\n| Lab courier | 210-555-0190 |",
        "| Name | Phone | OK to put customers through? |\n| Tyrell | 616-555-0157 | Text only |",
        "You will see 816-555-0158 written on the wall.",
        "# Never for patients\nCrown lab: 919-555-0180",
        "| Reason | Phone |\n| Billing | - |\n\nOur suppliers\n\n| Company | Phone |\n| Oxygen | 208-555-0177 |",
    ],
)
def test_a_phone_number_is_a_target_only_in_the_words_of_a_rule(text):
    known = read("transfers.md", text)

    assert ([each for each in known.transfers if each.number], len(other_figures(known))) == ([], 1)


def test_a_second_table_of_numbers_must_say_what_it_is():
    rows = "Reason,Phone\nBilling,602-555-0130\n\nFor the nurses\nWho,Phone\nMedical supply,602-555-0177\n"

    known = read("On call.csv", rows)

    assert ([each.number for each in known.transfers], other_figures(known)) == (["+16025550130"], ["+16025550177"])


def test_a_second_sheet_of_numbers_must_say_what_it_is():
    book = workbook(Desk=[["Billing", "918/555-0140"]], Callbacks=[["Tenant", "Phone"], ["Lee", "918-555-0172"]])

    known = read("routing.xlsx", book)

    assert ([each.number for each in known.transfers], other_figures(known)) == (["+19185550140"], ["+19185550172"])


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([["", "Basic", "Plus"], ["Visit", "$79", "$39"]], [("Visit (Basic)", "79"), ("Visit (Plus)", "39")]),
        ([["Details", "Values", ""], ["Service", "Unit", "Price"], ["Visit", "each", "79"]], [("Visit", "79")]),
        (
            [["Pet", "Per night"], ["Cat", "$26"], ["Extras", "Fee"], ["Bath", "$30"]],
            [("Cat (Per night)", "26"), ("Bath", "30")],
        ),
    ],
)
def test_a_price_in_a_pdf_is_named_by_its_own_header(rows, expected):
    assert fees(read("prices.pdf", pdf(rows))) == expected


@pytest.mark.parametrize(
    "rows",
    [
        "Areas we manage,,,Areas we turn down\nZip,Town,,Zip,Why\n98403,Stadium,,98501,Olympia\n",
        "Regular route,ZIP,,Refer elsewhere,ZIP\nStadium,98403,,Olympia,98501\n",
        "We are proud to serve 98403.\nWe hope to serve 98501 next year.",
    ],
)
def test_a_zip_is_not_served_just_because_its_neighbour_is(rows):
    known = read("areas.csv", rows)

    assert (known.zips, known.unclear_zips) == (["98403"], ["98501"])


@pytest.mark.parametrize(
    ("note", "served"), [("85005 is off limits since the flood.", 1), ("Come and see us in Phoenix, AZ 85005.", 2)]
)
def test_a_served_zip_is_read_wherever_else_it_stands(note, served):
    assert len(read_all({"zips.txt": "85003\n85005", "memo.txt": note}).zips) == served


def test_an_emergency_rule_with_a_number_to_give_out_is_still_tested(dryline, hvac):
    rule = "If there is a fire, tell them to leave and call 800-555-0111."
    (hvac / "knowledge/more transfers.txt").write_text(f"{rule}\n\nTransfer a gas leak to 602-555-0199.")

    assert "emergency-fire" in dryline("recipes", hvac).out
    assert f"more transfers.txt, line 1: {rule}" in dryline("check", hvac).out.partition("other figures")[2]


@pytest.mark.parametrize(
    ("rule", "is_refused"),
    [
        ("Gas: tell them to call 800-555-0111.", True),
        ("Gas is for Priya, she's on 800-555-0111, so put those folks through.", False),
    ],
)
def test_no_case_expects_a_transfer_to_a_number_that_its_sentence_warns_of(
    dryline, make_team, openai, rule, is_refused
):
    hvac = make_team(
        "saguaro", {"transferCall": {"kind": "transfer", "resolve": "dispatcher"}}, {"transfers.txt": rule}
    )
    transfer = {"source": "transfers", "quote": rule, "number": "800-555-0111"}
    openai.models["generator"] = author(lambda draft, asked: draft.update(transfer=transfer))

    ran = dryline("generate", hvac, "--describe", "A caller smells gas.")

    assert (ran.code != 0) == is_refused
    assert ("+18005550111 may mean that calls are not transferred" in ran.err) == is_refused
