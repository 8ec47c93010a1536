"""Numbers. Prices, times, dates, quantities and the business's own stay, and every other one is replaced.

A stand-in has as many digits as the original. Part of a number gets the same part of its stand-in, so a card that is
dictated over two turns, its last four digits and the argument that holds it all still agree.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby
from random import Random
from typing import NamedTuple

import phonenumbers

from dryline.personal.base import Detector, Passage, Replacement, Setting, tokens
from dryline.personal.dates import MONTH, dates_in
from dryline.personal.dictation import Run, digits_of, runs_in
from dryline.personal.kinds import (
    ADDRESS,
    BIRTH_DATE,
    CARD,
    CARD_DATA,
    DOOR_CODE,
    EXPIRY,
    GOODS,
    OTHER_NUMBER,
    PHONE,
    SECURITY_CODE,
    SOCIAL_SECURITY,
    ZIP,
    kind_at,
    kind_of_field,
    last_kind_in,
    speaks_of_a_card,
)
from dryline.personal.streets import is_street
from dryline.personal.words import MESES

_UNITS = (
    r"dollars?|bucks|cents?|d[oó]lares|pesos|centavos|euros?|pounds|usd|percent|por ?ciento|minut\w+"
    r"|hours?|horas?|days?|d[ií]as|weeks?|months?|meses|years?|a[ñn]os|miles|millas|km|feet|square|sq|degrees|grados|mg"
    r"|milligrams?|miligramos|ml|kwh|kilowatt\w*|gallons?|lbs?|tablets|pills|points|gb|mb"
    r"|(?:a|per) (?:month|year|night)"
)
_PLAINLY_PUBLIC = re.compile(
    r"[$€£] ?\d+(?:,\d{3})*(?:\.\d+)?|(?<!\d)\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?:[+-]\d\d:\d\d)?"
    r"|(?<![\d.,])\d{1,3}(?:,\d{3})*\.\d{1,2}(?![\d.])|(?<![\d.])\d{1,6}\.\d\d?(?![\d.])|\b(?:9-?1-?1|24/7)\b"
)
_IS_AN_AMOUNT = re.compile(
    rf"%|[ -]?(?:{_UNITS}|[ap]\.? ?m|o['’]clock|in the (?:morning|afternoon|evening)|de la)\b", re.I
)
_BEFORE_AN_AMOUNT = re.compile(
    r"(?i)\b(?:at|by|from|to|until|till|and|or|for|around|about|do|have|las?|y|fee|costs?|total|balance|price|owe|paid?"
    r"|amount|needs?|is|[a-z]+day),? (?:is |of )?$"
)
_AFTER_A_TOWN = re.compile(
    r"(?:\b[A-Z][A-Za-z]+,?|\b(?:[A-Z][a-z]{1,2}|ave|blvd)\.,?|\b(?:street|road|avenue),|\b[Ii]n) $"
)
_CODE = re.compile(
    r"(?<![A-Za-z\d-])(?=[A-Z-]*\d)(?=[\d-]*[A-Z])(?![A-Z\d-]*\d{4})[A-Z\d][A-Z\d-]{3,18}[A-Z\d](?![A-Za-z\d])"
    r"|\b(?=\d*[A-Z])(?=[A-Z]*\d)[A-Z\d]{3} (?=\d*[A-Z])(?=[A-Z]*\d)[A-Z\d]{3}\b"
    r"|\b(?=(?:\d ){0,20}[A-Z] )(?=(?:[A-Z] ){0,20}\d\b)[A-Z\d](?: [A-Z\d]\b){4,19}"
)
_BEFORE_A_UNIT = re.compile(r"(?i)(?:\b(?:number|n[uú]mero) |#)$")
_CARD_JUST_BEFORE = re.compile(r"(?:\d[ -]?){13}[\d\W]{0,12}$")
_SECRETS = (*CARD_DATA, SOCIAL_SECURITY, DOOR_CODE)
_LOCAL_DIGITS = 7
_SHORTEST, _LONGEST = 3, 19
_EXPIRY_MONTH, _EXPIRY_YEAR = "12", "2039"


class _Known(NamedTuple):
    stand_in: str
    kind: str
    identity: str


class Numbers(Detector):
    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self._found: dict[str, str] = {}
        """Each number's kind."""
        self._public: set[str] = set()
        self._in_use: set[str] = set()
        self._parts: dict[str, _Known] = {}
        """For each number and each part of one."""
        self._wholes: dict[str, _Known] = {}
        self._houses: set[tuple[str, ...]] = set()
        """Each house's number with the word after it."""
        self._codes: dict[str, str] = {}
        self._issued: Counter[str] = Counter()
        self._dice = Random(0)  # A stand-in that was worked out from the original could be worked back.
        self._has_card = False

    def study(self, passages: Sequence[Passage]) -> None:
        self._has_card = any(map(_is_about_a_card, passages))
        passages = [each for each in passages if runs_in(each.text)]
        for passage in passages:
            self._public.update(re.findall(r"(?<=[$€£])\d+", passage.text))
            times = re.findall(r"(?<![\d:])([01]?\d|2[0-3]):([0-5]\d)", passage.text)
            self._public.update(f"{int(hour) % 12 or 12}{minute}" for hour, minute in times)
            self._in_use.update(digits_of(run)[-_LOCAL_DIGITS:] for run in runs_in(passage.text))
            if kind_of_field(passage.key) == GOODS or (passage.is_number and _is_a_quantity(passage)):
                self._public.update((passage.text, *(group.digits for run in runs_in(passage.text) for group in run)))
        super().study(passages)
        for digits in sorted(self._found, key=lambda digits: (self._found[digits] != EXPIRY, -len(digits))):
            self._issue(digits, self._found[digits])

    def learn(self, passage: Passage) -> None:
        for run in _numbers_in(passage):
            digits, kind = digits_of(run), self._kind(passage, run)
            known = self._found.get(digits, OTHER_NUMBER)
            if kind == ADDRESS:
                self._houses.add((digits, *tokens(passage.text[run[-1].end :][:40])[:1]))
            if kind and (known == OTHER_NUMBER or (kind in CARD_DATA and known != EXPIRY)):
                self._found[digits] = kind

    def _kind(self, passage: Passage, run: Run) -> str | None:
        """What a number is, or None if it could identify nobody."""
        text, digits = passage.text, digits_of(run)
        before, after = text[max(run[0].start - 30, 0) : run[0].start], text[run[-1].end :][:80]
        written = text[run[0].start : run[-1].end]
        said, business = kind_at(passage, run[0].start), self.setting.business
        if (
            self._has_card
            and said not in _SECRETS
            and _CARD_JUST_BEFORE.search(text, max(run[0].start - 45, 0), run[0].start)
        ):
            said = CARD
        if (passage.is_number and _is_a_quantity(passage)) or (
            not passage.speaker and _is_http_status(digits, before, passage)
        ):
            return None
        if digits in self.setting.named.numbers or (_IS_AN_AMOUNT.match(after) and len(digits) < _LOCAL_DIGITS):
            return None
        if 13 <= len(digits) <= _LONGEST and (said in CARD_DATA or _looks_like_a_card(run)):
            return CARD
        if said == EXPIRY and self._has_card and (len(digits) in (3, 4, 6) or passage.key or _is_month_or_year(before)):
            return EXPIRY
        if self._has_card and re.fullmatch(r"(?:0\d|1[0-2])/(?:20)?[23]\d", written) and said != BIRTH_DATE:
            return EXPIRY if said in CARD_DATA or not passage.speaker or before.strip()[-1:].isdigit() else None
        if self._has_card and re.search(r"(?i)\bpin\b", before):
            return SECURITY_CODE
        if (number := self._phone(text[run[0].start - 1 : run[0].start], run, said)) is not None:
            return None if number in business.numbers or re.fullmatch(r"8(\d)\1\d{7}", number) else PHONE
        if re.fullmatch(r"\d{3}-\d\d-\d{4}", written):
            return SOCIAL_SECURITY
        street = " ".join(tokens(after[:40])[:1])
        if (street and (digits, street) in self._houses) or is_street(passage, run[0].start, run[-1].end):
            return None if digits in business.numbers and street in business.words else ADDRESS
        is_direct = bool(last_kind_in(before) or passage.key or (passage.speaker == "caller" and len(text) < 120))
        if len(digits) < _SHORTEST:
            is_alone = len(text.split()) <= 4 or last_kind_in(before[-16:]) == DOOR_CODE
            is_fragment = said in _SECRETS and len(digits) == 2 and is_alone and not passage.is_number
            is_unit = said == ADDRESS and bool(passage.key or last_kind_in(before[-14:]))
            is_unit |= _BEFORE_A_UNIT.search(before) is not None and int(digits) > 9
            return said if is_fragment else ADDRESS if is_unit else None
        if said in _SECRETS and said != EXPIRY and (is_direct or digits not in business.numbers):
            return said
        is_public = digits in self._public and not (said == OTHER_NUMBER and last_kind_in(before))
        if digits in business.numbers or is_public or (said == GOODS and last_kind_in(before)):
            return None
        is_alone = bool(passage.speaker) and not text.replace(written, "").strip(" .") and said in ("", ADDRESS)
        if len(digits) == 5 and (
            said == ZIP or is_alone or (written == digits and _AFTER_A_TOWN.search(before) and said in ("", ADDRESS))
        ):
            return None
        is_named = is_direct and said in (OTHER_NUMBER, PHONE, BIRTH_DATE, ADDRESS)
        is_a_year = re.fullmatch(r"(?:19|20)\d\d", digits) and (int(digits) >= 1990 or "year" in passage.key)
        if not is_named and (is_a_year or _is_everyday(run, before, text)):
            return None
        return said if is_named else OTHER_NUMBER

    def _phone(self, mark: str, run: Run, said: str) -> str | None:
        """The national part of a phone number."""
        digits = digits_of(run)
        if not _LOCAL_DIGITS < len(digits) <= 15 or (said in (SOCIAL_SECURITY, GOODS) and len(digits) != 10):
            return None
        try:
            number = phonenumbers.parse("+" * (mark == "+") + digits, self.setting.locale.region)
        except phonenumbers.NumberParseException:
            return None
        is_shaped = said == PHONE or mark == "+" or [len(each.digits) for each in run[-3:]] == [3, 3, 4]
        is_phone = phonenumbers.is_possible_number(number) if is_shaped else phonenumbers.is_valid_number(number)
        national = str(phonenumbers.national_significant_number(number))
        return national if is_phone and digits.endswith(national) and len(national) > _LOCAL_DIGITS else None

    def _issue(self, digits: str, kind: str) -> None:
        if kind == EXPIRY:
            known = _Known(_expiry(digits), kind, kind)
        elif kind == ADDRESS or len(digits) < _SHORTEST:
            known = _Known(self._next("", 101 if kind == ADDRESS else 10, 2, kind), kind, digits)
        elif digits in self._parts:
            known = self._parts[digits]
            known = known._replace(kind=kind) if kind in CARD_DATA and known.kind == OTHER_NUMBER else known
        else:
            known = _Known(self._made_up(digits, kind), kind, digits)
            for end in range(min(len(digits), _LONGEST), 0, -1):  # Its ending is the part most often said.
                for start in range(end - _SHORTEST + 1):
                    self._parts.setdefault(digits[start:end], known._replace(stand_in=known.stand_in[start:end]))
        self._wholes[digits] = known

    def _made_up(self, digits: str, kind: str) -> str:
        if kind == CARD and len(digits) >= 13:
            body = self._next(digits[0], 1, len(digits) - 1, kind)
            return next(body + last for last in "0123456789" if _passes_luhn(body + last))
        if kind == PHONE and len(digits) >= _LOCAL_DIGITS:
            if (local := digits[-_LOCAL_DIGITS:]) in self._parts:
                return digits[:-_LOCAL_DIGITS] + self._parts[local].stand_in
            # 555-0100 to 555-0199 are set aside for fiction in every North American area code.
            if phonenumbers.country_code_for_region(self.setting.locale.region) == 1:
                return self._next(digits[:-_LOCAL_DIGITS] + "555", 100, len(digits), kind)
            return self._next(digits[:-_LOCAL_DIGITS], 1, len(digits), kind)
        if kind == SOCIAL_SECURITY and len(digits) == 9:
            return self._next("00000", 1, 9, kind)  # No real one starts so.
        for cut in range(min(len(digits) - _SHORTEST, _LONGEST), _SHORTEST, -1):  # Two numbers in one breath.
            rest = self._wholes.get(digits[cut:]) or self._parts.get(digits[cut:])
            if rest and digits[:cut] in self._parts:
                return self._parts[digits[:cut]].stand_in + rest.stand_in
        made = ""
        for _ in range(20):  # A call can have more numbers than there are short ones.
            made = self._dice.choice("123456789") + "".join(self._dice.choices("0123456789", k=len(digits) - 1))
            if made not in self._in_use and made not in self.setting.business.numbers:
                break
        self._in_use.add(made)
        return made

    def _next(self, prefix: str, first: int, length: int, kind: str) -> str:
        while True:
            count = str(first + self._issued[kind])
            made = prefix + count.zfill(length - len(prefix))
            self._issued[kind] += 1
            if made[-_LOCAL_DIGITS:] not in self._in_use:
                return made

    def stand_in(self, digits: str) -> str:
        if digits not in self._wholes:
            self._issue(digits, OTHER_NUMBER)
        return self._wholes[digits].stand_in

    def replacements(self, passage: Passage) -> Iterator[Replacement]:
        if not runs_in(passage.text):
            return
        if self._has_card:
            yield from self._expiry_months(passage)
        yield from self._coded(passage)
        for run in _numbers_in(passage):
            digits, kind = digits_of(run), self._kind(passage, run)
            is_quantity = (passage.is_number and _is_a_quantity(passage)) or _IS_AN_AMOUNT.match(
                passage.text, run[-1].end
            )
            is_known = len(digits) >= _SHORTEST and digits in self._wholes and not is_quantity
            if kind and digits not in self._wholes:
                self._issue(digits, kind)
            if kind == EXPIRY and len(digits) < _SHORTEST and "month" not in passage.key and int(digits) > 12:
                yield Replacement(run[0].start, run[-1].end, _EXPIRY_YEAR[2:], kind, kind)
            elif kind or (is_known and self._wholes[digits].kind != EXPIRY):
                yield from _rewritten(run, self._wholes[digits])

    def _expiry_months(self, passage: Passage) -> Iterator[Replacement]:
        for month in MONTH.finditer(passage.text):
            is_a_day = any(each.start <= month.start() < each.end and each.day < 26 for each in dates_in(passage.text))
            is_with_year = any(0 <= run[0].start - month.end() <= 5 for run in runs_in(passage.text))
            if is_with_year and not is_a_day and kind_at(passage, month.start()) in CARD_DATA:
                yield Replacement(
                    *month.span(), "diciembre" if month[0].lower() in MESES else "December", EXPIRY, EXPIRY
                )

    def _coded(self, passage: Passage) -> Iterator[Replacement]:
        """Codes of letters and digits, such as a number plate."""
        for code in _CODE.finditer(passage.text):
            is_ours = code[0] in self._public or self.setting.is_the_teams(tokens(code[0]))
            if not is_ours and not re.fullmatch(
                r"[\d-]+(?:[AP]M|ST|ND|RD|TH|MG|GB)|\d+[AP]M-\d+[AP]M|\d\d?T\d\d", code[0]
            ):
                if code[0] not in self._codes:
                    self._codes[code[0]] = "".join(
                        self._dice.choice(
                            "23456789" if each.isdigit() else "BCDFGHJKLMNPQRSTVWXZ" if each.isalpha() else each
                        )
                        for each in code[0]
                    )
                yield Replacement(*code.span(), self._codes[code[0]], OTHER_NUMBER, code[0])


