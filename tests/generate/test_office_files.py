"""An office's own files: what is plain is understood, and the rest is shown to a person."""

import io
import subprocess
import sys
import zipfile

import docx
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dryline.errors import BadInput, TooLarge
from dryline.model.knowledge import Knowledge
from tests.generate.author import author
from tests.generate.office import fees, pdf, read, read_all, saved, word, workbook

GAS, NIGHT = "+16025550199", "+16025550198"
AREA = "Town,Zip,Notes\nBoston,02134,\n"
TIERS = [["Service", "Regular", "After Hours"], ["Drain cleaning", "99", "149"]]
TIER_FEES = [("Drain cleaning (Regular)", "99"), ("Drain cleaning (After Hours)", "149")]


def transfers(knowledge):
    return [(each.reason, each.number) for each in knowledge.transfers]


def unused(knowledge):
    return [(each.file, each.place) for each in knowledge.unused]


@pytest.mark.parametrize(
    "note", ["Except Sundays", "Outside 128 add $25", "No weekends", "Weekdays only", "No trip charge", "+$25", "Yes"]
)
def test_a_condition_does_not_take_a_zip_out_of_the_area(note):
    for name, content in {
        "Towns.csv": f"{AREA}Cambridge,02139,{note}\n",
        "zips.txt": f"02134\n02139 - {note}\n",
    }.items():
        knowledge = read(name, content)

        assert (knowledge.zips, knowledge.unused) == (["02134", "02139"], [])
        assert note in knowledge.texts["zips"]


@pytest.mark.parametrize(
    "note", ["We do not go here anymore", "No atendemos", "Not served", "Out of area", "No service, too far"]
)
def test_a_plain_refusal_takes_a_zip_out_of_the_area(note):
    knowledge = read("Towns.csv", f'{AREA}Salem,01970,"{note}"\n')

    assert (knowledge.zips, knowledge.excluded_zips) == (["02134"], ["01970"])


