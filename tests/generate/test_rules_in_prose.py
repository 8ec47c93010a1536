"""Transfers, fees and ZIP codes in an office's own sentences. The businesses are fictional."""

import pytest

from tests.generate.office import read, word


def targets(knowledge):
    return {each.reason: each.target for each in knowledge.transfers}


@pytest.mark.parametrize(
    "rule",
    [
        "Smell of gas: do NOT transfer. The gas company is on 800-555-0111.",
        "Smell of gas: tell them to leave and call 800-555-0111.",
        "Si buscan trabajo NO transferir. Que manden WhatsApp al 210-555-0159.",
    ],
)
def test_a_number_that_is_given_out_is_no_target(rule):
    knowledge = read("transfers.txt", f"{rule}\n\nSales calls: take a message.\n\nDon't send everything to the owner!")

    assert (knowledge.transfers, [each.text for each in knowledge.unused]) == ([], [rule])


@pytest.mark.parametrize("wrap", [" ", "\n"])
def test_each_sentence_with_its_own_number_is_a_rule(wrap):
    text = f"Bills go to accounts, (602) 555-0100 ext. 102. For a flood, try the plumber on (602){wrap}555-0177."

    assert targets(read("transfers.txt", text)) == {
        "Bills go to accounts": "+16025550100, extension 102",
        "For a flood, try the plumber": "+16025550177",
    }


@pytest.mark.parametrize(
    ("rule", "target"),
    [
        ("Transfer billing to 602-555-0135 instead of ext 6.", "+16025550135"),
        ("Para pagos, pase la llamada al 602-555-0135, extensión 2.", "+16025550135, extension 2"),
        ("Patch emergencies through to the technician at 602.555.0135.", "+16025550135"),
    ],
)
def test_a_rule_in_an_unsorted_note_has_the_extension_that_holds_now(rule, target):
    assert [*targets(read("notes.txt", rule)).values()] == [target]


def test_an_answer_goes_by_the_question_above_it():
    knowledge = read(
        "FAQ.docx",
        word(
            "How much is a visit?",
            "It is $79. Our liability is limited to $5,000.",
            "Where do you go?",
            "We serve 85003. Licence 48213.",
            "Is the east side too far?",
            "We don't make it out to 85005 or 85006.",
            "Which sizes do you fit?",
            "Units of 12000 and 18000 BTU.",
        ),
    )

    assert [each.amount for each in knowledge.fees] == ["79"]
    assert (knowledge.zips, knowledge.unclear_zips) == (["85003"], ["85005", "85006"])