@lru_cache(maxsize=4096)
def _numbers_in(passage: Passage) -> list[Run]:
    """The numbers of a passage, without its prices, times and dates, and with two that touch taken apart."""
    text, codes = passage.text, _CODE.finditer(passage.text)
    spans = [each.span() for each in (*_PLAINLY_PUBLIC.finditer(text), *codes)]
    if kind_of_field(passage.key) not in (EXPIRY, DOOR_CODE):
        spans += [each[:2] for each in dates_in(text) if each.day and (each.year or len(text) > 12)]
    public = {place for start, end in spans for place in range(start, end)}
    runs: list[Run] = []
    for whole in runs_in(text):
        for is_public, groups in groupby(whole, lambda group: group.start in public):
            run = () if is_public else tuple(groups)
            cut = len(run)
            if len(run) > 1 and not run[-1].is_spoken and "," in text[run[-2].end : run[-1].start]:
                cut -= is_street(passage, run[-1].start, run[-1].end)  # As in "Unit 4, 14 Alder Ct".
            runs += (part for each in (run[:cut], run[cut:]) if each for part in _taken_apart(each, text))
    return runs


def _rewritten(run: Run, known: _Known) -> Iterator[Replacement]:
    """Write a stand-in in the original's groups, and in digits."""
    if len(known.stand_in) != len(digits_of(run)):
        yield Replacement(run[0].start, run[-1].end, known.stand_in, known.kind, known.identity)
        return
    rest = known.stand_in
    for group in run:
        yield Replacement(group.start, group.end, rest[: len(group.digits)], known.kind, known.identity)
        rest = rest[len(group.digits) :]


