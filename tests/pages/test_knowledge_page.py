"""What the Knowledge page tells office staff about their files."""

import pytest

from dryline.store.teams import KnowledgeFile
from tests.generate.office import pdf, read_all, word

PAGE, SAVE = "/teams/acme/knowledge", "Save the correction"


def test_it_shows_what_was_understood_and_what_was_not_used(editor):
    area = "Town,Zip,Notes\nBoston,02134,\nSalem,01970,Ask <b>José</b>\n".encode("cp1252")
    page = editor.open(PAGE).press("Add the file", file=("Prices.docx", word([["Service", "Price"], ["Drain", "99"]])))

    page = page.press("Add the file", file=("Towns.csv", area))

    for shown in ("Prices, from Prices.docx", "Drain", "Served: 02134", "Towns.csv, row 3", "Ask <b>José</b>"):
        assert shown in page.text
    assert "It is not clear whether you serve this ZIP code" in page.text


def test_files_that_cannot_be_read_together_can_still_be_removed(site, editor):
    files = site.deps.teams.knowledge_collection("acme")
    for name in ("a.txt", "b.txt"):
        files.overwrite(name, KnowledgeFile.holding(name, b"We fix drains. " * 16_000))

    page = editor.open(PAGE)

    assert "a.txt: the knowledge comes to more than 400,000 characters" in page.text
    assert "Yes, remove it" in page.text


def test_a_file_keeps_the_quotation_marks_and_accents_of_its_name(editor):
    page = editor.open(PAGE).press("Add the file", file=('Précios "2027".csv', "Service,Price\nDrain,99\n"))

    assert 'Précios "2027".csv' in page.text


def test_it_shows_where_each_entry_stands_and_the_figures_that_are_on_no_list(editor):
    text = "A visit is $89.\n\nWe are insured for $2,000,000."

    page = editor.open(PAGE).press("Add the file", file=("notes.txt", text))

    listed, _, other = page.text.partition("Other figures")
    assert "notes.txt, line 1" in listed
    assert "notes.txt, line 3" in other


def correcting(editor, name="Prices.pdf", content=None):
    return editor.open(PAGE).press("Add the file", file=(name, content or pdf("Drain: $99"))).follow("as_text=")


@pytest.mark.parametrize(("name", "write"), [("Prices.pdf", pdf), ("Prices.docx", word)])
def test_a_document_is_corrected_as_text_and_kept(site, editor, name, write):
    page = correcting(editor, name, content := write([["Service", "Price"], ["Drain", "$99"]]))

    page = page.press(SAVE, {"text": page.form(SAVE)["text"].replace("$99", "$109")})

    assert site.deps.teams.knowledge("acme")[name] == content
    assert "Service: Drain; Price: $109" in page.text
    assert "$99" not in page.text


def prices(site):
    return [each.amount for each in read_all(site.deps.teams.knowledge("acme")).fees]


@pytest.mark.parametrize("name", ["Précis.pdf", "PRÉCIS.PDF", "Pre\u0301cis.pdf"])
def test_a_new_document_neither_erases_a_correction_nor_hides_behind_it(site, editor, name):
    page = correcting(editor, "Précis.pdf").press(SAVE, {"text": "Drain: $109"})
    held = site.deps.teams.knowledge("acme")["Précis.pdf.md"]

    page = page.press("Add the file", file=(name, newer := pdf("Drain: $119")))

    assert "It corrects an earlier copy of Précis.pdf" in page.text
    assert site.deps.teams.knowledge("acme") == {"Précis.pdf": newer, "Précis.pdf.md": held}
    assert prices(site) == ["119"]


def test_a_correction_is_brought_up_to_date(site, editor):
    page = correcting(editor).press(SAVE, {"text": "Drain: $109"})
    page = page.press("Add the file", file=("Prices.pdf", pdf("Drain: $119")))
    assert page.form(SAVE)["text"].strip() == "Drain: $109"

    page = page.press(SAVE, {"text": "Drain: $129"})

    assert prices(site) == ["129"]
    assert "Not used" not in page.text
    assert "Prices.pdf will be read again, without these corrections" in page.text


def test_a_correction_whose_document_was_removed_hides_no_later_one(site, editor):
    correcting(editor).press(SAVE, {"text": "Drain: $109"}).press("Yes, remove it").press(SAVE, {"text": "Drain: $110"})
    assert ([*site.deps.teams.knowledge("acme")], prices(site)) == (["Prices.pdf.md"], ["110"])

    editor.open(PAGE).press("Add the file", file=("Prices.pdf", pdf("Drain: $119")))

    assert prices(site) == ["119"]


@pytest.mark.parametrize("is_replaced", [False, True])
def test_removing_a_document_brings_back_no_correction_of_it(site, editor, is_replaced):
    page = correcting(editor).press(SAVE, {"text": "Drain: $109"})
    if is_replaced:
        page = page.press("Add the file", file=("Prices.pdf", pdf("Drain: $119")))

    page = page.press("Yes, remove it")

    assert "It corrects Prices.pdf, which has been removed" in page.text
    assert ([*site.deps.teams.knowledge("acme")], prices(site)) == (["Prices.pdf.md"], [])


def test_a_correction_written_by_hand_is_said_to_outlast_its_document(site, editor):
    page = correcting(editor).press("Add the file", file=("Prices.pdf.md", "Drain: $109"))
    assert "Its correction, Prices.pdf.md, will still be read" in page.text

    page.press("Yes, remove it")

    assert ([*site.deps.teams.knowledge("acme")], prices(site)) == (["Prices.pdf.md"], ["109"])


def test_a_refused_correction_still_notices_a_newer_document(site, editor):
    tab = correcting(editor, "Notes.pdf").press(SAVE, {"text": "Drain: $109\n\nWe serve 85007-85003."})
    assert "Nothing was changed" in tab.text
    editor.open(PAGE).press("Add the file", file=("Notes.pdf", pdf("Drain: $119")))

    refused = tab.press(SAVE, {"text": "Drain: $109"})

    assert refused.text.partition("Yours would replace this:")[2].lstrip().startswith("Drain: $119")
    assert prices(site) == ["119"]


def test_a_corrected_table_keeps_its_accents_in_excel(site, editor):
    page = editor.open(PAGE).press("Add the file", file=("fees.csv", "Fee,Price\nCafé,$5\n".encode("cp1252")))

    page.press(SAVE, {"text": "Fee,Price\nCafé,$6\n"}).press(SAVE)

    saved = site.deps.teams.knowledge("acme")["fees.csv"]
    assert saved.decode().split() == ["\ufeffFee,Price", "Café,$6"]


def test_an_empty_correction_is_refused(site, editor):
    assert "correction is empty" in correcting(editor).press(SAVE, {"text": " "}).text
    assert [*site.deps.teams.knowledge("acme")] == ["Prices.pdf"]


@pytest.mark.parametrize("meanwhile", ["corrected", "removed", "replaced"])
def test_a_correction_from_an_older_tab_is_kept_and_can_be_sent_again(site, editor, meanwhile):
    tab = correcting(editor)
    match meanwhile:
        case "corrected":
            tab.press(SAVE, {"text": "Leak: $50"})
        case "removed":
            tab.press("Yes, remove it")
        case _:
            tab.press("Add the file", file=("Prices.pdf", pdf("Drain: $119")))

    refused = tab.press(SAVE, {"text": "Drain: $109"})
    refused.press(SAVE)

    assert "has just changed or removed Prices.pdf" in refused.text
    assert ("Yours would replace this:" in refused.text) == (meanwhile != "removed")
    assert prices(site) == ["109"]
