"""People's names. Each word of a name has its own stand-in, so "Ms. Li" and "mia_li_3668" stay one person."""

import re
from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import count, pairwise, takewhile
from typing import NamedTuple

from dryline.authoring.personal.base import (
    ALSO_WORDS,
    GRAMMAR,
    MONTHS,
    NOT_PEOPLE,
    TOKEN,
    Detector,
    Edit,
    Passage,
    Setting,
    cased_like,
    fold,
    nth,
    tokens,
    word_set,
)

_PEOPLE = word_set("""
    customer caller client contact user patient passenger guest member owner homeowner tenant person holder cardholder
    recipient spouse technician tech driver lead attendee traveler traveller
""")
_SURNAME_KEYS = word_set("last family sur maiden surname lastname lname")
_NAME_KEYS = _SURNAME_KEYS | word_set("first given middle full preferred nick firstname fname fullname nickname")
_TITLES = word_set("mr mrs ms mx miss dr jr sr ii iii and")
_BESIDE_A_PERSON = word_set("phone mobile email dob birth address")
_WORD = r"[^\W\d_]{1,30}(?:['’-][^\W\d_]{2,30}){0,2}"
_WORDS = rf"({_WORD}(?:(?: [A-Z]\.?)? {_WORD}){{0,3}})"
_WHOLE = re.compile(rf"{_WORD}\.?(?:,? {_WORD}\.?){{0,5}}")
_STATED = re.compile(rf"\b(?:my|his|her|the) (first |last |full |sur)?name(?: is|['’]s),? (?={_WORDS})", re.IGNORECASE)
_TITLED = re.compile(rf"\b(?:Mr|Mrs|Ms|Mx|Miss|Dr|Mister)\.? (?={_WORDS})")
_INTRODUCED = re.compile(rf"\b(?:this is|I['’]m|I am|under) (?={_WORDS})", re.IGNORECASE)
_GREETED = re.compile(rf"\b(?:thanks|thank you|hi|hello|welcome back|goodbye),? (?={_WORDS}[.,!?])", re.IGNORECASE)
_ANSWERED = re.compile(rf"(?:^|[,.] |\b[Ii]t['’]s |\b[Ii]t is )(?={_WORDS}(?:[.,!]|$))")
_CAPITALISED_PAIR = re.compile(r"(?<=[\w,] )(?=([A-Z][^\W\d_A-Z]{1,30}) ([A-Z][^\W\d_A-Z]{1,30})\b)")
_ASKS_A_NAME = re.compile(r"\b(?:your|the|what) (?:\w+ ){0,3}(?:sur)?name\b|\bwho am I speaking", re.IGNORECASE)
_HANDLE = re.compile(r"(?<![\w.])([a-z]{2,30})[._]([a-z]{2,30})(?:[._]?\d+\b|(?=\d*@))", re.IGNORECASE)
_ABOUT_A_HANDLE = re.compile(r"\b(?:id|user ?(?:id|name)|login)\b", re.IGNORECASE)
_GIVEN = ("Alex", "Robin", "Casey", "Morgan", "Quinn", "Avery", "Jamie", "Rowan", "Emery", "Sasha", "Devon", "Kerry")
_SURNAMES = ("Testwell", "Sampleton", "Mockford", "Fakeley", "Demoson", "Stubbins", "Fictor", "Placeholt")
_SPELLED = re.compile(r"(?<![\w'’])[^\W\d_](?:([-,. ] ?)[^\W\d_](?!\w)){2,40}")
_JOINS = re.compile(r"[\s_.+-]|, |%20| [A-Z]\.? ")
_CALLED = re.compile(r"(?:\b(?:mr|mrs|ms|miss|dr|name is|name's|this is|thanks|thank you|hi|hello)[.,]? )$", re.I)
_STARTS_SENTENCE = re.compile(r"(?:^|[.!?:\n])[\s*\"'-]*$")
_BEFORE_A_MONTH = re.compile(r"(?:\d(?:st|nd|rd|th)?|\b(?:in|of|on|until|since|by|early|late|next|last)) $", re.I)


_RELATED = re.compile(
    rf"\b(?:{'|'.join(sorted(_PEOPLE))}|wife|husband|partner|son|daughter|mother|father|mom|dad|friend|sister|brother"
    rf"|named|name of|booked for|belongs to)(?: is| found)?[,:]? (?={_WORDS})",
    re.IGNORECASE,
)