def _taken_apart(run: Run, text: str) -> Iterator[Run]:
    """Split a run where a written phone or card number starts or ends, as in "85003 602-867-5309"."""
    if len(run) == 1:
        yield run
        return
    lengths = [0 if group.is_spoken else len(group.digits) for group in run]
    for shape in ([4, 4, 4, 4], [4, 6, 5], [3, 3, 4], [3, 2, 4], [16], [10]):
        start = next((n for n in range(len(run)) if lengths[n : n + len(shape)] == shape), None)
        if start is not None and len(run) > len(shape):
            end, start = start + len(shape), 0 if len(digits_of(run[:start])) <= 2 else start  # A country's code.
            if end - start < len(run):
                for part in filter(None, (run[:start], run[start:end], run[end:])):
                    yield from _taken_apart(part, text)
                return
    is_a_list = (
        not any(group.is_spoken for group in run) and max(lengths) >= 5 and ", " in text[run[0].end : run[-1].start]
    )
    yield from ((group,) for group in run) if is_a_list else [run]


def _is_about_a_card(passage: Passage) -> bool:
    if kind_of_field(passage.key) in (CARD, SECURITY_CODE) or speaks_of_a_card(passage.text):
        return True
    return any(13 <= len(digits_of(run)) <= _LONGEST + 7 and _looks_like_a_card(run) for run in runs_in(passage.text))


