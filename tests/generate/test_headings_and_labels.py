"""What a heading, a label or a column's name says of the lines below it. The businesses are fictional."""

from pathlib import Path

import docx
import pytest
from fpdf import FPDF

from tests.generate.office import fees, other_figures, pdf, read, read_all, saved, word, workbook

DATA = Path(__file__).with_name("data")


def printed(name, as_name="office.pdf"):
    return read(as_name, (DATA / name).read_bytes())


def area(knowledge):
    return knowledge.zips, knowledge.excluded_zips


def test_a_pdf_s_headings_sort_it_and_say_which_zips_are_served():
    """From Chromium: "Covered" beside "Not covered", under a title."""
    assert area(printed("headed_lists.pdf")) == (["97005", "97006", "97007"], ["97113", "97116"])


def test_two_lists_of_unequal_length_keep_their_own_headings():
    """From LibreOffice Writer: "We tow in" beside "We do not tow in"."""
    assert area(printed("two_lists.pdf")) == (["97201", "97202", "97203"], ["97231", "98660"])


def test_the_end_of_the_longer_list_stays_unserved():
    rows = [["We do not tow in", "We tow in"], ["97231 Sauvie Island", "97201 Downtown"], ["98660 Vancouver", ""]]

    for name, content in (("area.pdf", pdf("Service area", rows)), ("area.docx", word("# Service area", rows))):
        assert area(read(name, content)) == (["97201"], ["97231", "98660"])


def test_a_price_on_a_card_is_named_by_its_heading():
    assert fees(printed("price_cards.pdf")) == [
        ("Jump start: $55", "55"),
        ("Tire change: $70", "70"),
        ("Fuel delivery: $60", "60"),
    ]


def test_a_heading_between_two_columns_of_prices_is_no_wrapped_cell():
    knowledge = printed("flyer.pdf", "prices.pdf")

    assert {("Bonding", "250"), ("Night guard", "450")} < {*fees(knowledge)}
    assert "Sealants: was $60, now $45" in [each.text for each in knowledge.other_figures]
    assert knowledge.unused == []


def test_a_row_is_named_by_its_words_and_column_and_a_browser_s_margins_are_left_out():
    knowledge = printed("browser_margins.pdf")

    assert {("New patient exam (Self-pay)", "110"), ("Bitewing X-rays, 4 films (Member)", "45")} < {*fees(knowledge)}
    assert [each for each in knowledge.texts.values() if "about:blank" in each or " PM" in each] == []


def test_lines_above_fine_print_are_no_headings():
    document = FPDF()
    document.add_page()
    for size, line in (
        (16, "Who takes which call"),
        (11, "Gas smell"),
        (11, "Flooding"),
        (7, "Never " * 20 + "escalate."),
    ):
        document.set_font("Helvetica", size=size)
        document.multi_cell(0, 8, line, new_x="LMARGIN", new_y="NEXT")

    assert [each.reason for each in read("transfers.pdf", bytes(document.output())).transfers] == [
        "Gas smell",
        "Flooding",
    ]


@pytest.mark.parametrize(
    "label",
    ["Not covered", "We do not serve the following ZIP codes at this time:", "We do not go to these towns.", "Outside"],
)
def test_a_plain_line_takes_the_zips_below_it_out_of_the_area(label):
    text = f"Covered\n97005 Beaverton\n\n{label}\nForest Grove\n97116\n97113 Cornelius\n\nAlso served\n97006\n"

    assert area(read("zips.txt", text)) == (["97005", "97006"], ["97113", "97116"])


def test_a_label_that_is_not_plain_or_contradicts_its_heading_leaves_its_zips_to_a_person():
    knowledge = read("zips.txt", "97005\nAsk first\n97116\n\nNOT SERVED\n97113\nWe cover\n97006\n")

    assert (*area(knowledge), knowledge.unclear_zips) == (["97005"], ["97113"], ["97006", "97116"])


def test_a_row_that_says_only_no_is_not_served():
    rows = "ZIP,Town,Light duty,Heavy duty,Trip fee\n97055,Sandy,No,No,\n97060,Troutdale,Yes,No,No\n97030,Gresham,,,No"
    knowledge = read("zips.csv", rows)

    assert (knowledge.zips, knowledge.unclear_zips) == (["97030", "97060"], ["97055"])


