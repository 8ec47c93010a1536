"""Passages of knowledge, and the entries in them that code must be sure of: fees, transfer reasons and ZIPs."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from dryline.errors import BadInput
from dryline.model import knowledge
from dryline.model.knowledge import Block, Fee, TransferReason
from dryline.model.locale import Locale
from dryline.model.values import mentions

ZIP_WORDS = r"zips?|zip ?codes?|post ?codes?|postal"
BROAD = ("services", "agent", "facts")  # Their words are also in the names of companies and of whole handbooks.
_SENTENCE_END = re.compile(r"(?<=[.;!])\s+")
_SERVED_COLUMN = r"served?|serviced|serviceable|covered|active|status|in (service )?area"
_NO = r"no|n|not|false|0|inactive|paused|excluded|out|outside"
_WIDEST_RANGE = 1_000
_TRIMMED = " -*•:;,.=>→"


# The first that fits wins: "Service area" and "Service fees" are not the services block.
_LABELS: dict[Block, str] = {
    "transfers": r"transfers?|escalations?|routing|on ?call|transferencias?",
    "fees": r"fees?|prices?|pricing|price ?(list|book)|rates?|charges|costs?|tarifas?|precios?",
    "zips": rf"{ZIP_WORDS}|service ?areas?|areas? (we )?served?|territory|coverage area|postales|cobertura",
    "programs": r"program(me)?s?|guidance|memberships?|plans?|promo(tion)?s?|discounts?|specials|polic(y|ies)|warranty"
    r"|programas?|membres[ií]as?|promoci(ón|ones)|descuentos?|pol[ií]ticas?|garant[ií]as?",
    "services": r"services?|faqs?|questions|servicios|preguntas",
    "agent": r"agent|assistant|persona|greeting",
    "facts": r"facts?|about|hours|contact",
}


@dataclass(frozen=True)
class Passage:
    """A heading, a paragraph, an item of a list or a row of a table."""

    file: str
    block: Block
    text: str
    is_heading: bool = False
    cells: dict[str, str] = field(default_factory=dict)
    """A row's values, by column."""


def block_named(label: str) -> Block | None:
    """The block that the name of a file, sheet, heading or key stands for."""
    return next((block for block, pattern in _LABELS.items() if mentions(label, pattern)), None)


def block_of_text(text: str, locale: Locale) -> Block:
    """The block of a text that no name has sorted, going by what it holds."""
    if mentions(text, r"(?<!not )(?<!never )(?<!don t )(transfer(s|red)?|escalated?)"):
        return "transfers"
    if mentions(text, r"members?(hips?)?|promo(tion)?s?|discounts?|coupons?|warranty"):
        return "programs"
    if knowledge.MONEY.search(text):
        return "fees"
    codes = knowledge.zips(text, locale)
    if len(codes) > 2 or (codes and mentions(text, rf"{ZIP_WORDS}|serves?|service area|cover")):
        return "zips"
    return "facts"


_NOT_SERVED = (
    r"(not|no|never|don t|doesn t|cannot|can t|won t) (\w+ ){0,2}?(serv(e|ed|ing|iced)|cover(ed|age)?|go|travel|work)"
    r"|(not|no|don t|longer) servic\w+(?! (fee|charge|call))|not (in (the |our )?(service )?area|\d+)"
    r"|except|exclud\w+|exclusions?|outside|out of|unserved"
)


def fees_in(passage: Passage) -> Iterator[Fee]:
    if passage.cells:
        name = _name_in(passage.cells, "fees?|name|services?|item|type")
        for column, cell in () if name.lower() in ("total", "sum") else passage.cells.items():
            for amount in knowledge.amounts(cell):
                yield Fee(name=name or column, amount=amount)
        return
    for sentence in _SENTENCE_END.split(passage.text):
        for amount in knowledge.amounts(sentence):
            yield Fee(name=sentence.strip(_TRIMMED), amount=amount)


def transfer_in(passage: Passage, locale: Locale) -> TransferReason | None:
    if passage.is_heading:
        return None
    number = next(iter(knowledge.phones(passage.text, locale)), None)
    wording = _name_in(passage.cells, "reasons?|when|situation|trigger") or passage.text
    reason = " ".join(knowledge.without_phones(wording, locale).strip(_TRIMMED).split())
    return TransferReason(reason=reason, number=number) if _has_letters(reason) else None


def _name_in(cells: dict[str, str], likely_columns: str) -> str:
    """What a row is about, whatever the order of its columns."""
    worded = [column for column, cell in cells.items() if _has_letters(cell) and not knowledge.MONEY.match(cell)]
    return cells[min(worded, key=lambda column: not mentions(column, likely_columns))] if worded else ""


def _has_letters(text: str) -> bool:
    return any(map(str.isalpha, text))


def served_zips(passages: Sequence[Passage], locale: Locale) -> list[str]:
    """The ZIPs that are served. One that is named as not served is outside, wherever else it stands."""
    inside: set[str] = set()
    outside: set[str] = set()
    file, under_exclusion = "", False
    for passage in passages:
        if passage.file != file:
            file, under_exclusion = passage.file, mentions(passage.file, _NOT_SERVED)
        if passage.is_heading:
            under_exclusion = mentions(f"{file} {passage.text}", _NOT_SERVED)
        for text, excluded in _statements(passage):
            (outside if excluded or under_exclusion else inside).update(_with_ranges(text, file, locale))
    return sorted(inside - outside)


def _statements(passage: Passage) -> Iterator[tuple[str, bool]]:
    """Each stretch of text that lists ZIPs, and whether it says that they are not served."""
    cells = passage.cells
    if not cells:
        for sentence in _SENTENCE_END.split(passage.text):
            for clause in re.split(r"(?i)\b(?=but\b|except\b|excluding\b|not \d)", sentence):
                yield clause, mentions(clause, _NOT_SERVED)
        return
    refused = any(mentions(column, _SERVED_COLUMN) and mentions(cell, _NO) for column, cell in cells.items())
    refused |= any(mentions(cell, _NOT_SERVED) and len(cell.split()) < 5 for cell in cells.values())
    for column in [each for each in cells if mentions(each, ZIP_WORDS)] or cells:
        yield cells[column], refused or mentions(column, _NOT_SERVED)


def _with_ranges(text: str, file: str, locale: Locale) -> Iterator[str]:
    if digits := knowledge.zip_digits(locale):
        span = re.compile(rf"\b(\d{{{digits}}}) ?(?:[-\u2013\u2014]|to|through|thru) ?(\d{{{digits}}})\b")
        for first, last in span.findall(text):
            if not 0 <= int(last) - int(first) <= _WIDEST_RANGE:
                raise BadInput(f"{file}: {first} to {last} must run upwards, over at most {_WIDEST_RANGE:,} codes")
            yield from (f"{code:0{digits}}" for code in range(int(first), int(last) + 1))
        text = span.sub(",", text)
    yield from knowledge.zips(re.sub(r"(?<=\d) (?=\d{4})", ",", text) if digits else text, locale)
