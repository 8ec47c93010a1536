"""One sheet or page that holds several kinds of knowledge. The businesses are fictional."""

import pytest

from tests.generate.office import fees, read, workbook

PRICES = [["PRICES"], ["Tune-up", "$129"], ["Drain", "$149"]]
TRANSFERS = [["Reason", "Number"], ["Gas smell", "602-555-0199"]]
ZIPS = [["ZIP CODES"], ["85003", "85004"], ["85006"]]


def sheet(name, rows):
    return read(name, workbook(Sheet1=rows) if name.endswith("xlsx") else "\n".join(map(",".join, rows)))


def transfers(knowledge):
    return {each.reason: each.number for each in knowledge.transfers}


@pytest.mark.parametrize("gap", [[], [[]]], ids=["touching", "apart"])
@pytest.mark.parametrize("name", ["info.csv", "info.xlsx", "prices.xlsx"])
@pytest.mark.parametrize("order", [(PRICES, TRANSFERS, ZIPS), (ZIPS, PRICES, TRANSFERS), (TRANSFERS, ZIPS, PRICES)])
def test_each_section_of_a_sheet_is_read_as_what_it_is(order, name, gap):
    knowledge = sheet(name, [row for section in order for row in section + gap])

    assert dict(fees(knowledge)) == {"Tune-up": "129", "Drain": "149"}
    assert transfers(knowledge) == {"Gas smell": "+16025550199"}
    assert (knowledge.zips, knowledge.unused) == (["85003", "85004", "85006"], [])


@pytest.mark.parametrize("title", ["Transfer switches", "Zip line tours"])
def test_a_part_of_a_price_list_is_no_section_whatever_its_name(title):
    knowledge = sheet("prices.csv", [*PRICES, [], [title], ["Large", "1450"]])

    assert (dict(fees(knowledge))["Large"], knowledge.transfers, knowledge.zips) == ("1450", [], [])


@pytest.mark.parametrize("header", [["Served", "", "Not served", ""], ["Served ZIPs", "", "Not served ZIPs"]])
@pytest.mark.parametrize("name", ["zips.csv", "zips.xlsx"])
def test_a_merged_heading_holds_for_every_column_below_it(name, header):
    knowledge = sheet(name, [header, ["85003", "85004", "85005", "85006"], ["85007", "85008", "", "85009"]])

    assert knowledge.zips == ["85003", "85004", "85007", "85008"]
    assert knowledge.excluded_zips == ["85005", "85006", "85009"]


@pytest.mark.parametrize("rows", ["85003.0,85004.0,85005.0", '"85,003","85,004","85,005"', "-,-,-\n85003,85004,85005"])
def test_served_zips_may_be_saved_as_numbers_or_below_a_row_of_dashes(rows):
    knowledge = read("zips.csv", f"Served,,Not served\n{rows}")

    assert (knowledge.zips, knowledge.excluded_zips) == (["85003", "85004"], ["85005"])


def test_an_answer_is_read_with_its_question():
    knowledge = read(
        "faq.txt", "We serve 85003-85005.\n\nQ: What about 85005?\nA: No.\n\nQ: How much is a visit?\nA: $89."
    )

    assert (knowledge.zips, knowledge.unclear_zips) == (["85003", "85004"], ["85005"])
    assert dict(fees(knowledge)) == {"How much is a visit? $89": "89"}


def test_a_contact_below_a_reason_is_one_rule_and_a_list_of_them_is_several():
    knowledge = read(
        "transfers.txt", "Gas smell\nDana: 602-555-0199\n\nOffice lines\nBilling: 602-555-0101\nSales: 602-555-0102"
    )

    assert transfers(knowledge).items() >= {
        ("Gas smell, Dana", "+16025550199"),
        ("Billing", "+16025550101"),
        ("Sales", "+16025550102"),
    }