@pytest.mark.parametrize(
    "note",
    [
        *("Ask Mike first", "Dropped in May", "Too far", "Paused until Monday", "Nie obsługujemy", "No", "?"),
        *("We do not go north of the river", "Except the island", "Stopped, was $25 extra"),
    ],
)
def test_a_zip_with_any_other_note_is_neither_served_nor_outside(note):
    knowledge = read_all({"Towns.csv": f'{AREA}Salem,01970,"{note}"\n', "zips.txt": "01970"})

    assert (knowledge.zips, knowledge.excluded_zips, knowledge.unclear_zips) == (["02134"], [], ["01970"])
    assert unused(knowledge) == [("Towns.csv", "row 3")]
    assert "Salem" not in knowledge.texts["zips"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("zips.txt", "85003\nNo atendemos 85005"),
        ("zips.txt", "85003\nNo atendemos:\n85005"),
        ("zips.txt", "We serve 85003. Nous ne desservons pas 85005."),
        ("zips.txt", "We serve 85003. We used to serve 85005."),
        ("zips.txt", "We serve 85003 but not 85005."),
        ("zips.txt", "We serve 85003-85005, except 85004 and 85005."),
        ("zips.txt", "We serve Phoenix (85003), but not Tempe (85005)."),
        ("zips.csv", "Cape May,85003\nTempe,85005,Too Far\n"),
        ("zips.md", "85003\n# Not served\n## North\n85005"),
        ("zips.md", "85003\n\nWe have had to stop going to all of these:\n- 85005"),
        ("zips.csv", "85003\nNo atendemos 85005"),
        ("zips.csv", "Town,Zip,Notes\nPhoenix,85003,\nNo atendemos 85005"),
        ("zips.csv", "ZIP,Served\n85003,x\n85005,\n"),
        ("zips.csv", "ZIP,Served\n85003,Yes\n85005,Maybe\n"),
        ("zips.csv", "ZIP,Not served\n85003,\n85005,x\n"),
        ("zips.csv", "Served,Not served\n85003,85005\n"),
        ("zips.xlsx", workbook(Now=[["ZIP"], [85003]], Excluded=[["ZIP"], [85005]])),
        ("FAQ.txt", "We serve 85003.\n\nDo you serve 85005?\nNo, sorry."),
        ("FAQ.csv", "Question,Answer\nDo you serve 85003?,Yes\nDo you serve 85005?,No\n"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_zip_that_may_not_be_served_is_never_used_as_served(name, content):
    knowledge = read(name, content)

    assert "85005" in knowledge.excluded_zips + knowledge.unclear_zips
    assert knowledge.zips == ["85003"]


@pytest.mark.parametrize("text", ["85003, no atendemos 85005", "We serve 85003 and 85005 and do not go further."])
def test_a_sentence_that_both_serves_and_refuses_is_left_to_a_person(text):
    knowledge = read("zips.txt", text)

    assert (knowledge.unclear_zips, unused(knowledge)) == (["85003", "85005"], [("zips.txt", "line 1")])


def test_zips_in_an_faq_are_the_service_area():
    knowledge = read(
        "FAQ.txt",
        "Where do you go?\nWe serve ZIP codes 02140, 02141 and 02142. Licence 48213. We serve 20000 homes.\n"
        "Q: Do you serve 02143?\nA: Yes.\nMail checks to PO Box 12345, ZIP 02199.",
    )

    assert (knowledge.zips, knowledge.unused) == (["02140", "02141", "02142", "02143"], [])
    assert "Where do you go?\nWe serve" in knowledge.texts["services"]


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("Services.csv", "Service,Price\nDrain cleaning,99\nRepipe,Call us\n", [("Drain cleaning", "99")]),
        ("Pricing 2027.xlsx", workbook(Services=[["Service", "Price"], ["Drain", 99]]), [("Drain", "99")]),
        ("Pricing 2027.xlsx", workbook(Services=[["Drain", 99]]), [("Drain", "99")]),
        ("Pricing 2027.xlsx", workbook(Services=TIERS), TIER_FEES),
        ("export.csv", "Service,Regular,After Hours\nDrain cleaning,99,149\n", TIER_FEES),
        ("Services.csv", "Service,Regular,After Hours\nDrain cleaning,$99,$149\n", TIER_FEES),
        ("Services.csv", "Service,Minutes\nDrain cleaning,90\n", []),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_list_of_services_with_prices_gives_fees_and_services(name, content, expected):
    knowledge = read(name, content)

    assert fees(knowledge) == expected
    assert "Drain" in knowledge.texts["services"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("prices.csv", "Service,Gold,Silver\nDrain,99,79\n"),
        ("Services.csv", "Service,Price\nInstall,$1,249\n"),
        ("Services.csv", "Service,Regular,After Hours\nInstall,1.249,1.499\n"),
    ],
)
def test_a_number_that_may_not_be_the_price_is_shown_and_not_used(name, content):
    knowledge = read(name, content)

    assert (knowledge.fees, unused(knowledge)) == ([], [(name, "row 2")])


def test_two_prices_for_one_service_are_named_and_neither_is_used():
    def prices(amount):
        return workbook(Sheet1=[["Service", "Price"], ["Drain cleaning", amount], ["Dispatch", 89]])

    knowledge = read_all({"Price List.xlsx": prices(99), "Price List (1).xlsx": prices(109)})

    assert set(fees(knowledge)) == {("Dispatch", "89")}
    assert "Drain" not in knowledge.texts["fees"]
    assert {each.file for each in knowledge.unused} == {"Price List.xlsx", "Price List (1).xlsx"}
    for each in knowledge.unused:
        assert "109 in Price List (1).xlsx, sheet Sheet1, row 2; 99 in Price List.xlsx" in each.reason


@pytest.mark.parametrize(
    ("files", "amounts"),
    [
        ({"fees.csv": "Service,Price\nDrain cleaning,99\n", "fees.txt": "Drain cleaning is $109."}, []),
        ({"fees.csv": "Service,Price\nDrain,99\nDispatch,89\nDrain,109\n"}, ["89"]),
        ({"fees.csv": "Service,Size,Price\nDrain,Small,99\nDrain,Large,109\n"}, ["99", "109"]),
        ({"fees.md": "# Homes\nDrain: $99\n# Shops\nDrain: $109"}, ["99", "109"]),
        ({"fees.xlsx": workbook(Homes=[["Drain", 99]], Shops=[["Drain", 109]])}, ["99", "109"]),
    ],
)
def test_prices_conflict_only_where_nothing_tells_them_apart(files, amounts):
    assert [each.amount for each in read_all(files).fees] == amounts


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("transfers.txt", "Gas smell: 602-555-0199\nNever transfer sales calls."),
        ("transfers.txt", "Gas smell: 602-555-0199. Don't transfer sales calls."),
        ("transfers.txt", "Gas smell: 602-555-0199\nDo not transfer:\n- sales calls"),
        ("transfers.csv", "Reason,Number\nGas smell,602-555-0199\nsales calls,Do not transfer"),
    ],
)
def test_a_rule_against_transferring_is_kept_and_is_no_reason_to_transfer(name, content):
    knowledge = read(name, content)

    assert transfers(knowledge) == [("Gas smell", GAS)]
    assert "sales calls" in knowledge.texts["transfers"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("transfers.txt", "Sewage backup:\n602-555-0199"),
        ("transfers.txt", "Sewage backup\n\n  (602) 555-0199"),
        ("transfers.md", "## Sewage backup\nCall 602-555-0199"),
        ("handbook.txt", "TRANSFERS\nSewage backup:\n602-555-0199"),
    ],
)
def test_a_number_on_the_next_line_goes_with_its_reason(name, content):
    assert transfers(read(name, content)) == [("Sewage backup", GAS)]


