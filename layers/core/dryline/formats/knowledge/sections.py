"""The sections of a sheet that has prices, transfers and ZIP codes one below or beside another."""

import re
from collections.abc import Iterable, Iterator
from itertools import dropwhile, groupby, takewhile

from dryline.formats.knowledge.area_wording import SERVES
from dryline.formats.knowledge.documents import Placed, Row
from dryline.formats.knowledge.fee_columns import is_price_column
from dryline.formats.knowledge.passages import ZIP_WORDS, block_named, lists_people
from dryline.formats.knowledge.transfer_wording import SENDS
from dryline.model import knowledge
from dryline.model.knowledge import Block
from dryline.model.locale import Locale
from dryline.model.values import mentions

_BARE = re.compile(knowledge.NUMBER)
_ZIP_HEADING = rf"(?:{ZIP_WORDS})( served| covered| we \w+)?$"  # Not "Zip line tours".
_SHORT_ZIP = re.compile(r"\d{4}")
_MOST_HEAD_ROWS = 10
_MOST_ABREAST = 6


def sections(rows: Iterable[Placed], locale: Locale) -> Iterator[tuple[Block | None, list[Placed]]]:
    """Each section, with the block that it is named for. A sheet of one section goes by its own name."""
    for named, section in _by_title(rows, locale):
        yield from _by_column(section, locale) or _by_category(section, locale) or [(named, section)]


def _by_column(rows: list[Placed], locale: Locale) -> list[tuple[Block | None, list[Placed]]]:
    """Where an empty column parts tables of different kinds, each under words that name it."""
    filled = sorted({at for _, row in rows for at, cell in enumerate(row) if cell})
    spans = [[at for _, at in run] for _, run in groupby(enumerate(filled), lambda each: each[1] - each[0])]
    tables: list[tuple[Block | None, list[Placed]]] = []
    for span in spans if 1 < len(spans) <= _MOST_ABREAST else ():
        table = [(place, row[span[0] : span[-1] + 1]) for place, row in rows]
        head = [*takewhile(lambda each: not _has_a_figure(each[1]), table)]
        kind = _kind(table[len(head)][1], locale, may_be_zips=_heads_zips(head)) if len(head) < len(table) else None
        # A column of prices or phone numbers alone belongs to the names on its left.
        if not kind or not _head(head, kind) or (len(span) == 1 and kind != "zips"):
            return []
        tables.append((kind, table))
    return tables if len({kind for kind, _ in tables}) > 1 else []


def _by_category(rows: list[Placed], locale: Locale) -> list[tuple[Block | None, list[Placed]]]:
    """Where the first column says what each row is, as in "Pricing, Tune-up, $89"."""

    def category(placed: Placed) -> Block | None:
        first, *rest = placed[1] or [""]
        named = block_named(first) if len(first.split()) < 3 and sum(map(bool, rest)) > 1 else None
        return named if named and named == _kind(rest, locale) else None

    runs = [(named, [*run]) for named, run in groupby(rows, category)]
    if len({named for named, _ in runs if named}) < 2:
        return []
    return [(named, [(place, row[1:]) for place, row in run] if named else run) for named, run in runs]


def _by_title(rows: Iterable[Placed], locale: Locale) -> Iterator[tuple[Block | None, list[Placed]]]:
    """A section begins where the figures change in kind, below words that name the new kind.

    Words alone are not enough, since "Transfer switches" may head a part of a price list.
    """
    named: Block | None = None
    section: list[Placed] = []
    between: list[Placed] = []
    last: Row = []
    is_split = False
    for place, row in rows:
        if not _has_a_figure(row):
            if any(row) or not between or any(between[-1][1]):
                between.append((place, row))
            continue
        is_headed = any(any(each) for _, each in between)
        kind = _kind(row, locale, may_be_zips=_heads_zips(between)) if is_headed else None
        if kind and kind != _kind(last, locale, may_be_zips=named == "zips") and (head := _head(between, kind)):
            if last:
                yield named, section + between[: -len(head)]
                section, between, is_split = [], head, True
            named = kind
        section += [*between, (place, row)]
        between, last = [], row
    yield named if is_split else None, section + between


def _has_a_figure(row: Row) -> bool:
    """A year in a title is none."""
    return any(
        knowledge.MONEY.search(each) or _BARE.fullmatch(each) or len(re.findall(r"\d", each)) > 4 for each in row
    )


def _heads_zips(head: list[Placed]) -> bool:
    cells = [cell for _, row in head[-2:] for cell in row]
    return any(mentions(cell, _ZIP_HEADING) for cell in cells) and not any(map(is_price_column, cells))


def _kind(row: Row, locale: Locale, *, may_be_zips: bool = False) -> Block | None:
    """A spreadsheet drops a ZIP's leading zero, so only the words above can tell 2134 from a price."""
    text = " ; ".join(row)
    if knowledge.zips(text, locale) or (may_be_zips and any(map(_SHORT_ZIP.fullmatch, row))):
        return "zips"
    if any(map(knowledge.MONEY.match, row)):
        return "fees"
    if knowledge.phones(text, locale):
        return "transfers"
    return "fees" if knowledge.MONEY.search(text) or any(map(_BARE.fullmatch, row)) else None


def _head(between: list[Placed], kind: Block) -> list[Placed]:
    """The titles and the header, if they name the kind. An entry with no figure stays with the section above."""
    nearest = between[-_MOST_HEAD_ROWS:]
    head = [*dropwhile(lambda each: sum(map(bool, each[1])) != 1 and not _names(each[1], kind), nearest)]
    return head if any(_names(row, kind) for _, row in head) else []


def _names(row: Row, kind: Block) -> bool:
    text = " ".join(row)
    if kind == "transfers":
        return block_named(text) == kind or mentions(text, f"reasons?|{SENDS}")
    names_an_area = any(mentions(cell, f"{SERVES}|^zonas|^areas?$") for cell in row)
    is_named = names_an_area if kind == "zips" else any(map(is_price_column, row))
    return (is_named or block_named(text) == kind) and not lists_people(text)
