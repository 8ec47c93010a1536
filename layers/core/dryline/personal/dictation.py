"""Numbers as they stand in a text, in digits or in words, each with its place."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from dryline.speech.numerals import with_digits
from dryline.speech.tokens import plain

_WORD = (
    r"(?:zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|(?:thir|four|fif|six|seven|eigh|nine)teen"
    r"|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|hundred|thousand|cero|uno|dos|tres|cuatro|cinco|seis|siete|ocho|nueve"
    r"|diez|doce|trece|catorce|quince|(?:dieci|veinti)(?:uno|d[oó]s|tr[eé]s|cuatro|cinco|s[eé]is|siete|ocho|nueve)|veinte"
    r"|(?:trei|cuare|cincue|sese|sete|oche|nove)nta|cien(?:to)?|(?:(?:dos|tres|cuatro|seis|sete|ocho|nove)c|quin)ient[oa]s"
    r"|mil)"
)
_BESIDE = r"(?:oh|o|once|double|triple|doble)"  # Numbers only among others.
_JOIN = r"(?:[ -]|(?<=hundred) and |(?<=thousand) and |(?<=nta) y )"
_GROUP = re.compile(
    rf"\d+|\b(?:(?:double|triple|doble) (?:\d|oh)\b|(?:{_BESIDE}[ -]){{0,4}}{_WORD}\b"
    rf"(?:{_JOIN}(?:{_WORD}|{_BESIDE})\b){{0,40}}"
    rf"|once(?=, (?:{_WORD}|\d))"
    r"|(?<=[\da-z], )(?:oh|once)(?=[,.])|(?<=\d )oh(?= \d))",
    re.IGNORECASE,
)
_FIRST_WORD = re.compile(rf"{_WORD}|double|triple|doble")
_DIGITS = re.compile(r"\d+")
# "For" and "ate" are misheard digits.
_BETWEEN = "uh|um|er|eh|este|dash|guion|then|and then|luego|of|for|ate|star|pound|hash|asterisco"
_GAP = re.compile(rf"[ \u00a0\u202f().,/…\u2010-\u2015-]{{0,4}}(?:(?:{_BETWEEN})[ ,.…]{{1,4}})?", re.IGNORECASE)
_LONGEST_RUN = 24  # Groups. A list of figures is no one number.


class Group(NamedTuple):
    """Digits that are written together, or said in one breath."""

    start: int
    end: int
    digits: str
    is_spoken: bool


type Run = tuple[Group, ...]
"""Groups with only a pause between them, such as a phone number."""


def digits_of(run: Iterable[Group]) -> str:
    return "".join(group.digits for group in run)


@lru_cache(maxsize=4096)
def runs_in(text: str) -> tuple[Run, ...]:
    has_words = any(map(_is_number_word, re.findall(r"[^\W\d_]+", text.lower())))
    runs: list[list[Group]] = []
    for found in (_GROUP if has_words else _DIGITS).finditer(text):
        is_spoken = not found[0].isdecimal()
        digits = _spoken(found[0]) if is_spoken else "".join(str(int(each)) for each in found[0])
        if digits:
            goes_on = runs and len(runs[-1]) < _LONGEST_RUN and _GAP.fullmatch(text, runs[-1][-1].end, found.start())
            if not goes_on:
                runs.append([])
            runs[-1].append(Group(found.start(), found.end(), digits, is_spoken))
    return tuple(map(tuple, runs))


@lru_cache(maxsize=65_536)
def _is_number_word(word: str) -> bool:
    return _FIRST_WORD.fullmatch(word) is not None


@lru_cache(maxsize=4096)
def _spoken(words: str) -> str:
    said = re.sub(r"\boh?\b", "zero", plain(words))
    return "11" if said == "once" else "".join(_DIGITS.findall(with_digits(said)))