def test_two_numbers_that_are_told_apart_are_both_kept():
    row = read("transfers.csv", "Reason,Daytime,After hours,Fax\nGas,602-555-0199,602-555-0198,602-555-0197\n")
    line = "Gas: 602-555-0199 by day, 602-555-0198 at night"

    assert transfers(row) == [("Gas (Daytime)", GAS), ("Gas (After hours)", NIGHT)]
    assert transfers(read("transfers.txt", line)) == [(line, GAS), (line, NIGHT)]


@pytest.mark.parametrize(
    ("name", "content", "place"),
    [
        ("transfers.csv", "Reason,Phone 1,Phone 2\nGas,602-555-0199,602-555-0198\n", "row 2"),
        ("transfers.csv", "Reason,Number\nGas,602-555-0199 / 602-555-0198\n", "row 2"),
        ("transfers.txt", "Gas: 602-555-0199 or 602-555-0198", "line 1"),
        ("transfers.txt", "Gas:\n602-555-0199\n602-555-0198", "line 1"),
    ],
)
def test_two_numbers_that_cannot_be_told_apart_are_shown_and_not_used(name, content, place):
    knowledge = read(name, content)

    assert (knowledge.transfers, knowledge.texts, unused(knowledge)) == ([], {}, [(name, place)])
    assert "602-555-0198" in knowledge.unused[0].text


@pytest.mark.parametrize(
    "rule",
    [
        "- If the caller is upset, say that a team member will call back.",
        "- If the caller is upset, say that a\n  team member will call back.",
        "If the caller is upset, say that one\nteam member will call back.",
        "- Ask whether the caller is a club member.",
    ],
)
def test_a_rule_stays_whole_and_with_its_list(rule):
    knowledge = read("Rules.txt", f"- Ask for a name.\n{rule}\n- Be brief.")

    assert knowledge.texts["facts"].splitlines() == ["- Ask for a name.", " ".join(rule.split()), "- Be brief."]
    assert ("programs" in knowledge.texts) == ("club" in rule)


def test_a_list_is_sorted_by_the_sentence_that_leads_into_it():
    knowledge = read(
        "Rules.txt", "Please transfer the call at once if the caller:\n- smells gas\n- wants a team member"
    )

    assert transfers(knowledge) == [("smells gas", None), ("wants a team member", None)]
    assert list(knowledge.texts) == ["transfers"]


@pytest.mark.parametrize("write", [word, pdf])
def test_a_handbook_in_word_or_pdf(write):
    area = [
        ["Town", "Zip", "Notes"],
        ["Boston", "02134", ""],
        ["Quincy", "02169", "Outside 128 add $25"],
        ["Salem", "01970", "Since the bridge shut last year we do not go here anymore"],
    ]
    prices = [*TIERS, ["Lockout", "", "199"]]
    rules = ["# Transfers", "Sewage backup:", "602-555-0199", "- Never transfer sales calls."]
    content = write("Café Plumbing & Sons opens at 8.", "# Prices", prices, *rules, "# Service area", area)

    knowledge = read("Handbook.docx" if write is word else "Handbook.pdf", content)

    assert fees(knowledge) == [*TIER_FEES, ("Lockout (After Hours)", "199")]
    assert transfers(knowledge) == [("Sewage backup", GAS)]
    assert (knowledge.zips, knowledge.excluded_zips, knowledge.unused) == (["02134", "02169"], ["01970"], [])
    assert "Café Plumbing & Sons" in knowledge.texts["facts"]


