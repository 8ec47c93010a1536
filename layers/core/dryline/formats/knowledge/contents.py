"""What a passage holds beyond its own block, so that a file's name or a heading hides no price, ZIP or transfer."""

import re
from collections.abc import Iterator

from dryline.formats.knowledge.fees import is_price_column
from dryline.formats.knowledge.passages import BROAD, ZIP_WORDS, Passage, is_under_an_area, sends_a_call, speaks_of_area
from dryline.model import knowledge
from dryline.model.knowledge import Block
from dryline.model.locale import Locale
from dryline.model.values import mentions

_ADDRESS = r"address|street|st|ave|avenue|rd|road|blvd|suite|box|direcci[oó]n|calle"
_ASKS_A_PRICE = r"how much|costs?|fees?|prices?|charges?|cu[aá]nto|cuesta"
_REASON_COLUMN = r"reasons?|send to|caller|call type|situation|motivo"
_LISTED = re.compile(r"[-*+•] ")


def other_blocks(passage: Passage, locale: Locale) -> Iterator[Block]:
    if passage.is_heading or not any(map(str.isdigit, passage.text)):
        return
    with_heading = " ".join([*passage.under[-1:], passage.text])
    columns = " ; ".join(passage.cells)
    if passage.block in (*BROAD, "programs") and knowledge.MONEY.search(passage.text):
        is_asked = passage.block == "services" and not columns and mentions(with_heading, _ASKS_A_PRICE)
        if is_asked or any(map(is_price_column, passage.cells)):
            yield "fees"
    if passage.block in BROAD:
        is_a_rule = mentions(columns, _REASON_COLUMN) and knowledge.phones(passage.text, locale)
        if is_a_rule or sends_a_call(passage.text, locale):
            yield "transfers"
    if passage.block != "zips" and (
        (passage.block == "services" and speaks_of_area(with_heading, locale)) or _lists_zips(passage, columns, locale)
    ):
        yield "zips"


def _lists_zips(passage: Passage, columns: str, locale: Locale) -> bool:
    if columns:
        is_listed = mentions(columns, ZIP_WORDS)
    else:
        is_listed = is_under_an_area(passage) or (passage.block == "facts" and bool(_LISTED.match(passage.text)))
    return is_listed and not mentions(passage.text, _ADDRESS) and bool(knowledge.zips(passage.text, locale))
