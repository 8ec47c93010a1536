"""Transfers, fees and ZIP codes in an office's own sentences. The businesses are fictional."""

import pytest

from tests.generate.office import other_figures, read, word


def targets(knowledge):
    return {each.reason: each.target for each in knowledge.transfers}


@pytest.mark.parametrize(
    "rule",
    [
        "Smell of gas: do NOT transfer. The gas company is on 800-555-0111.",
        "Smell of gas: tell them to leave and call 800-555-0111.",
        "Si buscan trabajo NO transferir. Que manden WhatsApp al 210-555-0159.",
        "Stop sending billing calls to my cell, 503-555-0133.",
        "El celular personal (210-555-0159) no se da a nadie.",
        "If we need parts, the rep is on 603-555-0171",
    ],
)
def test_a_number_that_is_given_out_is_no_target(rule):
    knowledge = read("transfers.txt", f"{rule}\n\nSales calls: take a message.\n\nDon't send everything to the owner!")

    assert (knowledge.transfers, len(other_figures(knowledge))) == ([], 1)
    assert rule in knowledge.texts["transfers"]


def test_a_rule_that_points_to_another_for_its_number_is_left_to_a_person():
    knowledge = read("transfers.txt", "Warranty claims: same as above")

    assert (knowledge.transfers, len(knowledge.unused)) == ([], 1)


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


@pytest.mark.parametrize(
    "text",
    [
        "Cubrimos del 78210 al 78213, menos el 78211.",
        "We serve 78210 to 78213, apart from 78211.",
        "Damos servicio en 78210-78213 excepto 78211.",
    ],
)
def test_a_range_with_an_exception(text):
    knowledge = read("zips.txt", text)

    assert (knowledge.zips, knowledge.excluded_zips) == (["78210", "78212", "78213"], ["78211"])


def test_a_rivals_price_and_staff_money_are_no_fees():
    knowledge = read(
        "notes.md", "## Money\nA visit is $69.\n\nOthers charge $29. We don't price match.\n## Staff\nLunch is $14."
    )

    assert [each.amount for each in knowledge.fees] == ["69"]
    assert [each.place for each in knowledge.other_figures] == ["line 4", "line 6"]


@pytest.mark.parametrize("above", ["## A question on a bill\n", "A question on a bill, from anyone at all:\n"])
def test_a_rule_with_no_reason_of_its_own_takes_the_one_above(above):
    (rule,) = read("notes.md", f"{above}Transfer the caller to accounts at 602-555-0100.").transfers

    assert rule.reason.startswith("A question on a bill")


@pytest.mark.parametrize(
    "rule", ["Please call the manager for refunds", "Tell callers to hold, then call the manager on 602-555-0102"]
)
def test_a_polite_rule_is_still_a_rule(rule):
    assert len(read("transfers.txt", rule).transfers) == 1


@pytest.mark.parametrize(
    ("name", "text"), [("equipo.csv", "Nombre,Cargo,Ext\nLupe,Gerente,102"), ("faq.txt", "Do you fit 12000 BTU units?")]
)
def test_a_job_title_is_no_charge_and_a_size_is_no_zip(name, text):
    assert read(name, text).unused == []