class Clue(NamedTuple):
    words: tuple[str, ...]
    ends_in_surname: bool


def names_in(passage: Passage, setting: Setting) -> Iterator[Clue]:
    business_words = setting.business_words
    if (words := field_name(passage, business_words)) and "," in passage.text:
        yield Clue(words[::-1], True)
    elif words:
        yield Clue(words, len(words) > 1 or not _SURNAME_KEYS.isdisjoint(passage.key))
    text = passage.text
    is_handle = "username" in passage.key or ("id" in passage.key and not _PEOPLE.isdisjoint(passage.key))
    if is_handle or "@" in text or _ABOUT_A_HANDLE.search(passage.asked + text):
        for words in (tokens(" ".join(pair)) for pair in _HANDLE.findall(text)):
            if _could_be_people(words) and business_words.isdisjoint(words):
                yield Clue(words, True)
    if " " in text or passage.speaker:
        yield from _names_in_prose(passage, setting)


def field_name(passage: Passage, business_words: frozenset[str]) -> tuple[str, ...]:
    """The words of a field that holds a person's name and nothing else."""
    key = [word.removesuffix("s") for word in passage.key]
    if not key or not _WHOLE.fullmatch(passage.text.strip()):
        return ()
    words = tokens(passage.text)
    if key[-1] == "name" and len(key) > 1:
        sure = key[-2] in _NAME_KEYS | _PEOPLE
    else:
        sure = key[-1].endswith("name") and key[-1] in _NAME_KEYS
    if sure and (len(words) == 1 or not _SURNAME_KEYS.isdisjoint(key)) and NOT_PEOPLE.isdisjoint(words):
        return words  # Even "So" or "He".
    # A bare `name` is as often a service's or a plan's.
    around = {word.removesuffix("s") for word in passage.around} | passage.around
    likely = key == ["name"] and not (_PEOPLE | _BESIDE_A_PERSON).isdisjoint(around)
    possible = (key == ["name"] and "argument" in around) or (key[-1] in _PEOPLE and passage.text[0].isupper())
    possible = possible or (key[-1] in ("first", "last", "given", "family") and "name" in around)
    words = tuple(word for word in words if word not in _TITLES)
    if sure:
        return words if NOT_PEOPLE.isdisjoint(words) and not GRAMMAR.issuperset(words) else ()
    return words if (likely or possible) and _could_be_people(words) and not business_words.issuperset(words) else ()


def _names_in_prose(passage: Passage, setting: Setting) -> Iterator[Clue]:
    text, business_words = passage.text, setting.business_words
    for part, found in _STATED.findall(text):
        # Some transcribers write no capitals at all.
        words = _leading_name(found) or _leading_name(" ".join(found.title().split()[:2]))
        if words and not (passage.speaker == "agent" and business_words.issuperset(words)):
            yield Clue(words, len(words) > 1 or part.lower() in ("last ", "sur"))
    yield from (Clue(words, True) for found in _TITLED.findall(text) if (words := _leading_name(found)))
    hints = [_RELATED]
    if passage.speaker == "caller":
        hints += [_INTRODUCED, _ANSWERED] if _ASKS_A_NAME.search(passage.asked) else [_INTRODUCED]
    elif passage.speaker == "agent":
        hints.append(_GREETED)
    for found in (each for hint in hints for each in hint.findall(text)):
        words = _leading_name(found)
        if words and not business_words.issuperset(words) and not _is_everyday(words, found, setting):
            yield Clue(words, len(words) > 1)


def _is_everyday(words: tuple[str, ...], written: str, setting: Setting) -> bool:
    if len(words) == 1 and (words[0] in ALSO_WORDS or written.isupper()):
        return True
    return any(word in setting.lower_case_words and word not in ALSO_WORDS for word in words)


def names_beside(known: Container[str], passage: Passage, setting: Setting) -> Iterator[Clue]:
    """The other half of a name, such as the surname after a "Dana" that a greeting gave away."""
    for pair in _CAPITALISED_PAIR.findall(passage.text):
        words = tokens(" ".join(pair))
        new = tuple(word for word in words if word not in known)
        ordinary = not setting.business_words.isdisjoint(new) or not setting.lower_case_words.isdisjoint(new)
        if len(new) == 1 and not ordinary and _could_be_people(words) and ALSO_WORDS.isdisjoint(words):
            yield Clue(words, True)


