"""Every person, number and address here is made up."""

import json

import pytest

from dryline.model.locale import Locale
from dryline.personal.base import OwnWords
from dryline.personal.scrub import scrub
from dryline.platforms.recorded import read_recorded_call
from tests.pin.calls import messages


def scrubbed(line, args=None, outcome="ok", *, asked="Hello.", region="US", business=""):
    """The caller's line, the arguments and the result."""
    call = read_recorded_call(messages(asked, line, args=args, outcome=outcome), "call")
    _, speech, attempt = scrub(call, Locale(region), OwnWords(business))[0].timeline
    return speech.text, attempt.args, attempt.result


NAME = {"first_name": "Mia", "last_name": "Whitfield"}
PHONE = {"phone": "+16028675309"}
ADDRESS = {"address": "4821 North Alder Court, Phoenix"}


@pytest.mark.parametrize(
    ("known", "line", "expected"),
    [
        (NAME, "MIA WHITFIELD, or mia_whitfield_3668", "ALEX TESTWELL, or alex_testwell_7742"),
        (
            NAME,
            "Ms. Whitfield's login is MiaWhitfield or mwhitfield",
            "Ms. Testwell's login is AlexTestwell or mtestwell",
        ),
        (NAME, "mia_whitfield_3668@mail.example", "alex_testwell_7742@example.com"),
        ({}, "I am Jose\u0301\xa0Roe", "I am Alex\xa0Testwell"),
        ({}, "602-555-0101 or 602-555-0100", "602-555-0102 or 602-555-0103"),
        (NAME, "W-H-I-T-F-I-E-L-D", "T-E-S-T-W-E-L-L"),
        (NAME, "Mia flies to MIA", "Alex flies to MIA"),
        ({"customerName": "José O'Brien"}, "jose OBrien", "alex OTestwell"),
        (
            {"name": "Will Price"},
            "Will you ask Mr. Price? I will pay the price.",
            "Will you ask Mr. Testwell? I will pay the price.",
        ),
        ({"name": "May Li"}, "May I come on May 3? This is May.", "May I come on May 3? This is Alex."),
        ({"name": "Dana Roe"}, "Alex is not Dana", "Casey is not Robin"),
        ({}, "my name is dana whitfield and i need help", "my name is alex testwell and i need help"),
        ({}, "This is Dana. Put down Dana Whitfield", "This is Alex. Put down Alex Testwell"),
        (PHONE, "(602) 867-5309, 602.867.5309 or 867-5309", "(602) 555-0100, 602.555.0100 or 555-0100"),
        (PHONE, "six oh two, eight six seven, five three oh nine", "602, 555, 0100"),
        (PHONE, "It ends in 5309, and I paid $5309", "It ends in 0100, and I paid $5309"),
        ({}, "In 85003 602-867-5309 or 480 867 1234", "In 85003 602-555-0100 or 480 555 0101"),
        ({}, "4111 1111 1111 1111 04/27, the card ending 1111", "4000 0000 0000 0010 12/39, the card ending 0010"),
        ({"last_four": "7447"}, "Use my 7447 card", "Use my 7742 card"),
        ({"to": "Dana.W@mail.example"}, "dana dot w at mail dot example", "fictional1@example.com"),
        (ADDRESS, "4821 N. Alder Ct, 85003. Yes, alder court", "101 N. Example Ct, 85003. Yes, example court"),
        ({"address": "12 Broadway"}, "At 12 Broadway", "At 101 Example"),
        ({"dob": "1990-04-05"}, "April 5th, 1990, so 04/05/1990", "January 1, 1990, so 01/01/1990"),
    ],
)
def test_one_thing_has_one_stand_in_however_it_is_written(known, line, expected):
    assert scrubbed(line, known)[0] == expected


@pytest.mark.parametrize(
    "line",
    [
        "On 2027-07-04 at 14:30, or 07/04/2027, in 85003, for $1,250.00",
        "It's a 5 minute drive, and 2 bags are on the way",
        "I'm Sorry. It's Tuesday, and I looked at example dot com",
        "We can come at ten thirty, or from eight to ten, for one hundred twenty-nine dollars",
        "It is a 2019 van with 48,000 miles, and the ZIP is eight five oh oh three",
        "Passengers: No changes",
        "Password: not provided",
    ],
)
def test_ordinary_words_and_numbers_stay(line):
    assert scrubbed(line)[0] == line


def test_an_answer_to_a_question_about_a_name_is_one():
    assert scrubbed("Certainly, Dana Whitfield.", asked="May I have your name?")[0] == "Certainly, Alex Testwell."


