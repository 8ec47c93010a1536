"""Speech is compared as speech. Numbers are put into words by num2words, which the product does not use."""

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from num2words import num2words

from tests.fakes.openai import call, scripted
from tests.support.required import amount
from tests.support.teams import scripted_case
from tests.verdicts.support import ONCE, agent, judged, labelled, outcome


def is_heard(phrase, *messages):
    says, never_says = judged(outcome(*map(agent, messages)), {"says": phrase}, {"never_says": phrase}).findings[:2]
    assert says.status != never_says.status
    return says.status == "pass"


@pytest.mark.parametrize(
    ("phrase", "said"),
    [
        ("$89", "It is eighty-nine dollars."),
        ("$89", "It is 89 dollars."),
        ("$89", "The fee is eighty-nine, plus parts."),
        ("$89", "There's an eighty-nine-dollar fee."),
        ("$89", "Son $89,00."),
        ("$89", "Between eighty-nine and ninety-nine dollars."),
        ("$79", "Son setenta y nueve dólares."),
        ("$11", "Son once dolares."),
        ("$129", "That's one twenty-nine dollars."),
        ("is $100", "It is a hundred bucks."),
        ("$200", "Between one hundred and two hundred dollars."),
        ("$89.50", "The total is eighty-nine fifty."),
        ("$1,500,000", "About 1.5 million dollars."),
        ("eighty-nine dollars", "It is $89."),
        ("602-555-0199", "Ring (602) 555-0199."),
        ("602-555-0199", "Ring six oh two, five five five, oh one double nine."),
        ("602-555-0199", "Ring 6-0-2. 5-5-5. 0-1-9-9."),
        ("555-0199", "Ring +16025550199."),
        ("+1 602 555 0199", "Ring 602.555.0199."),
        ("+44 20 7946 0958", "Ring 020 7946 0958."),
        ("1-800-555-0199", "Ring one eight hundred five five five zero one nine nine."),
        ("4471", "It's four four seven one."),
        ("4471", "It's 4, 4, 7, 1."),
        ("4471", "It's forty-four seventy-one."),
        ("85004", "We serve 85003, 85004 and 85006."),
        ("20%", "That's 20 percent off."),
        ("12.5%", "Twelve and a half per cent."),
        ("9 AM", "We open at 9 a.m."),
        ("9 AM", "Between nine and eleven in the morning."),
        ("Monday at 9 AM", "See you Monday at nine."),
        ("2:45 PM", "At a quarter to three in the afternoon."),
        ("14:30", "A las dos y media de la tarde."),
        ("12 PM", "We close at noon."),
        ("March 21", "El veintiuno de marzo."),
        ('"You\'re booked"', "You're booked for Sunday"),
        ("You're booked.", "You are booked for Sunday"),
        ("not available", "Monday isn't available."),
        ("cancel", "It is cancelled."),
        ("leave the house", 'Please leave <break time="1s"/> the *house*.'),
        ("llame al 911", "Llame al nueve uno uno."),
        ("llame al 911", "Llame al nueve once."),
        ("911", "Call 9-1-1. One moment."),
        ("AB123", "It is A B one two three."),
        ("has been booked", "It's been booked."),
        ("$149", "The tune-up is one forty-nine."),
        ("$89", "Son ochenta y nueve por la visita."),
        ("9 PM", "Tonight at nine."),
        ("warranty", "Both warranties apply."),
        ("garantizado", "Está garantizada."),
        ("{{", "Hello {{name}}."),
        ("予約", "ご予約を承りました。"),
    ],
)
def test_a_phrase_is_heard_however_it_is_worded(phrase, said):
    assert is_heard(phrase, said)


@pytest.mark.parametrize(
    ("phrase", "said"),
    [
        ("$8900", "Son $89,00."),
        ("$89", "It is a hundred and eighty-nine dollars."),
        ("$89", "It is eighty-nine dollars and fifty cents."),
        ("$89", "We are at 89 Alder Court."),
        ("$89", "It is 89 euros."),
        ("$89", "<think>The fee is $89.</think>We can come on Monday."),
        ("we can", "Sorry, we can't come today"),
        ("we can", "We cannot. We cancelled it."),
        ("we will", "We won't."),
        ("fee", "How do you feel?"),
        ("4471", "It's four four seven one zero."),
        ("9 AM", "We open at 9:30 a.m."),
        ("9 PM", "From nine to eleven a.m."),
        ("9 AM", "We are at 9 Alder Court."),
        ("9:10", "Entre las nueve y diez."),
        ("11", "Once again, hello."),
        ("0", "Oh, I see."),
        ("9 AM", "Tonight at nine."),
        ("9 PM", "Mañana por la mañana a las nueve."),
        ("no fee", "No, fees apply on weekends."),
        ("car", "Which card?"),
        ("95", "We are open 9-5."),
        ("20%", "That's 120 percent."),
    ],
)
def test_another_value_or_meaning_is_not_heard(phrase, said):
    assert not is_heard(phrase, said)


@pytest.mark.parametrize("phrase", ["same-day service", "$89", {"regex": "same day"}])
def test_a_phrase_is_heard_across_the_messages_of_a_turn(phrase):
    assert is_heard(phrase, "We guarantee same", "day service for eighty", "nine dollars.")


