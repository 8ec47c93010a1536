"""Birth dates. Any other date stays, since an agent books by it."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from dryline.personal.base import Detector, Passage, Replacement, Setting, tokens, words_in
from dryline.personal.dictation import digits_of, runs_in
from dryline.personal.kinds import BIRTH_DATE, kind_at
from dryline.personal.words import MESES, MONTHS
from dryline.speech.numerals import with_digits
from dryline.speech.tokens import plain

_UNITS = "first second third fourth fifth sixth seventh eighth ninth"
_ORDINAL = (
    rf"(?:(?:twenty|thirty)[ -])?(?:{_UNITS.replace(' ', '|')})|(?:ten|eleven|twelf|twentie|thirtie|[a-z]{{3,5}}teen)th"
    "|primero"
)
_MONTH_NUMBERS = {
    name: number
    for number, names in enumerate(zip(MONTHS, MESES, strict=True), 1)
    for name in (*names, names[0][:3], "sept" if number == 9 else names[0])
}
MONTH = re.compile(rf"\b(?:{'|'.join(_MONTH_NUMBERS)})\b\.?", re.IGNORECASE)
_IN_DIGITS = re.compile(
    r"(?<![\d/.-])(?:(?P<year>(?:19|20)\d\d)[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)"
    r"|(?P<one>\d\d?)(?P<mark>[-/.])(?P<other>\d\d?)(?P=mark)(?P<last>(?:19|20)?\d\d))(?![\d/-]|\.\d)"
)
_COMPOUND = r"[a-zéó]{3,12}(?:(?:[ -]| y )(?:one|two|three|four|five|six|seven|eight|nine|uno))?"
_DAY = rf"(\d\d?(?:st|nd|rd|th)?|{_ORDINAL}|{_COMPOUND})"
_DAY_AFTER = re.compile(rf"[ -](?:the )?{_DAY}\b", re.IGNORECASE)
_DAY_BEFORE = re.compile(rf"\b{_DAY}(?: of | de |[ -])$", re.IGNORECASE)
_BEFORE_YEAR = re.compile(r"[, -]{0,3}(?:(?:of|in|del?|uh|um)[, ]{1,2})?['’]?", re.IGNORECASE)
_ADULT = 12  # Nothing that a call is about lies so many years back.


class Date(NamedTuple):
    start: int
    end: int
    year: int | None
    month: int
    day: int


@lru_cache(maxsize=4096)
def dates_in(text: str) -> tuple[Date, ...]:
    in_digits = _IN_DIGITS.finditer(text) if runs_in(text) else ()
    months = () if _MONTH_NUMBERS.keys().isdisjoint(words_in(text)) else MONTH.finditer(text)
    found = [*map(_from_digits, in_digits), *map(_around, months)]
    return tuple(each for each in found if each and 1 <= each.month <= 12 and 1 <= each.day <= 31)


def _from_digits(found: re.Match[str]) -> Date:
    if found["year"]:
        return Date(*found.span(), int(found["year"]), int(found["month"]), int(found["day"]))
    one, other = int(found["one"]), int(found["other"])
    return Date(*found.span(), _year(found["last"]), *((other, one) if one > 12 else (one, other)))


def _year(digits: str) -> int | None:
    if len(digits) == 2:
        return int(digits) + (1900 if int(digits) > 35 else 2000)
    return int(digits) if len(digits) == 4 and digits[:2] in ("19", "20") else None


def _day(found: re.Match[str] | None) -> int:
    digits = re.fullmatch(r"(\d\d?)(?:st|nd|rd|th)?", with_digits(plain(f"el {found[1]} de"))[3:-3]) if found else None
    return int(digits[1]) if digits and int(digits[1]) <= 31 else 0


def _around(month: re.Match[str]) -> Date | None:
    """The date that a month's name is part of, as in "March fourteenth, nineteen sixty-two" or "3 de mayo de 1962"."""
    text, (start, end) = month.string, month.span()
    if day := _day(before := _DAY_BEFORE.search(text, max(start - 30, 0), start)):
        start = before.start() if before else start
    elif day := _day(after := _DAY_AFTER.match(text, end)):
        end = after.end() if after else end
    gap = _BEFORE_YEAR.match(text, end)
    rest = text[gap.end() :][:60] if gap else ""
    group = next((run[0] for run in runs_in(rest) if run[0].start == 0), None)
    year = _year(group.digits) if group and not re.match(r"(?i):| ?[ap]\.?m\b", rest[group.end :]) else None
    if gap and group and year:
        end = gap.end() + group.end
    return Date(start, end, year, _MONTH_NUMBERS[month[0].lower().rstrip(".")], day)


class BirthDates(Detector):
    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self._days: dict[frozenset[int], int] = {}
        """By day and month, in either order, since 04/05 may be either."""
        self._years: set[int | None] = set()
        self._in_figures: dict[str, Date] = {}
        """By the digits of "eleven three fifty-nine" and the like."""

    def learn(self, passage: Passage) -> None:
        for each in dates_in(passage.text):
            is_old = each.year is not None and each.year <= self.setting.year - _ADULT
            is_past = each.year is None or each.year <= self.setting.year
            is_said = is_past and kind_at(passage, each.start, lingering=False) == BIRTH_DATE
            is_ours = f" {' '.join(tokens(passage.text[each.start : each.end]))} " in self.setting.business.spaced
            if (is_old or is_said) and not is_ours:
                self._days.setdefault(frozenset((each.month, each.day)), len(self._days))
                self._years.add(each.year)
                for form in ("{0}{1}", "{0:02}{1:02}") if each.year else ():
                    for year in (str(each.year), str(each.year)[2:]):
                        self._in_figures[form.format(each.month, each.day) + year] = each

    def replacements(self, passage: Passage) -> Iterator[Replacement]:
        runs = runs_in(passage.text) if self._in_figures and passage.speaker else ()
        known = ((run, self._in_figures.get(digits_of(run))) for run in runs)
        said = [each._replace(start=run[0].start, end=run[-1].end) for run, each in known if each]
        for each in (*dates_in(passage.text), *said) if self._days else ():
            written, number = passage.text[each.start : each.end], self._days.get(frozenset((each.month, each.day)))
            is_birth = each.year in self._years or (not each.year and kind_at(passage, each.start) == BIRTH_DATE)
            is_named = any(each[2:] == other[2:] for other in dates_in(self.setting.named.text))
            if number is not None and is_birth and not is_named:
                # In the same year, since age can decide what the agent does. Day and month are alike, in either order.
                made = number % 12 + 1
                made = made % 12 + 1 if made == each.month == each.day else made
                yield Replacement(
                    each.start, each.end, _written_like(written, each.year, made), BIRTH_DATE, str(number)
                )


def _written_like(written: str, year: int | None, day_and_month: int) -> str:
    if found := _IN_DIGITS.fullmatch(written):
        mark = found["mark"] or written[4]
        middle = f"{day_and_month:02}{mark}{day_and_month:02}"
        return f"{year}{mark}{middle}" if found["year"] else f"{middle}{mark}{found['last']}"
    if any(word in MESES for word in tokens(written)):
        return f"{day_and_month} de {MESES[day_and_month - 1]}" + f" de {year}" * bool(year)
    return f"{MONTHS[day_and_month - 1].title()} {day_and_month}" + f", {year}" * bool(year)