def _leading_name(text: str) -> tuple[str, ...]:
    words = takewhile(lambda word: word[0].isupper() and fold(word) not in GRAMMAR, text.split())
    found = tokens(" ".join(words))
    return found if _could_be_people(found) else ()


def _could_be_people(words: tuple[str, ...]) -> bool:
    return NOT_PEOPLE.isdisjoint(words) and GRAMMAR.isdisjoint(word for word in words if len(word) > 1)


class Names(Detector):
    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self.stand_ins: dict[str, str] = {}
        self._given, self._surnames = self._unused(_GIVEN), self._unused(_SURNAMES)

    def _unused(self, choices: tuple[str, ...]) -> Iterator[str]:
        return (name for n in count() if fold(name := nth(choices, n)) not in self.setting.call_words)

    def study(self, passages: Sequence[Passage]) -> None:
        super().study(passages)
        known = set(self.stand_ins)
        for passage in passages:
            self._add(names_beside(known, passage, self.setting) if passage.speaker else ())

    def learn(self, passage: Passage) -> None:
        self._add(names_in(passage, self.setting))

    def _add(self, clues: Iterable[Clue]) -> None:
        for words, ends_in_surname in clues:
            for position, word in enumerate(words, 1):
                if len(word) > 1 and word not in self.stand_ins:
                    is_surname = ends_in_surname and position == len(words)
                    self.stand_ins[word] = next(self._surnames if is_surname else self._given)

    def edits(self, passage: Passage) -> Iterator[Edit]:
        if not self.stand_ins:
            return
        text = passage.text
        for spelled in _SPELLED.finditer(text):
            word = fold("".join(filter(str.isalpha, spelled[0])))
            if stand_in := self.stand_ins.get(word):
                yield Edit(spelled.start(), spelled.end(), spelled[1].join(stand_in.upper()), "name", word)
        known = []
        for place in TOKEN.finditer(text):
            if fold(place[0]) in self.stand_ins:
                known.append(place)
            else:
                yield from self._run_together(place)
        is_name_field = bool(known and field_name(passage, self.setting.business_words))
        joined = {
            place
            for one, other in pairwise(known)
            if _JOINS.fullmatch(text, one.end(), other.start())
            for place in (one, other)
        }
        for place in known:
            if is_name_field or place in joined or _is_a_name_alone(place, passage):
                word = fold(place[0])
                yield Edit(place.start(), place.end(), cased_like(place[0], self.stand_ins[word]), "name", word)

    def _run_together(self, place: re.Match[str]) -> Iterator[Edit]:
        """Names that are run together, such as "MiaLi" and "dwhitfield"."""
        written = place[0]
        for cut in range(1, len(written) - 1) if 5 <= len(written) <= 40 else ():
            head, tail = fold(written[:cut]), fold(written[cut:])
            if tail not in self.stand_ins:
                continue
            if head in self.stand_ins:
                yield Edit(
                    place.start(), place.start() + cut, cased_like(written[:cut], self.stand_ins[head]), "name", head
                )
            elif cut > 1 or (not written[1:].istitle() and (len(tail) < 6 or tail in ALSO_WORDS)):
                continue
            yield Edit(place.start() + cut, place.end(), cased_like(written[cut:], self.stand_ins[tail]), "name", tail)


def _is_a_name_alone(place: re.Match[str], passage: Passage) -> bool:
    written, word = place[0], fold(place[0])
    before, after = (
        passage.text[max(0, place.start() - 20) : place.start()],
        passage.text[place.end() : place.end() + 2],
    )
    is_everyday = word in ALSO_WORDS or word in GRAMMAR or len(word) < 3
    if len(word) <= 3 and (before[-1:].isdigit() or after[:1].isdigit() or written.isupper()):
        return False  # Part of a code, or one like MIA for Miami.
    if passage.is_key:
        return written.istitle() and not is_everyday
    if not is_everyday:
        return True
    ends_clause = not after[:1].isspace()
    if _CALLED.search(before):
        return written.istitle() or ends_clause
    if word in MONTHS and (after.strip()[:1].isdigit() or _BEFORE_A_MONTH.search(before)):
        return False
    if _STARTS_SENTENCE.search(before):
        return written.istitle() and ends_clause and passage.speaker is not None
    return written.istitle()