@pytest.mark.parametrize("name", ["info.csv", "info.xlsx"])
def test_a_cheat_sheet_with_hours_on_top_and_unserved_zips_at_the_foot(name):
    area = [["ZIPS WE COVER"], ["85003", "85004"], [], ["DON'T COVER"], ["85005", "85006"]]
    knowledge = sheet(
        name, [["Hours", "M-F 8-5", "Sat 8-12"], [], ["PRICES"], ["Tune-up", "79", "per unit"], [], *area]
    )

    assert dict(fees(knowledge)) == {"Tune-up": "79"}
    assert (knowledge.zips, knowledge.excluded_zips) == (["85003", "85004"], ["85005", "85006"])


def test_a_first_column_may_say_what_each_row_is():
    knowledge = read(
        "master.csv",
        "Category,Item,Details\nGeneral,Main phone,602-555-0100\nPricing,Tune-up,$89\nTransfer,Billing,602-555-0101\n"
        "Service area,Covered,85003\nService area,Not covered,85005",
    )

    assert (dict(fees(knowledge)), transfers(knowledge)) == ({"Tune-up": "89"}, {"Billing": "+16025550101"})
    assert (knowledge.zips, knowledge.excluded_zips) == (["85003"], ["85005"])


@pytest.mark.parametrize("second", ["Add-ons,Price\nBath,30", "\nAdd-ons\nBath,$30"])
def test_a_grids_columns_do_not_name_the_list_below_it(second):
    knowledge = read("rates.csv", f"Pet,Per night,Holiday\nCat,$26,$32\n{second}")

    assert dict(fees(knowledge)) == {"Cat (Per night)": "26", "Cat (Holiday)": "32", "Bath": "30"}


def test_a_table_may_leave_its_corner_empty():
    knowledge = read("plans.md", "||Non-member|Basic|\n|-|-|-|\n|Visit|$79|$39|")

    assert dict(fees(knowledge)) == {"Visit (Non-member)": "79", "Visit (Basic)": "39"}


def test_numbers_under_unknown_headings_are_left_to_a_person():
    knowledge = read("rates.csv", "Job,Single door,Time (min)\nSpring,229,60")

    assert (knowledge.fees, [each.place for each in knowledge.unused]) == ([], ["row 2"])


def test_a_charge_beside_a_zip_is_a_fee():
    knowledge = read("zips.csv", "Zip,Town,Trip charge\n85003,Phoenix,\n85201,Mesa,25")

    assert (dict(fees(knowledge)), knowledge.zips) == ({"Mesa (Trip charge)": "25"}, ["85003", "85201"])


@pytest.mark.parametrize("name", ["info.csv", "info.xlsx"])
@pytest.mark.parametrize(
    "text",
    [
        "Service,Price,,Call type,Transfer to,,Zip codes\nSpring,219,,Billing,978-555-0160,,1970\nCables,149,,,,,1915",
        "Service,Price\nSpring,219\n\nZip codes\n1970\n1915\n\n"
        "Service,Price\nCables,149\n\nTransfers\nBilling,978-555-0160",
    ],
    ids=["abreast", "stacked"],
)
def test_tables_of_three_kinds_stay_apart_though_the_zips_lost_their_zeros(text, name):
    knowledge = sheet(name, [line.split(",") for line in text.splitlines()])

    assert (dict(fees(knowledge)), transfers(knowledge)) == (
        {"Spring": "219", "Cables": "149"},
        {"Billing": "+19785550160"},
    )
    assert (knowledge.zips, knowledge.unused) == (["01915", "01970"], [])


def test_an_empty_column_within_one_table_parts_nothing():
    knowledge = read("zips.csv", "Zip,Town,,Trip charge\n85201,Mesa,,$25")

    assert (dict(fees(knowledge)), knowledge.zips) == ({"Mesa (Trip charge)": "25"}, ["85201"])


def test_a_part_is_named_by_its_words_and_a_club_has_its_own_price():
    knowledge = read("prices.csv", "Part #,Description,Regular,Club member\n41A5034,Photo eyes,95,80")

    assert dict(fees(knowledge)) == {"Photo eyes (Regular)": "95", "Photo eyes (Club member)": "80"}
