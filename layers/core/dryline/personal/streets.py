"""Streets' names, and whether a number is a house's."""

import re
from collections.abc import Iterator
from itertools import count, takewhile

from dryline.personal.base import TOKEN, Detector, Passage, Replacement, Setting, cased_like, nth, tokens, words_in
from dryline.personal.dictation import runs_in
from dryline.personal.kinds import ADDRESS, last_kind_in
from dryline.personal.words import GRAMMAR, NUMBER_WORDS, fold, is_ordinary, word_set

_SURE_SUFFIXES = word_set("street st avenue ave road rd boulevard blvd lane ln court ct terrace parkway pkwy crescent")
_SUFFIXES = _SURE_SUFFIXES | word_set("drive dr way place pl circle cir trail trl highway hwy loop square close parade")
_IF_CAPITALISED = word_set("""
    rise hollow run ridge row cove bend path pass point crossing glen heights park view walk grove alley plaza hill
""")
STREET_WORDS = _SUFFIXES | _IF_CAPITALISED
_PREFIXES = word_set("calle avenida av camino paseo callejon colonia")
_DIRECTIONS = word_set("n s e w ne nw se sw north south east west northeast northwest southeast southwest norte sur")
_NOT_STREETS = GRAMMAR - word_set("first de del la el los las") | word_set(
    "minute minutes hour hours mile miles pm same"
)
_NAME = r"(?:[^\W\d_][\w'’.-]{0,30}|\d{1,3}(?:st|nd|rd|th)|(?<=\b[NSEW] )\d{1,3})"
_STREET = re.compile(
    rf"((?:{_NAME} +){{1,4}}?)({'|'.join(sorted(STREET_WORDS))})\b|(?:{'|'.join(_PREFIXES)})\.?((?: +{_NAME}){{1,4}})",
    re.IGNORECASE,
)
_AFTER_A_NUMBER = re.compile(r"[A-Za-z]?,? +(?:de la |de |en la )?")
_SPANISH_ORDER = re.compile(rf"\b(?:{'|'.join(_PREFIXES)})\.?(?: +{_NAME}){{1,4}},? (?:n[uú]mero |#)?$", re.IGNORECASE)
_STREETS = ("Example", "Sample", "Fictional", "Placeholder", "Imaginary", "Nowhere", "Pretend", "Invented")
_ADDRESS_KEYS = word_set("address addr street direccion domicilio calle")
_NOT_THE_STREET = word_set("email ip mac id city state zip postal code country type verified valid")


def is_address_field(passage: Passage) -> bool:
    is_line = not _ADDRESS_KEYS.isdisjoint(passage.key) or (
        passage.key[:1] == ("line",) and "address" in passage.around
    )
    return is_line and _NOT_THE_STREET.isdisjoint(passage.key) and "@" not in passage.text


def is_street(passage: Passage, start: int, end: int) -> bool:
    """Whether the number at this place is a house's."""
    if is_address_field(passage) and start == 0 and len(passage.text) > end + 2:
        return True
    gap = _AFTER_A_NUMBER.match(passage.text, end)
    if gap and _name_at(passage, gap.end()):
        return True
    return _SPANISH_ORDER.search(passage.text, max(start - 60, 0), start) is not None


def _name_at(passage: Passage, start: int) -> tuple[str, ...]:
    """The words of the street's name that starts here, if one does."""
    found = _STREET.match(passage.text, start)
    if not found:
        return ()
    if found[3]:
        return tuple(takewhile(lambda word: word not in _NOT_STREETS, tokens(found[3].split(". ")[0])))
    name = tokens(found[1])
    is_sure = is_address_field(passage) or fold(found[2]) in _SURE_SUFFIXES or found[2][0].isupper()
    is_sure = is_sure or (passage.text.islower() and found[2] in _SUFFIXES)
    return name if is_sure and _NOT_STREETS.isdisjoint(name) else ()


class Streets(Detector):
    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self._stand_ins: dict[str, str] = {}
        self._unused = (name for n in count() if fold(name := nth(_STREETS, n)) not in setting.call_words)

    def learn(self, passage: Passage) -> None:
        text = passage.text
        ends = [run[-1].end for run in runs_in(text)]
        starts = [gap.end() for end in ends if (gap := _AFTER_A_NUMBER.match(text, end))]
        starts += [each.end() for each in re.finditer(r"(?i)\b(?:on|off|of|at|la) ", text) if passage.speaker]
        names = [_name_at(passage, start) for start in (*starts, *[0] * is_address_field(passage))]
        if is_address_field(passage) and ends and not any(names) and len(text.split()) > 1:
            names = [tokens(text.split(",")[0])[:4]]  # Such as "12 Broadway" or "Hauptstraße 5".
        for name in filter(None, names):
            if not self.setting.is_the_teams(name):
                for word in name:
                    is_plain = word in _DIRECTIONS | _SUFFIXES | _PREFIXES | GRAMMAR or word[0].isdigit()
                    if not is_plain and word not in self._stand_ins and not last_kind_in(word):
                        self._stand_ins[word] = next(self._unused)

    def replacements(self, passage: Passage) -> Iterator[Replacement]:
        if self._stand_ins.keys().isdisjoint(words_in(passage.text)):
            return
        places = list(TOKEN.finditer(passage.text))
        words = [fold(place[0]) for place in places]
        for n, (place, word) in enumerate(zip(places, words, strict=True)):
            if word in self._stand_ins:
                before, after = words[max(n - 3, 0) : n], words[n + 1 : n + 4]
                is_marked = not STREET_WORDS.isdisjoint(after) or not _PREFIXES.isdisjoint(before)
                is_marked |= any(each.isdigit() or each in NUMBER_WORDS for each in before[-2:])
                if is_marked or is_address_field(passage) or (n and place[0].istitle()) or not is_ordinary(word):
                    yield Replacement(*place.span(), cased_like(place[0], self._stand_ins[word]), ADDRESS, word)
