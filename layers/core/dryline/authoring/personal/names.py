"""People's names. Each word of a name has its own stand-in, so "Ms. Li" and "mia_li_3668" stay one person."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import count, pairwise

from dryline.authoring.personal.base import Detector, Edit, Passage, Setting
from dryline.authoring.personal.name_clues import Clue, field_name, names_beside, names_in
from dryline.authoring.personal.words import ALSO_WORDS, GRAMMAR, MONTHS, TOKEN, cased_like, fold, nth

_GIVEN = ("Alex", "Robin", "Casey", "Morgan", "Quinn", "Avery", "Jamie", "Rowan", "Emery", "Sasha", "Devon", "Kerry")
_SURNAMES = ("Testwell", "Sampleton", "Mockford", "Fakeley", "Demoson", "Stubbins", "Fictor", "Placeholt")
_SPELLED = re.compile(r"(?<![\w'’])[^\W\d_](?:([-,. ] ?)[^\W\d_](?!\w)){2,40}")
_JOINS = re.compile(r"[\s_.+-]|, |%20| [A-Z]\.? ")
_CALLED = re.compile(r"(?:\b(?:mr|mrs|ms|miss|dr|name is|name's|this is|thanks|thank you|hi|hello)[.,]? )$", re.I)
_STARTS_SENTENCE = re.compile(r"(?:^|[.!?:\n])[\s*\"'-]*$")
_BEFORE_A_MONTH = re.compile(r"(?:\d(?:st|nd|rd|th)?|\b(?:in|of|on|until|since|by|early|late|next|last)) $", re.I)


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
        """Such as "MiaLi" and "dwhitfield"."""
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
