"""People's names. Each word of a name has its own stand-in, so "Ms. Li" and "mia_li_3668" stay one person."""

import re
from collections.abc import Container, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import count, pairwise, takewhile
from typing import Any, NamedTuple

from dryline.personal.base import (
    TOKEN,
    Detector,
    Passage,
    Replacement,
    Setting,
    cased_like,
    key_words,
    nth,
    tokens,
    words_in,
)
from dryline.personal.kinds import GOODS, kind_of_field
from dryline.personal.streets import STREET_WORDS
from dryline.personal.words import (
    ALSO_AFTER_WILL,
    ALSO_GIVEN_NAMES,
    ALSO_WORDS,
    GRAMMAR,
    MONTHS,
    NOT_PEOPLE,
    fold,
    is_also_a_name,
    is_ordinary,
    is_rare,
    word_set,
)

_PEOPLE = word_set("""
    customer caller client contact user patient passenger guest member owner homeowner tenant person holder cardholder
    recipient spouse technician tech driver lead attendee traveler traveller
    cliente paciente titular contacto
""")
_SURNAME_KEYS = word_set("last family sur maiden surname lastname lname apellido")
_NAME_KEYS = _SURNAME_KEYS | word_set("first given middle full preferred nick firstname fname fullname nickname nombre")
_TITLES = word_set("mr mrs ms mx miss dr jr sr ii iii and")
_BESIDE_A_PERSON = word_set("phone mobile email dob birth address")
_WORD = r"[^\W\d_]{1,30}(?:['’-][^\W\d_]{2,30}){0,2}"
_WORDS = rf"({_WORD}(?:(?: [A-Z]\.?)? {_WORD}){{0,3}})"
_WHOLE = re.compile(rf"{_WORD}\.?(?:,? {_WORD}\.?){{0,5}}")
_STATED = re.compile(
    rf"\b(?:(?:(?:my|his|her|the) )?(first |last |full |sur|maiden )?name(?: is|['’]s)|me llamo|se llama"
    rf"|nombre es|nombre de|apellido es|(?:last|first) name),? (?:(?:uh|um),? )?(?={_WORDS})",
    re.IGNORECASE,
)
_TITLED = re.compile(rf"\b(?:Mr|Mrs|Ms|Mx|Miss|Dr|Mister|[Ss]eñor(?:a|ita)?|Sra?|[Dd]o(?:n|ña))\.? (?={_WORDS})")
_INTRODUCED = re.compile(rf"\b(?:this is|I['’]m|I am|under|it['’]s|soy|habla) (?={_WORDS})", re.IGNORECASE)
_GREETED = re.compile(
    rf"\b(?:thanks|thank you|hi|hello|welcome back|goodbye|gracias|hola),? (?={_WORDS}[.,!?])", re.IGNORECASE
)
_ANSWERED = re.compile(rf"(?:^|[,.] |\b[Ii]t['’]s |\b[Ii]t is )(?={_WORDS}(?:[.,!]|$))")
_CAPITALISED_PAIR = re.compile(r"(?<![^\W_])(?=([A-Z][^\W\d_]{1,30})(?: |[,^](?=[A-Z]))([A-Z][^\W\d_]{1,30})\b)")
_ASKS_A_NAME = re.compile(
    r"\b(?:your|the|what) (?:\w+ ){0,3}(?:sur)?name\b|\bwho(?: am I speaking|['’]s calling)|\bnombre\b|con qui[eé]n",
    re.IGNORECASE,
)
_HANDLE = re.compile(r"(?<![\w.])([a-z]{2,30})[._]([a-z]{2,30})(?:[._]?\d+\b|(?=\d*@))", re.IGNORECASE)
_ABOUT_A_HANDLE = re.compile(r"\b(?:id|user ?(?:id|name)|login)\b", re.IGNORECASE)
_GIVEN = ("Alex", "Robin", "Casey", "Morgan", "Quinn", "Avery", "Jamie", "Rowan", "Emery", "Sasha", "Devon", "Kerry")
_SURNAMES = ("Testwell", "Sampleton", "Mockford", "Fakeley", "Demoson", "Stubbins", "Fictor", "Placeholt")
_SPANISH_LETTERS = word_set("be ce efe ge hache jota ka ele eme ene eñe pe cu erre ere ese te uve equis ye zeta")
_AS_IN = r"(?:,? (?:as in|like in|like|for|de|como en|como) [^\W\d_]{2,20})"
_LETTER = rf"(?:(?:double|doble) )?([^\W\d_]|{'|'.join(_SPANISH_LETTERS)})(?![\w'’]){_AS_IN}?"
_BETWEEN_LETTERS = r"apostrophe|hyphen|dash"
_SPELLED = re.compile(rf"(?<![\w'’]){_LETTER}(?:[-,. ]{{1,3}}(?:(?:{_BETWEEN_LETTERS}),? )?{_LETTER}){{1,60}}", re.I)
_ALONE = re.compile(r"(?<![^\W_])[^\W\d_](?:[^\W\d_]|[\u0300-\u036f]){2,40}(?![^\W_])")
_PLACE_KEYS = word_set("city town state country ciudad estado pais timezone zone")
_AFTER_AN_ARTICLE = re.compile(r"\b(?:[Aa]n?|[Tt]he|our) (?:[A-Z]\w+ )?$")
_TOWN = re.compile(r",? [A-Z]{2},? \d{5}")
_TITLE_CASE = re.compile(r" (?:Class|Economy|Plan|Card|Number|ID|Details|Method|Date|Type|Total)\b|\**:")
_JOINS = re.compile(r"[\s_.+-]|, |%20| [A-Z]\.? ")
_CALLED = re.compile(r"(?:\b(?:mr|mrs|ms|miss|dr|name is|name|name's|this is|thanks|thank you|hi|hello)[.,]? )$", re.I)
_STARTS_SENTENCE = re.compile(r"(?:^|[.!?:\n])[\s*\"'-]*$")
_BEFORE_A_MONTH = re.compile(r"(?:\d(?:st|nd|rd|th)?|\b(?:in|of|on|until|since|by|early|late|next|last)) $", re.I)