def test_a_title_such_as_dr_or_st_ends_no_sentence():
    rules = read("transfers.txt", "Do not give out Dr. Muñoz's cell, 503-555-0177.")

    assert (rules.transfers, other_figures(rules)) == ([], ["+15035550177"])
    assert area(read("zips.txt", "We do not serve St. Johns 97203.")) == ([], ["97203"])


def test_a_row_that_says_to_take_a_message_is_no_reason_to_transfer():
    rows = "Reason,Person,Phone\nBilling,Renée,503-555-0142\nSales reps,Take a message,\n"

    assert [each.reason for each in read("transfers.csv", rows).transfers] == ["Billing"]


@pytest.mark.parametrize("leader", ["." * 30, ". " * 12, "…" * 9, "_" * 20])
def test_a_row_of_dots_leads_from_a_name_to_its_price(leader):
    text = f"Gate fee {leader} $40\nLien notice{leader}75.00\nKey copy {leader} $.75\n"

    assert fees(read("fees.txt", text)) == [("Gate fee: $40", "40"), ("Lien notice", "75"), ("Key copy: $.75", "0.75")]


@pytest.mark.parametrize("header", ["Service,2026 price,2027 price", "Service,Old price,New price"])
def test_a_row_with_prices_from_two_times_is_left_to_a_person(header):
    knowledge = read("prices.csv", f"{header}\nFlatbed,120,135\n")

    assert (knowledge.fees, ["another time" in each.reason for each in knowledge.unused]) == ([], [True])


def test_a_first_row_with_no_figures_is_still_an_entry():
    assert "Estimate; Free; Free" in read("prices.csv", "Estimate,Free,Free\nTune-up,$89,$129\n").texts["fees"]


def test_a_price_across_merged_cells_holds_for_each_column():
    document = docx.Document()
    table = document.add_table(2, 3)
    for cell, text in zip(table.rows[0].cells, ("Service", "Light duty", "Heavy duty"), strict=True):
        cell.text = text
    table.cell(1, 0).text = "Winch-out"
    table.cell(1, 1).merge(table.cell(1, 2)).text = "$150"

    assert fees(read("rates.docx", saved(document))) == [
        ("Winch-out (Light duty)", "150"),
        ("Winch-out (Heavy duty)", "150"),
    ]


HANDBOOK = [
    "1. ABOUT US",
    "Mail goes to PO Box 212, Smyrna, TN 37167.",
    "2. PRICES",
    "- Returned check fee: $30.",
    "- Our warranty covers up to $250,000 in damage.",
    "3. SERVICE AREA",
    "Davidson County: 37013, 37211",
    "4. AREAS WE DO NOT SERVE",
    "Clarksville: 37040",
    "5. TRANSFERS",
    "- Wants to cancel: Pat, 615-555-0114",
]


@pytest.mark.parametrize("case", [str, str.title])
def test_numbered_headings_sort_a_handbook(case):
    knowledge = read("Office manual.txt", "\n".join(case(each) if each.isupper() else each for each in HANDBOOK))

    assert area(knowledge) == (["37013", "37211"], ["37040"])
    assert [each.amount for each in knowledge.fees] == ["30"]
    assert [each.number for each in knowledge.transfers] == ["+16155550114"]


@pytest.mark.parametrize(
    ("first", "heading", "served"),
    [
        ("We go to", "Hamilton County", 2),
        ("Fishers", "Westfield", 2),
        ("We go to", "Dave handles these", 1),
        ("Yes", "Nope", 1),
    ],
)
def test_a_second_list_is_served_only_under_the_name_of_a_place(first, heading, served):
    lines = [f"# {first}", "- Carmel 46032", f"# {heading}", "- Kokomo 46901"]

    for name, content in (("docx", word(*lines)), ("txt", "\n".join(each.removeprefix("# ") for each in lines))):
        knowledge = read(f"House call area.{name}", content)

        assert (len(knowledge.zips), len(knowledge.unused), knowledge.excluded_zips) == (served, 2 - served, [])


