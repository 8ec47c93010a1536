"""Phone and card numbers. A stand-in has as many digits as the original, so every way of writing it survives."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

import phonenumbers

from dryline.authoring.personal.base import Detector, Edit, Passage, Setting, cased_like, word_set

_SPOKEN = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
_VALUES = {word: str(value) for value, word in enumerate(_SPOKEN)} | {"oh": "0"}
_DIGIT = re.compile(rf"[0-9]|\b(?:{'|'.join(_VALUES)})\b", re.IGNORECASE | re.ASCII)
_RUN = re.compile(
    rf"\+?\(?(?:{_DIGIT.pattern})(?:[\s\u00a0\u202f().,/\u2010-\u2015-]{{0,3}}(?:{_DIGIT.pattern}))+", _DIGIT.flags
)
_DATE_OR_DECIMAL = re.compile(r"\b\d{4}-\d\d-\d\d\b|\b\d\d?[/.]\d\d?[/.]\d{4}\b|^\d+\.\d+$")
_NORTH_AMERICAN = re.compile(r"(?<!\d)(?:1\W{0,2})?([2-9]\d\d)\W{1,3}(\d{3})\W{1,3}(\d{4})(?!\d)")
_CARD = re.compile(r"(?<!\d)[2-6]\d{3}(?:\d{9,15}|(?:[ -]\d{4}){3}|[ -]\d{6}[ -]\d{4,5})(?!\d)")
_ENDING = re.compile(
    r"(?:\bend(?:s|ing) (?:in|with)|\blast (?:four|4)(?: digits)?(?: are| is)?)[\s:*]{1,6}(\d{4})\b", re.I
)
_ABOUT_AN_ENDING = re.compile(r"card|\bend(?:s|ing)\b|last (?:four|4)|visa|amex|discover|[*x•]{3}", re.IGNORECASE)
_PHONE_KEYS = word_set("phone phones telephone tel mobile cell fax callback ani msisdn")
_CARD_KEYS = {("card",), ("card", "number"), ("cc", "number"), ("pan",), ("credit", "card")}
_LOCAL_DIGITS = 7
_LONGEST = 19


class Digits(Detector):
    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self._known: dict[str, tuple[str, str, str]] = {}
        """By digits: the stand-in, its kind and the whole number that they belong to."""
        self._endings: dict[str, tuple[str, str, str]] = {}
        self._issued: Counter[str] = Counter()
        self._seen: set[str] = set()
        self._in_use: set[str] = set()
        self._kept = {_national(number) for run in _RUN.findall(setting.business) for number in self._phones_in(run)}

    def study(self, passages: Sequence[Passage]) -> None:
        texts = (self.setting.business, *(each.text for each in passages))
        self._in_use = {_digits_of(run)[-_LOCAL_DIGITS:] for text in texts for run in _RUN.findall(text)}
        super().study(passages)

    def learn(self, passage: Passage) -> None:
        is_phone = not _PHONE_KEYS.isdisjoint(passage.key) and passage.key[-1] != "id"
        for run in _RUN.findall(passage.text):
            digits = _digits_of(run)
            if len(digits) == 4 and _holds_an_ending(passage.key):
                self._add_ending(digits)
            elif 13 <= len(digits) <= _LONGEST and (passage.key[-2:] in _CARD_KEYS or _is_card(digits, run)):
                self._add_card(digits)
            elif len(digits) >= _LOCAL_DIGITS:
                self._learn_run(run, digits, is_phone)
        for digits in _ENDING.findall(passage.text):
            self._add_ending(digits)

    def _learn_run(self, run: str, digits: str, is_phone: bool) -> None:
        if is_phone and (number := self._parsed(run)):
            self._add_phone(number)
        elif run not in self._seen:
            self._seen.add(run)
            for card in map(_digits_of, _CARD.findall(run)):
                if _is_card(card, card):
                    self._add_card(card)
            dictated = len(re.findall(r"\w+", run)) * 2 > len(digits)
            for number in self._phones_in(digits if dictated and not run.startswith("+") else run):
                self._add_phone(number)

    def _parsed(self, text: str) -> phonenumbers.PhoneNumber | None:
        try:
            number = phonenumbers.parse("+" * text.startswith("+") + _digits_of(text), self.setting.locale.region)
        except phonenumbers.NumberParseException:
            return None
        return number if phonenumbers.is_possible_number(number) else None

    def _phones_in(self, run: str) -> Iterator[phonenumbers.PhoneNumber]:
        run = _DATE_OR_DECIMAL.sub(";", run)
        if run.startswith("+") and (number := self._parsed(run)):
            yield number
        elif shaped := _NORTH_AMERICAN.findall(run):
            yield from filter(None, (self._parsed("".join(groups)) for groups in shaped))
        elif run.isdigit():
            yield from filter(phonenumbers.is_valid_number, filter(None, [self._parsed(run)]))
        elif len(_digits_of(run)) > _LOCAL_DIGITS:
            yield from (match.number for match in phonenumbers.PhoneNumberMatcher(run, self.setting.locale.region))

    def _add_phone(self, number: phonenumbers.PhoneNumber) -> None:
        digits = _national(number)
        if digits in self._known or digits in self._kept or len(digits) < _LOCAL_DIGITS:
            return
        # 555-0100 to 555-0199 are set aside for fiction in every North American area code.
        prefix, first = (digits[:-_LOCAL_DIGITS] + "555", 100) if number.country_code == 1 else (digits[:2], 1)
        stand_in = self._next(prefix, first, len(digits))
        self._known[digits] = known = (stand_in, "phone number", digits)
        self._known.setdefault(digits[-_LOCAL_DIGITS:], (stand_in[-_LOCAL_DIGITS:], *known[1:]))
        self._endings[digits[-4:]] = (stand_in[-4:], *known[1:])

    def _add_card(self, digits: str) -> None:
        if digits not in self._known:
            body = self._next(digits[0], 1, len(digits) - 1)
            stand_in = next(body + last for last in "0123456789" if _passes_luhn(body + last))
            self._known[digits] = (stand_in, "card number", digits)
            self._endings[digits[-4:]] = (stand_in[-4:], "card number", digits)

    def _add_ending(self, digits: str) -> None:
        if digits not in self._endings:
            self._endings[digits] = (self._next("9", 1, 4), "card number", digits)

    def _next(self, prefix: str, first: int, length: int) -> str:
        while True:
            # Phones share one count, so that two numbers differ even without their area codes.
            series = prefix if length == 4 else str(first)
            made = prefix + str(first + self._issued[series]).zfill(length - len(prefix))
            self._issued[series] += 1
            if made[-_LOCAL_DIGITS:] not in self._in_use:
                return made

    def edits(self, passage: Passage) -> Iterator[Edit]:
        for run in _RUN.finditer(passage.text):
            places = list(_DIGIT.finditer(passage.text, run.start(), run.end()))
            for first, (stand_in, kind, identity) in self._known_in(places, passage):
                for place, digit in zip(places[first : first + len(stand_in)], stand_in, strict=False):
                    written = digit if place[0].isdigit() else cased_like(place[0], _SPOKEN[int(digit)].title())
                    yield Edit(place.start(), place.end(), written, kind, identity)

    def _known_in(self, places: list[re.Match[str]], passage: Passage) -> Iterator[tuple[int, tuple[str, str, str]]]:
        """Find known numbers. One ends where a group of digits does, and may start inside one, after a country code."""
        digits = "".join(_VALUES.get(place[0].lower(), place[0]) for place in places)
        breaks = {0, len(places)} | {n for n in range(1, len(places)) if places[n].start() > places[n - 1].end()}
        taken_from = len(places)
        for end in sorted(breaks, reverse=True):
            for start in range(max(0, end - _LONGEST), end - 3) if end <= taken_from else ():
                found = None
                if end - start > _LOCAL_DIGITS or (end - start == _LOCAL_DIGITS and start in breaks):
                    found = self._known.get(digits[start:end])
                elif end - start == 4 and start in breaks and digits[start:end] in self._endings:
                    found = self._endings[digits[start:end]] if _reads_as_ending(passage, places[start]) else None
                if found:
                    yield start, found
                    taken_from = start
                    break


def _reads_as_ending(passage: Passage, first: re.Match[str]) -> bool:
    """Whether four digits are a card's or phone's ending, and not a year, a price or part of an id."""
    text, start = passage.text, first.start()
    if text[start - 1 : start] in ("$", "_"):
        return False
    nearby = text[max(0, start - 40) : start + 40] + passage.asked[-80:]
    return _holds_an_ending(passage.key) or _ABOUT_AN_ENDING.search(nearby) is not None


def _holds_an_ending(key: tuple[str, ...]) -> bool:
    return ("last" in key and ("four" in key or "4" in key)) or key[-2:] in _CARD_KEYS


def _national(number: phonenumbers.PhoneNumber) -> str:
    return phonenumbers.national_significant_number(number)


def _digits_of(text: str) -> str:
    return "".join(_VALUES.get(each.lower(), each) for each in _DIGIT.findall(text))


def _is_card(digits: str, written: str) -> bool:
    plain = not written.startswith("+") and not _DATE_OR_DECIMAL.search(written)
    return plain and digits[0] in "23456" and _passes_luhn(digits)


def _passes_luhn(digits: str) -> bool:
    return sum(sum(divmod(int(digit) * (1 + n % 2), 10)) for n, digit in enumerate(reversed(digits))) % 10 == 0