def _is_a_quantity(passage: Passage) -> bool:
    if re.fullmatch(r"1[6-9]\d{8}(?:\d{3})?", passage.text) and not kind_of_field(passage.key):
        return True  # A time, in seconds or milliseconds since 1970.
    is_an_id = bool(passage.key) and passage.key[-1] in ("id", "number", "no", "num", "numero")
    return len(passage.text) < _LOCAL_DIGITS and kind_of_field(passage.key) in ("", ZIP, GOODS) and not is_an_id


def _is_everyday(run: Run, before: str, text: str) -> bool:
    """Whether it is a list's or a range's small numbers, or a time or price as people say them."""
    digits, written = digits_of(run), text[run[0].start : run[-1].end].lower()
    if re.fullmatch(r"\d\d?(?:[-/]|, ?|\.\s+)\d\d?|\d{1,3},000", written):
        return True
    if re.fullmatch(r"(?:1[0-2]|[1-9])(?:00|15|30|45)", written) and _BEFORE_AN_AMOUNT.search(before):
        return True
    is_said_as_one = run[0].is_spoken and len(digits) <= 4 and len(re.split("[ -]", written)) < max(len(digits), 4)
    is_by_digit = len(re.findall(r"\w+", written)) == len(digits) and not re.search(
        r"ty|teen|hundred|nta|cien", written
    )
    return is_said_as_one and not is_by_digit and len(run) == 1 and _BEFORE_AN_AMOUNT.search(before) is not None


