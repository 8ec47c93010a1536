"""What a passage holds beyond its own block, so that a file's name or a heading hides no price, ZIP or transfer."""

import re
from collections.abc import Iterator

from dryline.formats.knowledge.fees import is_price_column, is_tier_column
from dryline.formats.knowledge.passages import (
    BROAD,
    ZIP_WORDS,
    Passage,
    is_under_an_area,
    lists_people,
    sends_a_call,
    speaks_of_area,
)
from dryline.model import knowledge
from dryline.model.knowledge import Block
from dryline.model.locale import Locale
from dryline.model.values import mentions

_ADDRESS = r"address|street|st|ave|avenue|rd|road|blvd|suite|box|direcci[oó]n|calle"
_OTHER_NUMBERS = r"btus?|miles|km|sq|square|gallons|lbs?|watts|models?|parts?|licen[cs]es?|accounts?|codes?"
_ASKS_A_PRICE = r"how much|costs?|fees?|prices?|charges?|cu[aá]nto|cuesta|cobran|cargos?|extra"
_REASON_COLUMN = r"reasons?|send to|caller|call type|situation|motivo"
_OF_CALLS = r"(?<!house )(?<!service )calls|call handling|llamadas"
_LISTED = re.compile(r"[-*+•] ")


def other_blocks(passage: Passage, locale: Locale) -> Iterator[Block]:
    if passage.is_heading or not any(map(str.isdigit, passage.text)):
        return
    with_heading = " ".join([*passage.under[-1:], passage.text])
    columns = " ; ".join(passage.cells)
    if passage.block in (*BROAD, "programs") and knowledge.MONEY.search(passage.text):
        is_asked = passage.block == "services" and not columns and mentions(with_heading, _ASKS_A_PRICE)
        is_a_fee = passage.block == "programs" and not columns and mentions(passage.text, "fees?|charged?")
        has_prices = any(is_price_column(each) or is_tier_column(each) for each in passage.cells)
        if is_asked or is_a_fee or (has_prices and not lists_people(columns)):
            yield "fees"
    prices = (cell for column, cell in passage.cells.items() if is_price_column(column))
    if passage.block == "zips" and any(map(knowledge.MONEY.match, prices)):
        yield "fees"
    if passage.block in (*BROAD, "programs"):
        is_headed = mentions(columns, _REASON_COLUMN) or mentions(" ".join(passage.under[-1:]), _OF_CALLS)
        if (is_headed and knowledge.phones(passage.text, locale)) or sends_a_call(passage.text, locale):
            yield "transfers"
    if passage.block != "zips" and (
        (passage.block == "services" and speaks_of_area(with_heading, locale))
        or _asks_of_a_zip(passage.text, locale)
        or _lists_zips(passage, columns, locale)
    ):
        yield "zips"


def _asks_of_a_zip(text: str, locale: Locale) -> bool:
    """A question such as "What about 85005?" has no other word of the area."""
    question, mark, _ = text.partition("?")
    return bool(mark and knowledge.zips(question, locale)) and not mentions(question, f"{_ADDRESS}|{_OTHER_NUMBERS}")


def _lists_zips(passage: Passage, columns: str, locale: Locale) -> bool:
    if columns:
        is_listed = (mentions(columns, ZIP_WORDS) or is_under_an_area(passage)) and not lists_people(columns)
    else:
        is_listed = is_under_an_area(passage) or (passage.block == "facts" and bool(_LISTED.match(passage.text)))
        has_several = passage.block in BROAD and len(knowledge.zips(passage.text, locale)) > 1
        is_listed = is_listed or (has_several and not mentions(passage.text, _OTHER_NUMBERS))
    return is_listed and not mentions(passage.text, _ADDRESS) and bool(knowledge.zips(passage.text, locale))
