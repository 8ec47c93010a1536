"""Emails, streets, birth dates and credentials: runs of words that are replaced word for word, written or spoken."""

import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, date, datetime, timedelta
from itertools import count, pairwise

from dryline.authoring.personal.base import (
    GRAMMAR,
    MONTHS,
    NOT_PEOPLE,
    NUMBER_WORDS,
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

_WRITTEN = re.compile(r"(?<![\w.+-])[\w.+'-]{1,64}(?<!')(?:@|%40)[\w-]{1,63}(?:\.[\w-]{1,63}){0,6}\.[A-Za-z]{2,24}")
_SPOKEN = re.compile(
    r"\b[\w.-]{1,64}(?: (?:dot|underscore|dash) \w{1,64}){0,4}(?: \d{1,6})?"
    r" at [\w-]{1,63}(?:(?: dot |\.)[a-z]{2,24}){1,3}",
    re.IGNORECASE,
)
_SYMBOLS = {" dot ": ".", " underscore ": "_", " dash ": "-", " at ": "@", "%40": "@", " ": ""}


class Emails(Detector):
    def __init__(self, setting: Setting, names: Mapping[str, str]) -> None:
        super().__init__(setting)
        self._kept = {address for _, _, address in _written(setting.business)}
        self._names = names
        self._found: set[str] = set()
        self._stand_ins: dict[str, str] = {}
        self._issued: set[str] = set()

    def learn(self, passage: Passage) -> None:
        found = list(_written(passage.text))
        # "I looked at example dot com" is no address, so a spoken one needs a word about email.
        if passage.speaker and "mail" in (passage.asked + passage.text).lower():
            found += _spoken(passage.text)
        self._found |= {address for _, _, address in found} - self._kept

    def _stand_in(self, address: str) -> str:
        """An email's stand-in. One made of a name follows that name, since agents work out one from the other."""
        if address not in self._stand_ins:
            local = address.split("@")[0]
            words = [word for word in tokens(local) if not word.isdigit() or len(word) > 4]
            made = TOKEN.sub(lambda word: self._names.get(fold(word[0]), word[0]).lower(), local)
            if not words or not all(word in self._names for word in words) or made in self._issued:
                made = f"fictional{len(self._issued) + 1}"
            self._issued.add(made)
            self._stand_ins[address] = f"{made}@example.com"
        return self._stand_ins[address]

    def edits(self, passage: Passage) -> Iterator[Edit]:
        for start, end, address in (*_written(passage.text), *_spoken(passage.text)):
            if address in self._found:
                stand_in, encoded = self._stand_in(address), "%40" in passage.text[start:end]
                yield Edit(start, end, stand_in.replace("@", "%40") if encoded else stand_in, "email", address)


def _written(text: str) -> Iterator[tuple[int, int, str]]:
    for found in _WRITTEN.finditer(text) if "@" in text or "%40" in text else ():
        address = found[0].lstrip("'")
        yield found.end() - len(address), found.end(), _plain(address)


def _spoken(text: str) -> Iterator[tuple[int, int, str]]:
    for found in _SPOKEN.finditer(text) if " at " in text.lower() else ():
        yield found.start(), found.end(), _plain(found[0])


def _plain(address: str) -> str:
    address = address.lower()
    for spoken, symbol in _SYMBOLS.items():
        address = address.replace(spoken, symbol)
    return address


_SURE_SUFFIXES = word_set("street st avenue ave road rd boulevard blvd lane ln court ct terrace parkway pkwy crescent")
_SUFFIXES = _SURE_SUFFIXES | word_set("drive dr way place pl circle cir trail trl highway hwy loop square close parade")
_DIRECTIONS = {"n": "north", "s": "south", "e": "east", "w": "west", "ne": "northeast", "nw": "northwest"}
_DIRECTIONS |= {"se": "southeast", "sw": "southwest"}
_NOT_STREETS = GRAMMAR - NUMBER_WORDS - {"first"} | word_set("minute minutes hour hours mile miles pm one")
_STREET = re.compile(
    rf"(?<![\w$.:])(\d{{1,6}}[a-z]?|{'|'.join(sorted(NUMBER_WORDS))}),? +"
    rf"((?:[\w'’.-]{{1,30}} +){{1,4}}?)({'|'.join(sorted(_SUFFIXES))})\b",
    re.IGNORECASE,
)
_LATER_HOUSE = re.compile(r"(?<!\S)\d{1,6}[a-z]? +\S", re.IGNORECASE)
_STREETS = ("Example", "Sample", "Fictional", "Placeholder", "Imaginary", "Nowhere", "Pretend", "Invented")
_ADDRESS_KEYS = word_set("address addr street")
_NOT_THE_STREET = word_set("email ip mac id city state zip postal code country type unit verified valid 2")
_CREDENTIAL_KEYS = {("password",), ("secret",), ("token",), ("authorization",), ("api", "key"), ("apikey",), ("ssn",)}
_SOCIAL_SECURITY = re.compile(r"(?<![\w-])\d{3}-\d\d-\d{4}(?![\w-])")
_DATE_FORMS = ("%Y-%m-%d", "%m/%d/%Y", "%d/%m/%Y", "%B %d, %Y", "%d %B %Y")
_LONGEST_GAP = 3
_SHORTEST_CREDENTIAL = 8


class Phrases(Detector):
    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self._known: dict[tuple[str, ...], tuple[Sequence[str], str, str]] = {}
        self._lengths: dict[str, set[int]] = {}
        """By first word."""
        self._streets: dict[tuple[str, ...], list[str]] = {}
        self._houses: dict[tuple[str, ...], str] = {}
        self._birthdays: dict[date, int] = {}
        self._said_in_words: set[tuple[str, ...]] = set()
        self._street_names = (name for n in count() if fold(name := nth(_STREETS, n)) not in setting.call_words)
        self._business = " ".join(tokens(setting.business))

    def learn(self, passage: Passage) -> None:
        key, text = passage.key, passage.text
        is_address = not _ADDRESS_KEYS.isdisjoint(key) or (key[:1] == ("line",) and "address" in passage.around)
        is_address = is_address and _NOT_THE_STREET.isdisjoint(key) and "@" not in text
        if not self._learn_streets(text, is_address) and is_address:
            self._learn_address_line(tokens(text.split(",")[0]))
        for number in _SOCIAL_SECURITY.findall(text):
            self._add(tokens(number), ["000", "00", f"{len(self._known):04}"], "Social Security number", number)
        if {"dob", "birth", "birthday", "birthdate"}.intersection(key):
            self._learn_birth_date(text)
        if key[-1:] in _CREDENTIAL_KEYS or key[-2:] in _CREDENTIAL_KEYS:
            self._learn_credential(text)

    def _learn_credential(self, text: str) -> None:
        words = tokens(text)
        # Such a field may only say "required" or "not provided".
        if len(text) >= _SHORTEST_CREDENTIAL and not (GRAMMAR | NOT_PEOPLE).issuperset(words):
            stand_in = ["0" * len(word) if word.isdigit() else "x" for word in words[1:]]
            self._add(words, [f"removed{len(self._known)}", *stand_in], "credential", text)

    def _learn_streets(self, text: str, is_address: bool) -> bool:
        """Learn street addresses, which may start inside a longer match, as in "unit 4, 14 Alder Ct"."""
        found, start = False, 0
        while match := _STREET.search(text, start):
            learnt = not _LATER_HOUSE.search(match[2]) and self._learn_street(match, is_address)
            found, start = found or learnt, match.end() if learnt else match.start(2)
        return found

    def _learn_street(self, match: re.Match[str], is_address: bool) -> bool:
        house, name, suffix = tokens(match[1]), tokens(match[2]), fold(match[3])
        spoken = house[0] in NUMBER_WORDS
        while len(name) > 1 and name[0] in NUMBER_WORDS:
            name = name[1:]
        sure = is_address or suffix in _SURE_SUFFIXES or (match[2] + match[3]).istitle()
        if not name or not sure or (not is_address and not _NOT_STREETS.isdisjoint(name)):
            return False
        if f" {' '.join((*house, *name))} " not in f" {self._business} ":
            self._add_street(() if spoken else house, name, spoken=spoken)
        return True

    def _learn_address_line(self, words: tuple[str, ...]) -> None:
        """Learn an address field of another shape, such as "12 Broadway", "Alder Court" or "Hauptstraße 5"."""
        if len(words) < 2 or len(words) > 12:
            return
        if words[-1] in _SUFFIXES:
            self._add_street((), words[:-1])
        elif words[0].isdigit():
            self._add_street(words[:1], words[1:])
        elif any(word.isdigit() for word in words):
            street = next(self._street_names)
            self._add(words, ["1" if word.isdigit() else street for word in words], "address", " ".join(words))

    def _add_street(self, house: tuple[str, ...], name: tuple[str, ...], *, spoken: bool = False) -> None:
        directions: list[tuple[str, ...]] = [()]
        for pair in _DIRECTIONS.items():
            if len(name) > 1 and name[0] in pair:
                directions, name = [(), pair[:1], pair[1:]], name[1:]
        if name not in self._streets:
            self._streets[name] = [next(self._street_names), *["Park"] * (len(name) - 1)]
            for suffix in _SUFFIXES:
                self._add((*name, suffix), [*self._streets[name], ""], "address", " ".join(name))
        if spoken:
            self._said_in_words.add(name)
        if house:
            number = self._houses.setdefault((*house, *name), str(101 + len(self._houses)))
            for direction in directions:
                between = [""] * (len(house) - 1 + len(direction))
                stand_in = [number, *between, *self._streets[name]]
                self._add((*house, *direction, *name), stand_in, "address", " ".join(name))

    def _learn_birth_date(self, text: str) -> None:
        """Learn a birth date. Its stand-in is in the same year, since age can decide what the agent does."""
        for form in _DATE_FORMS:
            try:
                born = datetime.strptime(text.split("T")[0].strip(), form).replace(tzinfo=UTC).date()
            except ValueError:
                continue
            days = self._birthdays.setdefault(born, len(self._birthdays))
            made = date(born.year, 7 if born.month < 4 else 1, 1) + timedelta(days % 90)
            for words, stand_in in zip(_spellings(born), _spellings(made), strict=True):
                self._add(tokens(words), stand_in.split(), "birth date", str(born))
            return

    def _add(self, words: tuple[str, ...], stand_in: Sequence[str], kind: str, identity: str) -> None:
        """Learn a phrase. An empty word in `stand_in` leaves the original's as it is."""
        self._known.setdefault(words, (stand_in, kind, identity))
        self._lengths.setdefault(words[0], set()).add(len(words))

    def edits(self, passage: Passage) -> Iterator[Edit]:
        places = list(TOKEN.finditer(passage.text)) if self._known else []
        words = [fold(place[0]) for place in places]
        for first, word in enumerate(words):
            for length in sorted(self._lengths.get(word, ()), reverse=True):
                run = places[first : first + length]
                found = self._known.get(tuple(words[first : first + length]))
                if found and all(b.start() - a.end() <= _LONGEST_GAP for a, b in pairwise(run)):
                    stand_in, kind, identity = found
                    # A house number that was said in words cannot be replaced there, so it stays everywhere.
                    keeps_number = kind == "address" and tuple(identity.split()) in self._said_in_words
                    for place, new in zip(run, stand_in, strict=True):
                        if new and not (keeps_number and new.isdigit()):
                            yield Edit(place.start(), place.end(), cased_like(place[0], new), kind, identity)
                    break


def _spellings(day: date) -> list[str]:
    ending = "th" if 11 <= day.day <= 13 else {1: "st", 2: "nd", 3: "rd"}.get(day.day % 10, "th")
    name = MONTHS[day.month - 1].title()
    months = (f"{day.month:02}", str(day.month), name, name[:3])
    days = (f"{day.day:02}", str(day.day), f"{day.day}{ending}")
    # Unpadded forms are paired with each other, and so are padded ones.
    pairs = [(months[0], days[0]), (months[1], days[1]), *((m, d) for m in months[2:] for d in (*days[1:], days[0]))]
    orders = ("{y} {m} {d}", "{m} {d} {y}", "{d} {m} {y}", "{d} of {m} {y}")
    return [order.format(y=day.year, m=m, d=d) for order in orders for m, d in pairs]