def test_results_stay_json_of_the_same_shape():
    outcome = {
        "+16028675309": {"phone": 6028675309, "price": 5309, "note": 'Said "hi"\nDana Price', "vip": True},
        "inner": json.dumps({"customer": {"name": "Dana Price"}}),
        "service": {"name": "Drain Cleaning"},
        "token": "abcDEF123456xyz",
    }

    found = json.loads(scrubbed("Hi", {}, outcome)[2])

    assert found["+16025550100"] == {
        "phone": 6025550100,
        "price": 5309,
        "note": 'Said "hi"\nAlex Testwell',
        "vip": True,
    }
    assert json.loads(found["inner"]) == {"customer": {"name": "Alex Testwell"}}
    assert found["service"] == {"name": "Drain Cleaning"}
    assert found["token"].startswith("removed")


def test_a_result_in_prose_is_read_by_its_labels():
    result = scrubbed("Hi", {}, "Name: Dana Whitfield, Phone: 6028675309\nAddress: 12 Broadway, New York")[2]

    assert result == "Name: Alex Testwell, Phone: 6025550100\nAddress: 101 Example, New York"


def test_a_house_number_said_in_words_agrees_with_the_arguments():
    line, args, _ = scrubbed("fourteen alder road", {"address": "14 Alder Rd"})

    assert (line, args) == ("101 example road", {"address": "101 Example Rd"})


def test_numbers_are_read_in_the_teams_region():
    line, args, _ = scrubbed("0412 345 678", {"callback": "+61412345678"}, region="AU")

    assert (line, args) == ("0410 000 001", {"callback": "+61410000001"})


def test_the_businesss_own_details_stay():
    line = "Hi, is that Riley on 602-867-5309, help@acme.example, at 9 Mill Road?"

    assert scrubbed(line, business="You are Riley: (602) 867 5309, help@acme.example, 9 Mill Rd")[0] == line


def test_many_people_stay_apart():
    syllables = [a + b for a in ("Ka", "Lo", "Mu", "Ne", "Pi", "Ru") for b in ("zak", "vor", "nix", "lup", "qen")]
    people = [
        {
            "name": f"{name} {name}ski",
            "phone": f"+1602867{n:04}",
            "email": f"p{n}@mail.example",
            "address": f"7 {name}o St",
        }
        for n, name in enumerate(syllables)
    ]

    found = json.loads(scrubbed("Hi", {}, people)[2])

    for key in people[0]:
        assert len({each[key] for each in found} - {each[key] for each in people}) == len(people)


@pytest.mark.parametrize(
    ("line", "gone"),
    [
        ("4539148803436467 09/28 731", ["09/28", "731"]),
        (
            "La tarjeta vence en septiembre del veintiocho, y los tres de atrás son siete tres uno",
            ["septiembre", "veintiocho", "siete"],
        ),
        (
            "The card is for five three nine, one for eight eight, oh three for three, six for six seven",
            ["six", "seven", "eight"],
        ),
    ],
)
def test_card_data_goes_even_where_personal_data_is_kept(line, gone):
    call = scrub(read_recorded_call(messages("Go ahead.", line), "call"), Locale(), only_cards=True).call

    assert [each for each in gone if each in call.timeline[1].text] == []


@pytest.mark.parametrize(
    ("line", "gone"),
    [
        ("my name's bill, bill rivers", "rivers"),
        ("The door code is one two star nine", "two"),
        ("My gate code is 47 pound", "47"),
    ],
)
def test_what_is_said_in_an_unusual_way_goes_too(line, gone):
    assert gone not in scrubbed(line)[0]


def test_times_errors_and_the_businesss_own_people_stay_but_not_a_houses_coordinates():
    line = "Can Dr. Okafor do 930, or come at 1030 on Tuesday? Do you have a Deluxe King"
    result = {"slot": "09:30", "epoch": 1814761800, "error": "503 Endpoint unavailable", "vet_name": "Okafor"}

    said, _, found = scrubbed(line, {}, result | {"lat": 41.92231}, business="Our vet is Dr. Okafor.")

    assert (said, json.loads(found)) == (line, result | {"lat": 42})


@pytest.mark.parametrize(
    "line",
    [
        "The technician will call before arriving.",
        "the tech will ring the bell",
        "My wife will call you, and my husband may work late.",
        "it's near spring street",
    ],
)
@pytest.mark.parametrize("role", ["user", "assistant"])
def test_everyday_words_after_a_person_are_no_name(line, role):
    call = read_recorded_call([{"role": "user", "content": "Hi."}, {"role": role, "content": line}], "call")

    assert scrub(call, Locale()).call.timeline[-1].text == line


@pytest.mark.parametrize(
    ("line", "kept"),
    [
        ("it's for my husband will baker", "it's for my husband alex testwell"),
        ("my son mark will be home", "my son alex will be home"),
    ],
)
def test_a_name_of_everyday_words_goes_even_with_no_capitals(line, kept):
    call = read_recorded_call([{"role": "user", "content": line}], "call")

    assert scrub(call, Locale()).call.timeline[-1].text == kept
