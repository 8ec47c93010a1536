"""What a passage holds beyond its own block, so that a file's name or a heading hides no price, ZIP or transfer."""

import re
from collections.abc import Iterator

from dryline.formats.knowledge.fee_columns import paid_columns
from dryline.formats.knowledge.fee_wording import plain_prices
from dryline.formats.knowledge.passages import (
    ADDRESS,
    BROAD,
    ZIP_WORDS,
    Passage,
    column_name,
    is_under_an_area,
    lists_people,
    sends_a_call,
    speaks_of_area,
)
from dryline.formats.knowledge.transfer_wording import SENDS, speaks_of_sending
from dryline.model import knowledge
from dryline.model.knowledge import Block
from dryline.model.locale import Locale
from dryline.model.values import mentions

_OTHER_NUMBERS = r"btus?|miles|km|sq|square|gallons|lbs?|watts|models?|parts?|licen[cs]es?|accounts?|codes?"
_REASON_COLUMN = r"reasons?|send (to|calls)|caller|call type|situation|motivo"
_OF_CALLS = r"(?<!house )(?<!service )calls|call handling|llamadas"
_LISTED = re.compile(r"[-*+•] ")


def other_blocks(passage: Passage, locale: Locale) -> Iterator[Block]:
    if passage.is_heading or not any(map(str.isdigit, passage.text)):
        return
    with_heading = " ".join([*passage.under[-1:], passage.text])
    columns = " ; ".join(passage.cells)
    if passage.block != "fees" and knowledge.amounts(passage.text) and _has_a_price(passage, columns):
        yield "fees"
    if passage.block != "transfers" and knowledge.phones(passage.text, locale):
        heading = " ".join(passage.under[-1:])
        is_headed = mentions(columns, f"{_REASON_COLUMN}|{SENDS}") or mentions(heading, f"{_OF_CALLS}|{SENDS}")
        if is_headed or sends_a_call(passage.text, locale) or any(map(speaks_of_sending, passage.cells.values())):
            yield "transfers"
    if passage.block != "zips" and (
        (passage.block == "services" and speaks_of_area(with_heading, locale))
        or (not columns and speaks_of_area(passage.text, locale))
        or _asks_of_a_zip(passage.text, locale)
        or _lists_zips(passage, columns, locale)
    ):
        yield "zips"


def _has_a_price(passage: Passage, columns: str) -> bool:
    if len(passage.cells) > 1:
        sums = tuple(column_name(key) for key, cell in passage.cells.items() if knowledge.MONEY.match(cell))
        in_a_note = any(plain_prices(each, may_be_an_item=False) for each in passage.cells.values())
        return (in_a_note or any(paid_columns(sums, in_price_list=False))) and not lists_people(columns)
    return any(plain_prices(each, may_be_an_item=passage.block == "services") for each in passage.parts())


def _asks_of_a_zip(text: str, locale: Locale) -> bool:
    """A question such as "What about 85005?" has no other word of the area."""
    question, mark, _ = text.partition("?")
    return bool(mark and knowledge.zips(question, locale)) and not mentions(question, f"{ADDRESS}|{_OTHER_NUMBERS}")


def _lists_zips(passage: Passage, columns: str, locale: Locale) -> bool:
    if columns:
        is_listed = (mentions(columns, ZIP_WORDS) or is_under_an_area(passage)) and not lists_people(columns)
    else:
        is_listed = is_under_an_area(passage) or (passage.block == "facts" and bool(_LISTED.match(passage.text)))
        has_several = passage.block in BROAD and len(knowledge.zips(passage.text, locale)) > 1
        is_listed = is_listed or (has_several and not mentions(passage.text, _OTHER_NUMBERS))
    return is_listed and not mentions(passage.text, ADDRESS) and bool(knowledge.zips(passage.text, locale))
