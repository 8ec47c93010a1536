"""What the Knowledge page tells office staff about their files."""

import pytest

from dryline.store.teams import KnowledgeFile
from tests.generate.office import pdf, word

PAGE = "/teams/acme/knowledge"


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


@pytest.mark.parametrize(("name", "write"), [("Prices.pdf", pdf), ("Prices.docx", word)])
def test_a_document_is_corrected_as_text(site, editor, name, write):
    page = editor.open(PAGE).press("Add the file", file=(name, write([["Service", "Price"], ["Drain", "$99"]])))
    page = page.follow("as_text=")
    text = page.form("Replace the file with this text")["text"]

    page = page.press("Replace the file with this text", {"text": text.replace("$99", "$109")})

    assert [*site.deps.teams.knowledge("acme")] == [f"{name}.md"]
    assert "Service: Drain; Price: $109" in page.text

    page.press("Add the file", file=(name, write("Drain: $119")))

    assert [*site.deps.teams.knowledge("acme")] == [name]


@pytest.mark.parametrize("is_removed", [False, True])
def test_a_correction_from_an_older_tab_is_kept_and_can_be_sent_again(site, editor, is_removed):
    tab = editor.open(PAGE).press("Add the file", file=("Prices.pdf", pdf("Drain: $99"))).follow("as_text=")
    tab.press("Yes, remove it" if is_removed else "Replace the file with this text")

    refused = tab.press("Replace the file with this text", {"text": "Drain: $109"})
    refused.press("Save the correction")

    assert "has just changed Prices.pdf" in refused.text
    assert site.deps.teams.knowledge("acme")["Prices.pdf.md"].strip() == b"Drain: $109"


def test_a_correction_replaces_no_other_file_and_nothing_that_a_colleague_sent(site, editor):
    files = site.deps.teams.knowledge_collection("acme")
    page = editor.open(PAGE).press("Add the file", file=("Prices.pdf", pdf("Drain: $99"))).follow("as_text=")
    files.overwrite("Prices.pdf", KnowledgeFile.holding("Prices.pdf", pdf("Drain: $119")))

    stale = page.press("Replace the file with this text", {"text": "Drain: $109"})
    files.overwrite("Prices.pdf.md", KnowledgeFile.holding("Prices.pdf.md", b"Leak: $50"))
    taken = stale.press("Replace the file with this text")

    assert "has just changed Prices.pdf" in stale.text
    assert "a file Prices.pdf.md already" in taken.text
    assert taken.form("Replace the file with this text")["text"].strip() == "Drain: $109"
    assert (sorted(held := site.deps.teams.knowledge("acme")), held["Prices.pdf.md"]) == (
        ["Prices.pdf", "Prices.pdf.md"],
        b"Leak: $50",
    )