_RELATED = re.compile(
    rf"\b(?:{'|'.join(sorted(_PEOPLE))}|wife|husband|partner|son|daughter|mother|father|mom|dad|friend|sister|brother"
    rf"|neighbou?r|roommate|landlord|aunt|uncle|cousin|niece|nephew|grand\w+|boyfriend|girlfriend|in-law|espos[oa]"
    rf"|hij[oa]|vecin[oa]|herman[oa]|mam[aá]|pap[aá]|ask for|named|name of|booked for|belongs to)"
    rf"(?: is| found)?[,:]? (?={_WORDS})",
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
    for part, found in _found(_STATED, text):
        # Some transcribers write no capitals at all.
        words = _leading_name(found) or _leading_name(" ".join(found.title().split()[:2]))
        if words and not (passage.speaker == "agent" and business_words.issuperset(words)):
            yield Clue(words, len(words) > 1 or part.lower() in ("last ", "sur"))
    yield from (Clue(words, True) for found in _found(_TITLED, text) if (words := _leading_name(found)))
    hints = [_RELATED]
    if passage.speaker == "caller":
        hints += [_INTRODUCED, _ANSWERED] if _ASKS_A_NAME.search(passage.asked) else [_INTRODUCED]
    elif passage.speaker == "agent":
        hints.append(_GREETED)
    for found in (each for hint in hints for each in _found(hint, text)):
        words = _leading_name(found) or _name_without_capitals(found, passage, setting)
        if words and not business_words.issuperset(words) and not _is_everyday(words, found, setting):
            yield Clue(words, len(words) > 1)


@lru_cache(maxsize=4096)
def _found(pattern: re.Pattern[str], text: str) -> list[Any]:
    """Remembered, since a team's calls share their prompt and much of what its tools say."""
    return pattern.findall(text)


def _name_without_capitals(found: str, passage: Passage, setting: Setting) -> tuple[str, ...]:
    """Some transcribers write none. But "the technician will call" and "it's near spring street" name nobody."""
    said = tokens(found)
    words = tuple(takewhile(lambda word: _may_be_a_name(word, setting), said))
    verb = (n for n, pair in enumerate(pairwise(said)) if pair[0] in ("will", "may") and not _is_a_surname(pair[1]))
    words = words[: next(verb, None)]
    if not words or not all(map(is_ordinary, words)):
        return words
    has_capitals = passage.speaker == "agent" and not passage.text.islower()
    return () if has_capitals or (words[1:] and words[0] in ALSO_WORDS - ALSO_GIVEN_NAMES) else words


def _is_a_surname(word: str) -> bool:
    return word not in ALSO_AFTER_WILL and (is_also_a_name(word) or not is_ordinary(word))


def _may_be_a_name(word: str, setting: Setting) -> bool:
    return len(word) > 1 and (is_also_a_name(word) or not is_ordinary(word, setting.language == "spanish"))


def unknown_words(passage: Passage, setting: Setting) -> Iterator[Clue]:
    """The words that are neither ordinary nor the business's, and ordinary ones that are written as names."""
    text, is_spanish = passage.text, setting.language == "spanish"
    if not _PLACE_KEYS.isdisjoint(passage.key) or kind_of_field(passage.key) == GOODS:
        return
    for place in _unusual_words(text, is_spanish):
        written, word = place[0], fold(place[0])
        if word in setting.business_words or word in setting.field_words or word in STREET_WORDS:
            continue
        is_capitalised = written[0].isupper() and not _STARTS_SENTENCE.search(
            text, max(place.start() - 9, 0), place.start()
        )
        if is_ordinary(word, is_spanish):
            may_be = is_also_a_name(word) or not is_ordinary(word)  # Spanish keeps its capitals for names.
            is_name = (is_capitalised and may_be) or (
                written.istitle() and is_rare(word) and not is_spanish and bool(passage.speaker)
            )
            is_name = is_name and word not in setting.lower_case_words
            is_name = is_name and not _AFTER_AN_ARTICLE.search(text, max(place.start() - 30, 0), place.start())
            is_name = is_name and (bool(passage.speaker) or " " in text) and not _TITLE_CASE.match(text, place.end())
        elif setting.language == "other":
            is_name = is_capitalised or (not passage.speaker and written.istitle())
        else:
            is_initials = written.isupper() and len(word) <= 4 and not is_also_a_name(word)  # Such as JFK.
            is_name = not is_initials and not all(
                is_ordinary(part, is_spanish) for part in key_words(written) or [word]
            )
        if is_name and not _TOWN.match(text, place.end()):
            yield Clue((word,), bool(re.search(r"[A-Z]\w+ $", text[max(place.start() - 20, 0) : place.start()])))


@lru_cache(maxsize=1024)
def _unusual_words(text: str, is_spanish: bool) -> list[re.Match[str]]:
    """Leaves out the ordinary words that have no capital, which are most."""
    distinct = {word for piece in set(text.split()) for word in _ALONE.findall(piece)}
    unusual = {word for word in distinct if word[0].isupper() or not is_ordinary(fold(word), is_spanish)}
    return [place for place in _ALONE.finditer(text) if place[0] in unusual] if unusual else []


def _is_everyday(words: tuple[str, ...], written: str, setting: Setting) -> bool:
    if len(words) == 1 and written.isupper():
        return True
    if len(words) == 1 and is_ordinary(words[0]):
        return not is_also_a_name(words[0]) or words[0] in setting.lower_case_words
    return any(word in setting.lower_case_words and word not in ALSO_WORDS for word in words)


def names_beside(known: Container[str], passage: Passage, setting: Setting) -> Iterator[Clue]:
    """The other half of a name, such as the surname after a "Dana" that a greeting gave away."""
    for first, second in (
        pairwise(passage.text.replace(",", " ,").replace(".", " .").split())
        if passage.speaker and passage.text.islower()
        else ()
    ):
        if first in known and second not in known and is_also_a_name(second) and second not in ("will", "call", "work"):
            yield Clue((first, second), True)
    for pair in _CAPITALISED_PAIR.finditer(passage.text):
        words = tokens(" ".join(pair.groups()))
        is_first = _STARTS_SENTENCE.search(passage.text, max(pair.start() - 9, 0), pair.start())
        if is_first and words[0] not in known and not is_also_a_name(words[0]):
            continue
        new = tuple(word for word in words if word not in known)
        ordinary = not setting.business_words.isdisjoint(new) or not setting.lower_case_words.isdisjoint(new)
        if (
            len(new) == 1
            and not ordinary
            and _could_be_people(words)
            and new[0] not in STREET_WORDS
            and (passage.speaker or is_also_a_name(new[0]))
        ):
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
        self._endings: set[str] = set()
        """The last three letters of each name."""
        self._given, self._surnames = self._unused(_GIVEN), self._unused(_SURNAMES)

    def _unused(self, choices: tuple[str, ...]) -> Iterator[str]:
        return (name for n in count() if fold(name := nth(choices, n)) not in self.setting.call_words)

    def study(self, passages: Sequence[Passage]) -> None:
        super().study(passages)
        for passage in passages:
            clues = () if passage.is_key else unknown_words(passage, self.setting)
            self._add(clue for clue in clues if not self._ends_in_a_name(clue.words[0]))
        known = set(self.stand_ins)
        for passage in passages:
            self._add(names_beside(known, passage, self.setting))

    def _is_the_teams(self, word: str) -> bool:
        """Whether a case names it, or it is a name of the business's own, such as one of its doctors."""
        business = self.setting.business
        is_a_name_there = word in business.words and (not is_ordinary(word) or f" dr {word} " in business.spaced)
        return is_a_name_there or word in self.setting.named.words

    def _ends_in_a_name(self, word: str) -> bool:
        """Whether it is "MiaLi" or "dwhitfield", which follow the names in them."""
        known = self.stand_ins
        return any(word[n:] in known and (word[:n] in known or (n == 1 and len(word) > 5)) for n in range(1, len(word)))

    def learn(self, passage: Passage) -> None:
        self._add(names_in(passage, self.setting))

    def _add(self, clues: Iterable[Clue]) -> None:
        for words, ends_in_surname in clues:
            for position, word in enumerate(words, 1):
                if len(word) > 1 and word not in self.stand_ins and not self._is_the_teams(word):
                    is_surname = ends_in_surname and position == len(words)
                    self.stand_ins[word] = next(self._surnames if is_surname else self._given)
                    self._endings.add(word[-3:])

    def replacements(self, passage: Passage) -> Iterator[Replacement]:
        text = passage.text
        yield from self._spelled(passage) if passage.speaker else ()
        suspects = {word for word in words_in(text) if word[-3:] in self._endings or word[-2:] in self._endings}
        if not suspects:
            return
        known = []
        for place in TOKEN.finditer(text):
            if (word := fold(place[0])) in self.stand_ins:
                known.append(place)
            elif word in suspects:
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
                yield Replacement(place.start(), place.end(), cased_like(place[0], self.stand_ins[word]), "name", word)

    def _spelled(self, passage: Passage) -> Iterator[Replacement]:
        """Whatever is spelled out, as in "S as in Sam, I, O"."""
        for spelled in _SPELLED.finditer(passage.text):
            letters = [*re.finditer(_LETTER, re.sub(_BETWEEN_LETTERS, " ", spelled[0]), re.IGNORECASE)]
            word = "".join(fold(each[1][0]) * (1 + each[0].lower().startswith("do")) for each in letters)
            is_dictated = len(word) > 3 or (len(word) == 3 and "." not in spelled[0]) or " as in " in spelled[0]
            if word in self.stand_ins or (is_dictated and word not in self.setting.business_words):
                cut = next((n for n in range(2, len(word)) if {word[:n], word[n:]} <= self.stand_ins.keys()), 0)
                parts = [word[:cut], word[cut:]] if cut else [word]
                self._add([Clue(tuple(parts), False)])
                made = ", ".join("-".join(self.stand_ins.get(part, part).upper()) for part in parts)
                yield Replacement(*spelled.span(), made, "name", parts[-1])

    def _run_together(self, place: re.Match[str]) -> Iterator[Replacement]:
        """Names that are run together, such as "MiaLi" and "dwhitfield"."""
        written = place[0]
        for cut in range(1, len(written) - 1) if 5 <= len(written) <= 40 else ():
            head, tail = fold(written[:cut]), fold(written[cut:])
            if tail not in self.stand_ins:
                continue
            if head in self.stand_ins:
                yield Replacement(
                    place.start(), place.start() + cut, cased_like(written[:cut], self.stand_ins[head]), "name", head
                )
            elif cut > 1 or (not written[1:].istitle() and (len(tail) < 5 or tail in ALSO_WORDS)):
                continue
            yield Replacement(
                place.start() + cut, place.end(), cased_like(written[cut:], self.stand_ins[tail]), "name", tail
            )


def _is_a_name_alone(place: re.Match[str], passage: Passage) -> bool:
    written, word = place[0], fold(place[0])
    before, after = (
        passage.text[max(0, place.start() - 20) : place.start()],
        passage.text[place.end() : place.end() + 2],
    )
    is_everyday = is_ordinary(word) or len(word) < 3
    if len(word) <= 3 and (before[-1:].isdigit() or after[:1].isdigit() or written.isupper()):
        return False  # Part of a code, or one like MIA for Miami.
    if passage.is_key:
        return written.istitle() and not is_everyday
    if not is_everyday:
        return True
    ends_clause = not after[:1].isspace()
    if _CALLED.search(before):
        return written.istitle() or ends_clause or passage.text.islower()
    if word in MONTHS and (after.strip()[:1].isdigit() or _BEFORE_A_MONTH.search(before)):
        return False
    if passage.text.islower() or passage.text.isupper():  # Then case tells nothing.
        return word not in GRAMMAR and word not in MONTHS and word not in ("will", "call")
    if _STARTS_SENTENCE.search(before):
        return written.istitle() and (ends_clause or word not in ("will", "may", *GRAMMAR))
    return written.istitle() or written.isupper()