def test_a_file_s_name_hides_no_column_of_zips_or_prices():
    zones = read("Zones and trip charges.csv", "Zone,ZIP codes,Trip charge\nZone 2,37027,$25\nOut of area,37040,N/A\n")
    plans = read("Wellness plans.csv", "Plan,Monthly,Enrollment fee,You save\nPuppy,$49,$60,$210\n")

    assert (area(zones), fees(zones)) == ((["37027"], ["37040"]), [("Zone 2 (Trip charge)", "25")])
    assert fees(plans) == [("Puppy (Monthly)", "49"), ("Puppy (Enrollment fee)", "60")]


def test_words_that_only_look_like_a_block_s_name_move_nothing_out_of_the_facts():
    text = "# Practice areas\nWills.\n# Where we are\n12 Oak St, Carmel, IN 46032\n# What we cover\nRoofs.\n"
    text += "# Who gets a visit\nSend forms to Sam. Or call 317-555-0100.\n"

    assert [*read("Office.md", text).texts] == ["facts"]


def test_a_rule_is_named_by_its_reason_and_never_by_a_header_an_hour_or_a_week():
    guide = "If the caller needs,Send to,Phone,When\nPet not breathing,Dr. Okafor,(317) 555-0141,Any time\n"
    spanish = "Motivo,Persona,Teléfono\nFacturas,Marisol,(210) 555-0162\nTotal,,\n"
    rota = read("On call.csv", "Week,Technician,Cell\nJan 4-10,Luis,615-555-0121\n")

    assert [each.reason for each in read("Front desk.csv", guide).transfers] == ["Pet not breathing"]
    assert [each.reason for each in read("Transferencias.csv", spanish).transfers] == ["Facturas"]
    assert (rota.transfers, len(rota.unused)) == ([], 1)


def test_a_list_of_rules_need_not_repeat_the_word_transfer():
    text = "- Seizures: transfer to (317) 555-0141.\n- Billing is Janet, (317) 555-0144.\n"
    text += "- Never pass calls to 317-555-0177."

    assert [each.number for each in read("Desk.md", text).transfers] == ["+13175550141", "+13175550144"]


def test_a_service_that_is_named_once_holds_for_each_of_its_sizes():
    rows = "Procedure,Weight,Price\nSpay,Under 25 lb,$325\n,25-50 lb,$385\nNeuter,Under 25 lb,$250\n,25-50 lb,$295\n"

    assert fees(read("prices.csv", rows))[1::2] == [("Spay, 25-50 lb", "385"), ("Neuter, 25-50 lb", "295")]
    assert fees(read("prices.csv", "Linear feet,Price\n151-200,$1150\n")) == [("Linear feet 151-200", "1150")]


def test_lists_side_by_side_may_have_a_last_column_and_a_total():
    rows = "Service,Price,Service,Price,Remarks\nBattery test,25,RV tow,480,checked\nTotal,25,,480,\n"

    assert fees(read("prices.csv", rows)) == [("Battery test", "25"), ("RV tow", "480")]


def test_a_remark_on_another_sheet_is_no_rule():
    book = workbook(Desk=[["Reason", "Phone"], ["Billing", "602-555-0130"]], Notes=[["Exported on Monday"]])

    assert [each.reason for each in read("routing.xlsx", book).transfers] == ["Billing"]


@pytest.mark.parametrize(
    "text",
    [
        "Gary's cell is 614-555-0115. Never give it out.",
        "Gary is on 614-555-0115. Do not put callers through to him.",
        "Callers who cannot afford us: give them the Legal Aid number, (312) 555-0150.",
        "Our old answering service (614-555-0190) was cancelled in June.",
        "Claims: 303-555-0145 (new number, was 303-555-0142)",
        "For Samsung units, the customer needs to call 800-555-0148.",
    ],
)
def test_a_number_that_is_private_or_only_given_out_is_no_target(text):
    knowledge = read("transfers.txt", text)

    assert (knowledge.transfers, len(knowledge.other_figures)) == ([], 1)


def test_a_private_column_and_a_rule_against_putting_through_are_no_transfers():
    rows = "Attorney,Handles,Transfer to,Cell (private)\nGrace Okafor,Family law,312-555-0131,773-555-0191\n"

    assert [(each.reason, each.number) for each in read("a.csv", rows).transfers] == [("Family law", "+13125550131")]
    assert read("transfers.txt", "Opposing parties must never be put through.").transfers == []


