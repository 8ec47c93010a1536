"""What the Knowledge page tells office staff about their files."""

from dryline.store.teams import KnowledgeFile
from tests.generate.office import word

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