def test_word_keeps_merged_cells_in_their_columns_and_leaves_out_what_is_struck_through():
    rows = [["Reason", "Number", "Team"], ["Gas", "602-555-0199", "Field"], ["Flood", "", "Plumbers"]]
    document = docx.Document(io.BytesIO(word(rows)))
    document.tables[0].cell(1, 1).merge(document.tables[0].cell(2, 1))
    document.add_paragraph().add_run("Billing: 602-555-0198").font.strike = True

    assert transfers(read("transfers.docx", saved(document))) == [("Gas", GAS), ("Flood", GAS)]


@pytest.mark.parametrize("align", ["TOP", "MIDDLE", "BOTTOM"])
@pytest.mark.parametrize(
    "note", ["We do not go here anymore, as the drive takes the whole of the morning", "Ask Mike " * 6]
)
def test_a_wrapped_note_in_a_pdf_is_never_given_to_another_row(align, note):
    rows = [["Town", "Zip", "Notes"], ["Boston", "02134", ""], ["Salem", "01970", note]]

    knowledge = read("Towns.pdf", pdf([*rows, ["Lynn", "01901", ""], ["Quincy", "02169", ""]], align=align))

    assert {"02134", "02169"} <= set(knowledge.zips) <= {"02134", "02169", "01901"}
    assert "01970" in knowledge.excluded_zips + knowledge.unclear_zips
    assert set(knowledge.excluded_zips) <= {"01970"}


@pytest.mark.parametrize("align", ["TOP", "MIDDLE", "BOTTOM"])
@pytest.mark.parametrize("lines", [2, 3])
def test_a_wrapped_name_in_a_pdf_is_whole_or_not_used(align, lines):
    name = ["Tankless water", "heater descaling", "and inspection"][:lines]
    rows = [["Service", "Price"], ["Drain", "$99"], ["\n".join(name), "$220"], ["Leak", "$50"], ["Tap", "$60"]]

    knowledge = read("Prices.pdf", pdf(rows, align=align))

    assert set(fees(knowledge)) <= {("Drain", "99"), (" ".join(name), "220"), ("Leak", "50"), ("Tap", "60")}
    assert ("Tap", "60") in fees(knowledge)
    assert "220" in str([fees(knowledge), knowledge.unused])


def test_a_page_with_no_text_is_named():
    knowledge = read("fees.pdf", pdf("Dispatch is $89.", None))

    assert (len(knowledge.fees), unused(knowledge)) == (1, [("fees.pdf", "page 2")])


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8-sig", "utf-8"])
@pytest.mark.parametrize("name", ["Café", "Plumber’s visit \u2013 ½ hour", "Revisión de baño", "Tune-up™ 70°"])
def test_a_csv_as_excel_saves_it(name, encoding):
    (fee,) = read("fees.csv", f"Service,Price\r\n{name},£89\r\n".encode(encoding)).fees

    assert (fee.name[:7], fee.amount) == (name[:7], "89")


@pytest.mark.parametrize("content", [b"", b"\xef\xbb\xbf"])
def test_an_empty_file_says_nothing(content):
    assert read("fees.csv", content) == Knowledge()


@given(st.lists(st.sampled_from([*"•é→✓🙂’漢ñ§°™*=", "word", " "]), min_size=1).map("".join))
def test_utf8_is_never_taken_for_another_encoding(text):
    assert read("notes.txt", f"See 1 {text}.").texts["facts"] == " ".join(f"See 1 {text}.".split())


