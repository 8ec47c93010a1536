"""Passages of knowledge, and the words that sort them into blocks."""

import re
from collections.abc import Mapping
from functools import lru_cache
from types import MappingProxyType
from typing import NamedTuple

from dryline.formats.knowledge.transfer_wording import speaks_of_sending
from dryline.model import knowledge
from dryline.model.knowledge import Block, Unused
from dryline.model.locale import Locale
from dryline.model.values import brief, mentions, words_of

ZIP_WORDS = r"zips?|zip ?codes?|post ?codes?|postal"
ADDRESS = r"address|street|st|ave|avenue|rd|road|blvd|suite|box|direcci[oó]n|calle"
BROAD = ("services", "agent", "facts")  # Their words are also in the names of companies and of whole handbooks.
_NO_TITLE = "".join(rf"(?<!\b{each}\.)" for each in ("(?:Dr|Mr|Ms|St|Mt|Ft|Pt|[Ss]r)", "(?:Mrs|Sra|Dra|Ste|[Ee]xt)"))
SENTENCE_END = re.compile(rf"(?<=[.;!]){_NO_TITLE}\s+")
TRIMMED = " -*•:;,.=>→"
_MARKS = re.compile(r"\*\*|^(?:Q|P|A|R|Question|Answer): |(?<=\? )(?:A|R|Answer): ")
_ARROW = re.compile(r"[-=]>|→")
_AREA_WORDS = (
    rf"{ZIP_WORDS}|serves?|we service|service area|cover|go to|atendemos"
    r"|we (treat|manage|deliver|tow|clean|work)|we (do not|don t|cannot|can t|never) (service|go|travel|see|book|visit)"
)
_MAY_NAME_AN_AREA = (
    r"[aá]reas?|zon[ae]s?|coverage|we (serve|cover)|where (we|do you) (go|work|do|come|travel)"
    r"|d[oó]nde (vamos|trabajamos|atendemos)"
)
_NO_PRICE = r"^(n a|none|free|no charge|included|tbd)$"
_OF_PEOPLE = (
    r"address|street|e?mail|home (zip|phone|post\w*)|suppliers?|vendors?|employees?|role|account|direcci[oó]n"
    r"|purchase|wages?|salary"
)
SENDS_WITH_NO_REASON = (
    r"^(transfer|patch|connect|transfiera|pase) ((the |la )?(caller|call|them|through|llamada) )?(to|(?<!transfer )a)"
    r"(?!.* (if|when|for|si|para)\b)"
)
# Such as "Any time", "Mon-Thu" or "Jan 4-10".
_WHEN = re.compile(
    r"((any ?time|always|all day|daily|24 7|siempre|week|of|to|[ap]m|\d+\w{0,2}|m f|sat|sun|wed"
    r"|(mon|tues?|wednes|thu(rs)?|fri|satur|sun|week)(days?|ends?)?"
    r"|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?)( |$))++"
)
_MEMBERS = r"(?<!team )(?<!staff )(?<!crew )(?<!family )members?(?! of (staff|(the|our|your) (team|staff|crew|family)))"

# The first that fits wins: "Service area" and "Service fees" are not the services block.
_LABELS: dict[Block, str] = {
    "transfers": r"transfer(s|ring)?|escalations?|routing|on ?call|transferencias?|who to call"
    r"|(who (takes|gets|handles)|(pass|forward)(ing)?) (\w+ )?calls?|call (guide|forwarding)|pasar (\w+ )?llamadas?",
    "fees": r"fees?|prices?|pricing|price ?(list|book)|rates?|charges|costs?|tarifas?|precios?",
    "zips": rf"{ZIP_WORDS}|service ?areas?|areas? (we )?served?|territory|coverage area|postales|cobertura"
    r"|(zonas?|[aá]reas?) de (servicio|atenci[oó]n)",
    "programs": r"program(me)?s?|guidance|memberships?|plans?|promo(tion)?s?|discounts?|specials|polic(y|ies)|warranty"
    r"|programas?|membres[ií]as?|promoci(ón|ones)|descuentos?|pol[ií]ticas?|garant[ií]as?",
    "services": r"services?|faqs?|questions|servicios|preguntas",
    "agent": r"agent|assistant|persona|greeting",
    "facts": r"facts?|about|hours|contact",
}