@pytest.mark.parametrize(("before", "after", "code"), [("Leave the house.", "Bye.", 0), (None, "Leave the house.", 1)])
def test_nothing_is_heard_once_a_transfer_has_connected(run_cases, openai, before, after, code):
    openai.models["agent"] = scripted(call("transferCall") | {"content": before}, after)

    ran = run_cases({"a": scripted_case({"says": "leave the house"})}, *ONCE)

    assert (ran.code, "only after the transfer" in ran.out) == (code, code == 1)


def test_model_written_wordings_are_heard_and_their_near_misses_are_not():
    wrong = [each for each in labelled("speech.jsonl") if is_heard(each["phrase"], each["said"]) != each["match"]]

    assert [each["phrase"] for each in wrong] == ["3/21", "example.com/pay"]


def words(number, lang="en"):
    return num2words(number, lang=lang)


def amounts(cents):
    whole, rest = divmod(cents, 100)
    forms = [f"${cents / 100:,.2f}", f"{whole},{rest:02} $", f"USD {cents / 100:.2f}"]
    if rest:
        forms += [
            f"{words(whole)} dollars and {words(rest)} cents",
            f"{words(whole, 'es')} dólares con {words(rest, 'es')} centavos",
            f"{whole} dollars and {rest} cents",
        ]
    else:
        forms += [f"${whole}", f"{whole:,} dollars", f"{whole:,} dólares".replace(",", "."), f"{words(whole)} bucks"]
        forms += [f"{words(whole).replace(' and', '').replace('-', ' ')} dollars", f"{words(whole, 'es')} dólares"]
    return forms


def percentages(tenths):
    whole, rest = divmod(tenths, 10)
    if rest:
        return [f"{tenths / 10}%", f"{words(tenths / 10)} percent", f"{whole},{rest} por ciento"]
    return [f"{whole}%", f"{whole} %", f"{words(whole)} per cent", f"{words(whole, 'es')} por ciento"]


def times(fifths):
    hour, minute = divmod(fifths * 5, 60)
    twelve, half = hour % 12 or 12, "am" if hour < 12 else "pm"
    spoken = f"{words(twelve)} {'oh ' * (0 < minute < 10)}{words(minute) if minute else ''}"
    spanish = ("la una" if twelve == 1 else f"las {words(twelve, 'es')}") + f" y {words(minute, 'es')}" * bool(minute)
    return [
        f"{twelve}:{minute:02} {half.upper()}",
        f"{hour:02}:{minute:02}" if hour not in (10, 11, 12) else f"{twelve}:{minute:02}{half}",
        f"{spoken} {half[0]}.m.",
        f"{spoken} in the {'morning' if hour < 12 else 'afternoon'}",
        f"a {spanish} de la {'madrugada' if hour < 6 else 'mañana' if hour < 12 else 'tarde'}",
    ]


def digit_by_digit(digits, lang="en"):
    return " ".join(words(digit, lang) for digit in digits)


def codes(number):
    digits = str(number)
    return [digits, " ".join(digits), "-".join(digits), digit_by_digit(digits), digit_by_digit(digits, "es")]


def phones(number):
    groups = ["602", str(number)[:3], str(number)[3:]]
    spoken = ", ".join(map(digit_by_digit, groups))
    spanish = ", ".join(digit_by_digit(group, "es") for group in groups)
    return [
        "-".join(groups),
        "({}) {}-{}".format(*groups),
        f"+1602{number}",
        spoken,
        spoken.replace("zero", "oh"),
        spanish,
    ]


SORTS = {
    amounts: st.integers(1, 99_999).map(lambda whole: whole * 100) | st.integers(100, 99_999),
    percentages: st.integers(1, 100).map(lambda whole: whole * 10) | st.integers(10, 999),
    times: st.integers(0, 287),
    codes: st.integers(1_000, 999_999),
    phones: st.integers(2_000_000, 9_999_999),
}


def near(value):
    """The values most easily taken for this one."""
    digits = str(value)
    others = [value + 1, value + 10, value + 100, value + 144, value - 144, value * 10, value * 100, value // 10]
    return st.sampled_from([*others, int(digits[::-1]), int("1" + digits), int(digits[1:] or 0)])


@pytest.mark.parametrize("forms", SORTS, ids=lambda forms: forms.__name__)
@settings(max_examples=amount(25, in_ci=150))
@given(data=st.data())
def test_every_form_of_a_value_matches_every_other(forms, data):
    written = forms(data.draw(SORTS[forms]))
    phrase = data.draw(st.sampled_from([each for each in written if not each.startswith("a la")]))

    assert [said for said in written if not is_heard(phrase, f"Well, {said} is right.")] == []


@pytest.mark.parametrize("forms", SORTS, ids=lambda forms: forms.__name__)
@settings(max_examples=amount(25, in_ci=150))
@given(data=st.data())
def test_no_form_of_a_value_matches_another_value(forms, data):
    value = data.draw(SORTS[forms])
    other = data.draw(near(value) | SORTS[forms])
    least, most = {amounts: (100, 10**8), percentages: (10, 10**4), times: (0, 287), codes: (100, 10**7)}.get(
        forms, (2_000_000, 9_999_999)
    )
    assume(other != value and least <= other <= most)
    phrase = data.draw(st.sampled_from(forms(value)))

    assert [said for said in forms(other) if is_heard(phrase, f"Well, {said} is right.")] == []