def test_numbers_under_a_heading_about_calls_are_transfers():
    knowledge = read("Desk.md", "# Call handling\nParts orders -> Dave, 919-555-0141\n# Contact\nOffice: 919-555-0100")

    assert [each.number for each in knowledge.transfers] == ["+19195550141"]


@pytest.mark.parametrize("header", ["Supplier,Zip", "Name,Home zip", "Role,Badge"])
def test_where_suppliers_and_staff_live_is_no_service_area(header):
    knowledge = read("List.csv", f"{header},Hourly rate\nBuckeye,43055,$21\n")

    assert (knowledge.zips, [*knowledge.texts]) == ([], ["facts"])


def test_a_table_below_another_has_its_own_header():
    rows = [
        ["Home", "Weekly", "Monthly"],
        ["1 bed", "$95", "$130"],
        [],
        ["Add-ons"],
        ["Extra", "Price"],
        ["Oven", "$35"],
    ]

    assert fees(read("Rates.xlsx", workbook(Rates=rows)))[1:] == [("1 bed (Monthly)", "130"), ("Oven", "35")]


def test_the_parts_of_a_price_are_told_apart_and_a_threshold_is_no_price():
    book = read("Rates.csv", "Code,Job,Labor,Parts,Total\nD202,Belt,110.00,20.00,130.00\n")
    text = read("Fees.txt", "The $59 fee is waived on repairs over $300. We are insured up to $1,000,000.")

    assert fees(book) == [("Belt (Labor)", "110"), ("Belt (Parts)", "20"), ("Belt (Total)", "130")]
    assert [each.amount for each in text.fees] == ["59"]


def test_an_extension_that_cannot_be_read_is_not_dropped():
    knowledge = read("transfers.csv", "Reason,Phone,Ext\nBilling,602-555-0130,4E+00\n")

    assert (knowledge.transfers, len(knowledge.unused)) == ([], 1)


def test_a_size_in_one_list_hides_no_conflict_with_another():
    sized, plain = "Service,Size,Price\nSpay,Small,$325\nSpay,Large,$450\n", "Service,Value\nSpay,$199\n"

    assert [each.amount for each in read("prices.csv", plain).fees] == ["199"]
    assert read_all({"prices.csv": sized, "prices (1).csv": plain.replace("Value", "Price")}).fees == []


@pytest.mark.parametrize(
    "reason", ["After hours", "Weekends", "Can't connect to the wifi", "Did not pass inspection", "Doctor's referral"]
)
def test_an_ordinary_reason_is_not_taken_for_an_hour_or_a_ban(reason):
    rows = f"Who,Reason,Phone\nMike,{reason},602-555-0130\n"

    assert [each.reason for each in read("transfers.csv", rows).transfers] == [reason]


def test_the_last_item_of_a_numbered_list_is_no_heading():
    assert len(read("transfers.txt", "1. Gas smell\n2. Billing questions\n").transfers) == 2


def test_a_no_with_a_reason_under_transfer_is_a_no():
    knowledge = read("transfers.csv", "Who,Phone,Transfer?\nOwner,503-555-0134,No - take a message\n")

    assert (knowledge.transfers, len(knowledge.unused)) == ([], 1)


@pytest.mark.parametrize(("label", "excluded"), [("Not served", ["80301"]), ("DO NOT BOOK", [])])
def test_a_label_in_a_row_of_its_own_holds_for_the_rows_below(label, excluded):
    assert area(read("zips.csv", f"Town,ZIP\nDenver,80202\n\n{label},\nBoulder,80301\n")) == (["80202"], excluded)


def test_a_heading_of_three_plain_words_and_a_refusal_in_unsorted_text():
    text = "Fees\nNo-show $50\n\nHome visit area\nWe do not service Durham (27701).\n\nWhen to transfer\n"
    knowledge = read("Manual.txt", text + "- Billing: Dana, 503-555-0131\n")

    assert (knowledge.excluded_zips, [each.number for each in knowledge.transfers]) == (["27701"], ["+15035550131"])
