"""An office's newer document, beside an older one or beside the correction of one."""

import pytest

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
    day, night = (f"Transfer a gas smell to 602-555-{each}." for each in ("0199", "0111"))

    numbers, known = rules(a=f"# By day\n{day}\n\n# By night\n{night}", b=day)

    assert (numbers, known.unused) == (["0111", "0199", "0199"], [])
