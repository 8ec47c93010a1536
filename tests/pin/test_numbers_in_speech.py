"""Every number and address here is made up."""

import pytest

from tests.pin.test_personal_data import scrubbed


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("The one at 14 Alder Ct", "The one at 101 Example Ct"),
        ("602-867-5309, at 14 Alder Ct", "602-555-0100, at 101 Example Ct"),
        ("55 Oak Ln 85003 and 61 Pine St", "101 Example Ln 85003 and 102 Sample St"),
        ("Unit 4, 14 Alder Ct", "Unit 102, 101 Example Ct"),
        ("350 W 42 St", "101 W 42 St"),
    ],
)
def test_an_address_is_found_after_another_number(line, expected):
    assert scrubbed(line)[0] == expected


def test_a_social_security_number_gets_one_stand_in():
    line, args, _ = scrubbed("It's 219-09-9999", {"answer": "219-09-9999"})

    assert (line, args) == ("It's 000-00-0001", {"answer": "000-00-0001"})