@pytest.mark.parametrize(
    ("name", "content", "why"),
    [
        ("a.docx", word("Hello")[:2000], "not a readable Word document"),
        ("a.docx", workbook(Fees=[["Drain", 99]]), "not a readable Word document"),
        ("a.docx", word(), "this document has no text"),
        ("a.pdf", pdf("Hello")[:300], "not a readable PDF"),
        ("a.pdf", pdf("Hello", password="secret"), "not a readable PDF. Save it again, with no password"),
        ("a.pdf", pdf(None), "this PDF has no text, so it may be a scan"),
        ("a.pdf", pdf(*[None] * 200), "the PDF has more than 200 pages"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_document_that_cannot_be_read_is_refused_by_name(dryline, hvac, name, content, why):
    (hvac / "knowledge" / name).write_bytes(content)

    ran = dryline("check", hvac)

    assert ran.code == 2
    assert f"{name}: {why}" in ran.err


def test_a_document_that_unpacks_too_far_is_refused():
    with zipfile.ZipFile(file := io.BytesIO(word("Hello")), "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/footnotes.xml", " " * 9 * 2**20)

    with pytest.raises(TooLarge, match=r"a\.docx: the document unpacks to more than 8 MB"):
        read("a.docx", file.getvalue())
    with pytest.raises(BadInput, match=r"a\.docx: the knowledge comes to more than 400,000"):
        read("a.docx", word("We fix drains. " * 30_000))


def test_the_document_readers_are_loaded_only_for_documents():
    code = "import sys, dryline.formats.knowledge; print({'mammoth', 'pypdf', 'bs4'} & {*sys.modules})"

    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_knowledge_from_an_earlier_version_opens():
    stored = '{"fees": [{"name": "Visit", "amount": "89"}], "transfers": [{"reason": "Gas", "number": null}]}'

    assert fees(Knowledge.model_validate_json(stored)) == [("Visit", "89")]


def test_check_and_generate_show_what_was_not_used_and_no_case_has_it(dryline, hvac):
    (hvac / "knowledge/service-area.csv").write_text("ZIP,Notes\n85003,\n85005,Ask Mike first\n")

    ran = [dryline("check", hvac), dryline("generate", hvac)]

    for each in ran:
        assert each.code == 0
        assert "service-area.csv, row 3: ZIP: 85005; Notes: Ask Mike first" in each.out
        assert "It is not clear whether you serve this ZIP code" in each.out
    cases = "".join(file.read_text() for file in (hvac / "cases/generated").iterdir())
    assert "85003" in cases
    assert "85005" not in cases


def test_an_unclear_zip_is_not_given_to_a_caller_from_outside_the_area(dryline, hvac, openai):
    (hvac / "knowledge/service-area.csv").write_text("ZIP,Notes\n85003,\n85005,Ask Mike first\n")
    openai.models["generator"] = author(lambda draft, asked: draft["caller"].update(zip="85005", in_service_area=False))

    ran = dryline("generate", hvac, "--describe", "A caller from outside the area asks for a visit.")

    assert ran.code != 0
    assert "has not said plainly whether it serves the caller's ZIP, 85005" in ran.err


def test_the_offices_own_cost_is_no_fee():
    known = read("Prices.csv", "Service,Cost,Price\nDrain clearing,42,189\nFlush,20,129-179\n")

    assert (fees(known), "42" in known.texts["fees"]) == ([("Drain clearing", "189")], False)


def test_a_struck_row_is_ignored_and_a_hidden_one_is_shown_to_a_person():
    book = openpyxl.Workbook()
    for row in (["Service", "Price"], ["Drain", 99], ["Old flush", 249], ["Spring offer", 59]):
        book.active.append(row)
    for cell in book.active[3]:
        cell.font = openpyxl.styles.Font(strike=True)
    book.active.row_dimensions[4].hidden = True

    known = read("Prices.xlsx", saved(book))

    assert (fees(known), [each.text for each in known.unused]) == ([("Drain", "99")], ["Spring offer; 59"])


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("Transfers.txt", "- Do not give out the owner's cell, 602-555-0111."),
        ("Transfers.txt", "- Our fax is 602-555-0122."),
        ("Transfers.txt", "- Warranty calls used to go to 602-555-0133 (disconnected)."),
        ("Fees.txt", "We no longer charge the $15 fuel surcharge."),
        ("Zips.csv", "Town,Zip,Notes\nSalem,01970,Competitor charges $50 send them there"),
        ("Zips.csv", "Town,Zip,Notes\nSalem,01970,Closed Monday to Sunday"),
    ],
)
def test_a_figure_that_a_line_may_disown_is_on_no_list(file, text):
    known = read(file, text)

    assert (known.fees, known.transfers, known.zips, len(known.unused + known.other_figures)) == ([], [], [], 1)
