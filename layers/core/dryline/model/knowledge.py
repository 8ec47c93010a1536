"""What a business has said about itself, and the amounts, phone numbers and ZIP codes in it."""

import re
from decimal import Decimal
from functools import lru_cache
from typing import Literal

from pydantic import Field

from dryline.model.base import Record
from dryline.model.locale import Locale

type Block = Literal["facts", "services", "programs", "agent", "fees", "transfers", "zips"]
NUMBER = r"(?<![\d.,])(?:\d{1,3}(?:,\d{3}){1,4}(?!\d)|\d{1,12})(?:\.\d{1,6}|,\d\d(?!\d))?"
_CODE = r"USD|AUD|CAD|NZD|GBP|EUR"
PERCENT = re.compile(rf"({NUMBER})\s?(?:%|per ?cent\b)", re.IGNORECASE)
_MAY_HAVE_A_SUM = re.compile(rf"[$£€%]|d[oó]ll?ar|bucks|euro|pounds|cent|{_CODE.lower()}")
_GAP = r"[ .\u00a0\u2010\u2011-]"  # With the space and hyphens that keep a number on one line.
_DIALLED = re.compile(
    rf"(?<![\w$£€.+-])(?:\+\d{{1,3}}{_GAP}?)?(?:\(\d{{1,5}}\){_GAP}?|\d{{3}}/(?=\d{{3}}-\d{{4}}))?"
    rf"\d{{1,12}}(?:{_GAP}\d{{2,8}}){{0,4}}(?=x\d|ext|\W|$)"
)
_MAY_HAVE_A_PHONE = re.compile(r"\d(?:\D{0,2}\d){7}")
_DATE = re.compile(r"\d{4}-\d\d-\d\d|\d\d?[.-]\d\d?[.-]\d{4}")
_ZIP_DIGITS = {"AU": 4, "NZ": 4, "ZA": 4, "AT": 4, "BE": 4, "CH": 4, "DK": 4, "NO": 4, "NL": 4, "IN": 6, "SG": 6}
# Where codes have letters, a service area is a list of their first halves.
_LETTERED_ZIPS = {"CA": r"([A-Z]\d[A-Z])(?: ?\d[A-Z]\d)?", "GB": r"([A-Z]{1,2}\d[A-Z\d]?)(?: ?\d[A-Z]{2})?"}


BLOCKS: dict[Block, str] = {
    "facts": "facts",
    "services": "services and FAQ",
    "programs": "programs and guidance",
    "agent": "agent config",
    "fees": "fees",
    "transfers": "transfer reasons",
    "zips": "service-area ZIPs",
}


class _FromAFile(Record):
    file: str = ""
    place: str = Field("", description="Such as `row 4`, `line 12` or `page 2`.")

    @property
    def where(self) -> str:
        return ", ".join(filter(None, [self.file, self.place]))


class Fee(_FromAFile):
    name: str
    amount: str = Field(description="Such as `89`, `89.50` or `15%`.")


class TransferReason(_FromAFile):
    reason: str
    number: str | None
    extension: str = ""

    @property
    def target(self) -> str:
        return ", ".join(filter(None, [self.number, self.extension and f"extension {self.extension}"]))


class Unused(_FromAFile):
    """Something in a file that is not plain. No case is built on it until a person has settled it."""

    text: str
    reason: str


class OtherFigures(_FromAFile):
    """A row or sentence that is kept as text. Its figures are not plainly a fee, a transfer's number or a ZIP code."""

    text: str
    figures: list[str]


class Knowledge(Record):
    texts: dict[Block, str] = Field(default_factory=dict, description="Only the blocks that say something.")
    files: dict[Block, list[str]] = Field(default_factory=dict)
    fees: list[Fee] = Field(default_factory=list)
    transfers: list[TransferReason] = Field(default_factory=list)
    zips: list[str] = Field(default_factory=list, description="Those that the business serves.")
    zips_by_file: dict[str, list[str]] = Field(default_factory=dict, description="Where each of those stands.")
    excluded_zips: list[str] = Field(default_factory=list, description="Those that it says it does not serve.")
    unclear_zips: list[str] = Field(default_factory=list, description="Those that no caller is given.")
    other_figures: list[OtherFigures] = Field(default_factory=list, description="In the texts, and on no list.")
    unused: list[Unused] = Field(default_factory=list, description="What was left out of all the above.")


MONEY = re.compile(
    rf"(?:[$£€]|\b(?:{_CODE}))\s?({NUMBER}|(?<=\S)\.\d\d\b)"
    rf"|({NUMBER})[\s-]?(?:[$£€](?!\s?\d)|(?:dollars?|d[oó]lar(?:es)?|bucks|euros?|pounds|{_CODE})\b)",
    re.IGNORECASE,
)


def plain_number(typed: str) -> str:
    """One spelling for 1,200.50, 1200.5 and 1200,50."""
    digits = re.sub(r",(\d\d)$", r".\1", typed).replace(",", "")
    return f"{Decimal(digits):.2f}".removesuffix(".00")


def amounts(text: str) -> list[str]:
    """Sums of money as `89` or `89.50`, and percentages as `15%`."""
    if not _MAY_HAVE_A_SUM.search(text.lower()):  # Many times as fast as the two searches.
        return []
    money = [plain_number(found[1] or found[2]) for found in MONEY.finditer(text)]
    return money + [f"{plain_number(found[1])}%" for found in PERCENT.finditer(text)]


def phones(text: str, locale: Locale) -> dict[str, str]:
    """Each number in E.164, with its spelling in `text`."""
    found: dict[str, str] = {}
    if not _MAY_HAVE_A_PHONE.search(text):
        return found
    for candidate in _DIALLED.findall(text):
        # What follows a number may be digits too, as in "602-555-0199 24 hours".
        while sum(map(str.isdigit, candidate)) >= 8 and not _DATE.match(candidate):
            is_zips = locale.region == "US" and re.fullmatch(r"\d{5}([^.\d]\d{4,5})+", candidate)
            if not is_zips and (number := locale.phone(candidate)):
                found[number] = candidate
                break
            candidate = candidate.rpartition(" ")[0]
    return found


def without_phones(text: str, locale: Locale, instead: str = " ") -> str:
    def without_its_number(found: re.Match[str]) -> str:
        spelling = next(iter(phones(found[0], locale).values()), None)
        return found[0].replace(spelling, instead) if spelling else found[0]

    return _DIALLED.sub(without_its_number, text) if _MAY_HAVE_A_PHONE.search(text) else text


def zip_digits(locale: Locale) -> int | None:
    return None if locale.region in _LETTERED_ZIPS else _ZIP_DIGITS.get(locale.region, 5)


def zips(text: str, locale: Locale) -> list[str]:
    pattern = _zip_pattern(locale.region)
    return [*_zips_in(text, locale)] if pattern.search(text.upper()) else []


@lru_cache(maxsize=64)
def _zip_pattern(region: str) -> re.Pattern[str]:
    return re.compile(_LETTERED_ZIPS.get(region) or rf"(\d{{{zip_digits(Locale(region))}}})(?:-\d{{4}})?")


@lru_cache(maxsize=4096)
def _zips_in(text: str, locale: Locale) -> list[str]:
    rest = MONEY.sub(" ", _DATE.sub(" ", without_phones(text, locale)))
    return re.findall(rf"(?<![\w#.-]){_zip_pattern(locale.region).pattern}(?!\w|\.\d)", rest.upper())
