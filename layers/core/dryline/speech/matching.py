"""Whether a phrase can be heard in what was said."""

import re
from collections.abc import Sequence

from dryline.speech.figures import Token
from dryline.speech.tokens import may_hold, tokens_of

_ENDINGS = "e?s|ed|ing|ly|ments?|ations?"
_DIGITS_IN_A_LOCAL_NUMBER = 7
_DIGITS_IN_A_NATIONAL_NUMBER = 9


def contains(text: str, phrase: str) -> bool:
    """Whether a text holds a phrase in whole words. The last may take an ending: "cancel" is in "cancelled"."""
    wanted = tokens_of(phrase)
    if not wanted:
        return phrase in text
    if not all(may_hold(text, token) for token in wanted):
        return False
    heard = tokens_of(text)
    if len(wanted) == 1:
        return any(_is_heard(wanted[0], token, first=True, last=True) for token in heard)
    return any(
        _is_heard(wanted[0], heard[start], first=True, last=False) and _goes_on(wanted, heard, start)
        for start in range(len(heard) - len(wanted) + 1)
    )


def _goes_on(wanted: Sequence[Token], heard: Sequence[Token], start: int) -> bool:
    last = len(wanted) - 1
    return all(_is_heard(wanted[n], heard[start + n], first=False, last=n == last) for n in range(1, len(wanted)))


def _is_heard(wanted: Token, heard: Token, *, first: bool, last: bool) -> bool:
    if wanted.text == heard.text:
        return not (heard.negated if last else heard.alone and not wanted.alone)
    if not wanted.text.isdecimal():
        return wanted.text in heard.also or (last and _is_inflected(wanted.text, heard.text))
    if wanted.text in heard.also or (len(wanted.text) > 2 and heard.text in wanted.also):
        return True
    if not heard.text.isdecimal():
        return len(wanted.text) > 2 and any(":" in each and each in heard.also for each in wanted.also)
    # Only at the ends of a phrase can the run have more digits, which belong to a number before or after.
    starts, ends = (0, *heard.cuts) if first else (0,), {len(heard.text), *(heard.cuts if last else ())}
    return _is_same_phone(wanted.text, heard.text) or any(
        heard.text.startswith(wanted.text, start) and start + len(wanted.text) in ends for start in starts
    )


def _is_inflected(stem: str, word: str) -> bool:
    if len(stem) < 3 or not word.startswith(stem[:-1]) or not stem.isalpha():
        return False
    if len(stem) == 3:
        return word == f"{stem}s"  # With any other ending, "car" would be in "card".
    ending = word[len(stem) - 1 :]
    regular = rf"{stem[-1]}{{1,2}}(?:{_ENDINGS})"
    changed = {"e": "ed|ing|ations?", "y": "ie[sd]", "o": "as?" * stem.endswith("do")}.get(stem[-1], "")
    return re.fullmatch(f"{regular}|{changed}" if changed else regular, ending) is not None


def _is_same_phone(wanted: str, heard: str) -> bool:
    """Whether two numbers are one, though one may have a country code, or the heard one an area code."""
    if len(wanted) == _DIGITS_IN_A_LOCAL_NUMBER:
        return len(heard) in (10, 11) and heard.endswith(wanted)
    shorter, longer = sorted((wanted.removeprefix("0"), heard.removeprefix("0")), key=len)
    return len(shorter) >= _DIGITS_IN_A_NATIONAL_NUMBER and len(longer) - len(shorter) <= 3 and longer.endswith(shorter)