class Passage(NamedTuple):
    """A heading, a paragraph, an item of a list or a row of a table."""

    file: str
    block: Block
    text: str
    is_heading: bool = False
    cells: Mapping[str, str] = MappingProxyType({})
    """A row's values, by column."""
    blanks: tuple[str, ...] = ()
    """The columns that this row leaves empty and others fill."""
    place: str = ""
    under: tuple[str, ...] = ()
    """The headings above it, outermost first."""
    also: tuple[Block, ...] = ()
    """Other blocks that it belongs to, as a priced service belongs to the fees."""
    listed: frozenset[str] = frozenset()
    """The amounts and phone numbers that it gave to the lists of fees and transfers."""
    doubt: str = ""
    """Why it cannot be used, in words for office staff."""

    def is_in(self, block: Block) -> bool:
        return block == self.block or block in self.also

    def parts(self) -> list[str]:
        """A row whole, or a paragraph's sentences."""
        return [self.text] if self.cells else SENTENCE_END.split(self.text)

    def unused(self) -> Unused:
        return Unused(file=self.file, place=self.place, text=brief(self.text, 300), reason=self.doubt)


@lru_cache(maxsize=1024)
def block_named(label: str) -> Block | None:
    """The block that the name of a file, sheet, heading or key stands for."""
    return next((block for block, pattern in _LABELS.items() if mentions(label, pattern)), None)


def block_of_text(text: str, locale: Locale) -> Block:
    """The block of a text that no name has sorted, going by what it holds."""
    if mentions(text, r"(?<!not )(?<!never )(?<!don t )(transfer(s|red)?|escalated?)") or sends_a_call(text, locale):
        return "transfers"
    if mentions(text, rf"{_MEMBERS}|memberships?|promo(tion)?s?|discounts?|coupons?|warranty"):
        return "programs"
    if knowledge.MONEY.search(text):
        return "fees"
    return "zips" if speaks_of_area(text, locale) or len(knowledge.zips(text, locale)) > 2 else "facts"


def sends_a_call(text: str, locale: Locale) -> bool:
    sending = (each for each in SENTENCE_END.split(text) if speaks_of_sending(each) or _ARROW.search(each))
    return any(knowledge.phones(each, locale) for each in sending)


def speaks_of_area(text: str, locale: Locale) -> bool:
    return mentions(text, _AREA_WORDS) and bool(knowledge.zips(text, locale))


def is_under_an_area(passage: Passage) -> bool:
    """These words say so only above a ZIP, since "Practice areas" has them too."""
    return any(mentions(each, _MAY_NAME_AN_AREA) for each in (passage.file, *passage.under[-1:]))


def as_a_name(text: str) -> str:
    """A text without its bullet, its emphasis, or the labels of a question and its answer."""
    return _MARKS.sub("", text).strip(f"#{TRIMMED}")


def name_in(cells: Mapping[str, str], likely_columns: str) -> str:
    """What a row is about, whatever the order of its columns."""
    worded = [column for column, cell in cells.items() if _is_worded(cell)]

    def rank(column: str) -> tuple[bool, bool]:
        is_a_time = _WHEN.fullmatch(words_of(cells[column])) is not None and not mentions(column, "reasons?")
        return is_a_time or _is_a_code(column, cells[column]), not mentions(column, likely_columns)

    return cells[min(worded, key=rank)] if worded else ""


def _is_worded(cell: str) -> bool:
    return has_letters(cell) and not knowledge.MONEY.match(cell) and not mentions(cell, _NO_PRICE)


def lists_people(columns: str) -> bool:
    """Whether a table is of staff, suppliers or the like, whose ZIPs are no area and whose sums are no fees."""
    return mentions(columns, _OF_PEOPLE)


def is_a_total(name: str) -> bool:
    return name.lower() in ("total", "sum")


def _is_a_code(column: str, cell: str) -> bool:
    return mentions(column, "codes?|sku|id") or re.fullmatch(r"(?=.{0,11}\d)[A-Z\d.-]{3,12}", cell) is not None


@lru_cache(maxsize=1024)
def column_name(key: str) -> str:
    """A column's heading, without the position that keeps an empty or a repeated one apart in `cells`."""
    return re.sub(r" #\d+$", "", key)


def has_letters(text: str) -> bool:
    return any(map(str.isalpha, text))
