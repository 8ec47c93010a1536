"""The sums, phone numbers and ZIP codes that no list has. No rule knows every wording, so none is passed over."""

import re
from collections.abc import Collection, Iterable, Iterator

from dryline.formats.knowledge.fee_columns import COUNTS, NOT_MONEY
from dryline.formats.knowledge.passages import Passage
from dryline.model import knowledge
from dryline.model.knowledge import OtherFigures
from dryline.model.locale import Locale
from dryline.model.values import brief, mentions

_DIGIT = re.compile(r"\d")
_BARE = re.compile(
    r"(?:^|: | [-\u2013\u2014] |\.\. |starts at | (?=\d+\.\d\d$))"
    r"((?!20\d\d\b)(?:\d,\d{3}|[1-9]\d{1,3}|\d(?=\.))(?:\.\d\d)?)(?: (?:per|each|ea)\b.{0,40})?$"
)


def other_figures(passages: Iterable[Passage], listed_zips: Collection[str], locale: Locale) -> Iterator[OtherFigures]:
    """Each row or sentence that is used, and has a figure that it gave to no list."""
    for passage in (each for each in passages if not each.doubt and _DIGIT.search(each.text)):
        for text in passage.parts():
            codes = (code for code in knowledge.zips(text, locale) if code not in listed_zips)
            found = dict.fromkeys(
                [*knowledge.amounts(text), *knowledge.phones(text, locale), *codes, *_bare_numbers(passage, text)]
            )
            if figures := [each for each in found if each not in passage.listed]:
                yield OtherFigures(file=passage.file, place=passage.place, text=brief(text, 300), figures=figures)


def _bare_numbers(passage: Passage, text: str) -> Iterator[str]:
    """A price list with no currency sign, and no name that says what it is, looks like any other text."""
    if passage.is_in("zips"):
        return
    for column, cell in passage.cells.items() or [(text.partition(":")[0], text)]:
        if (found := _BARE.search(cell)) and not mentions(column, f"{NOT_MONEY}|{COUNTS}|ext"):
            yield knowledge.plain_number(found[1])
