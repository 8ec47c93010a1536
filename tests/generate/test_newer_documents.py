"""An office's newer document, beside an older one or beside the correction of one."""

import pytest

from dryline.errors import BadInput
from dryline.formats.knowledge.corrections import marked
from tests.generate.office import fees, pdf, read_all

OLD, NEW = pdf("Drain: $99"), pdf("Drain: $119")
CORRECTION = marked(b"Drain: $109", OLD)


@pytest.mark.parametrize(
    ("document", "correction", "price", "unused"),
    [
        (OLD, CORRECTION, "109", []),
        (OLD, CORRECTION.replace(b"\n", b"\r\n"), "109", []),
        (NEW, CORRECTION, "119", ["Prices.pdf.md"]),
        (NEW, CORRECTION + b"Leak: $50", "119", ["Prices.pdf.md"]),
        (NEW, b"Drain: $109", "109", ["Prices.pdf"]),
    ],
    ids=["current", "saved on Windows", "outdated", "outdated and added to", "written by hand"],
)
def test_a_correction_is_read_only_for_the_copy_that_it_corrects(document, correction, price, unused):
    known = read_all({"Prices.pdf": document, "Prices.pdf.md": correction})

    assert (fees(known), [each.file for each in known.unused]) == ([(f"Drain: ${price}", price)], unused)
    assert "fingerprint" not in str(known.texts)


def test_a_correction_is_found_however_its_accents_are_stored():
    assert fees(read_all({"Pre\u0301cios.pdf": OLD, "Précios.pdf.md": CORRECTION})) == [("Drain: $109", "109")]


def test_two_documents_whose_names_differ_only_in_case_are_refused():
    with pytest.raises(BadInput, match=r"prices\.pdf: its name is Prices\.pdf in another spelling"):
        read_all({"Prices.pdf": NEW, "prices.pdf": OLD})


def rules(**files):
    known = read_all({f"{name}.txt": text for name, text in files.items()})
    return sorted(each.number[-4:] for each in known.transfers), known


def test_two_files_that_send_one_reason_to_different_numbers_are_not_used():
    rest = "\n\nTransfer billing to 602-555-0133."
    numbers, known = rules(
        a=f"Transfer a gas smell to 602-555-0199.{rest}", b=f"Transfer a gas smell to 602-555-0111.{rest}"
    )

    assert (numbers, [each.file for each in known.unused]) == (["0133", "0133"], ["a.txt", "b.txt"])
    assert "+16025550199 in a.txt, line 1; +16025550111 in b.txt, line 1" in known.unused[0].reason
    assert "0199" not in str(known.texts)


def test_a_file_that_has_both_numbers_settles_it():
    first, second = (f"Transfer a gas smell to 602-555-{each}." for each in ("0199", "0111"))

    numbers, known = rules(a=f"# First\n{first}\n\n# If busy\n{second}", b=first)

    assert (numbers, known.unused) == (["0111", "0199", "0199"], [])


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Transfer a gas smell to Dana at {}.", "Transfer a gas smell to Luis Ortiz at {}."),
        ("Gas smell -> Dana {}", "Gas smell -> Luis {}"),
        ("Transfer complaints to {}.", "Complaints: {}"),
        ("Transfer no heat to {}.", "Transfer no-heat calls to {}."),
    ],
)
def test_the_same_calls_in_other_words(old, new):
    numbers, known = rules(
        a=f"# Transfers\n{old}".format("602-555-0199"), b=f"# Transfers 2027\n{new}".format("602-555-0111")
    )

    assert (numbers, len(known.unused)) == ([], 2)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("# Transfers during office hours\nBilling: {}", "# Transfers after hours\nBilling: {}"),
        ("# Mesa branch transfers\nBilling: {}", "# Tempe branch transfers\nBilling: {}"),
        ("If a caller wants to pay, transfer to {}.", "If a caller wants to cancel, transfer to {}."),
        ("Transfer no heat to {}.", "Transfer no cooling to {}."),
    ],
)
def test_rules_for_other_calls_do_not_disagree(one, other):
    numbers, known = rules(a=one.format("602-555-0199"), b=other.format("602-555-0111"))

    assert (numbers, known.unused) == (["0111", "0199"], [])