def _is_http_status(digits: str, before: str, passage: Passage) -> bool:
    is_marked = re.search(r"(?i)(?:http|status|error)\W{0,3}(?:code\W{0,3})?$", before) or (
        not before and passage.key in ((), ("error",), ("message",))
    )
    return re.fullmatch(r"[45][0-2]\d", digits) is not None and bool(is_marked) and " " in passage.text


def _is_month_or_year(before: str) -> bool:
    return last_kind_in(before) == EXPIRY or MONTH.search(before) is not None


def _expiry(digits: str) -> str:
    if len(digits) < _SHORTEST:
        return _EXPIRY_MONTH
    if len(digits) == 4 and digits.startswith("20"):
        return _EXPIRY_YEAR
    if len(digits) == 6:
        return _EXPIRY_YEAR + _EXPIRY_MONTH if digits.startswith("20") else _EXPIRY_MONTH + _EXPIRY_YEAR
    return _EXPIRY_MONTH + _EXPIRY_YEAR[2:]


def _looks_like_a_card(run: Run) -> bool:
    digits = digits_of(run)
    return digits[0] in "23456" and (
        len(run) > 1 or run[0].is_spoken or len(digits) in (15, 16) or _passes_luhn(digits)
    )


def _passes_luhn(digits: str) -> bool:
    return sum(sum(divmod(int(digit) * (1 + place % 2), 10)) for place, digit in enumerate(reversed(digits))) % 10 == 0
