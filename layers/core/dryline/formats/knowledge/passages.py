"""Passages of knowledge, and the words that sort them into blocks."""

import re
from dataclasses import dataclass, field

from dryline.model import knowledge
from dryline.model.knowledge import Block, Unused
from dryline.model.locale import Locale
from dryline.model.values import brief, mentions

ZIP_WORDS = r"zips?|zip ?codes?|post ?codes?|postal"
BROAD = ("services", "agent", "facts")  # Their words are also in the names of companies and of whole handbooks.
_NO_TITLE = "".join(rf"(?<!\b{each}\.)" for each in ("(?:Dr|Mr|Ms|St|Mt|Ft|Pt|[Ss]r)", "(?:Mrs|Sra|Dra|Ste)"))
SENTENCE_END = re.compile(rf"(?<=[.;!]){_NO_TITLE}\s+")
TRIMMED = " -*•:;,.=>→"
_AREA_WORDS = rf"{ZIP_WORDS}|serves?|we service|service area|cover|go to|atendemos"
_MEMBERS = r"(?<!team )(?<!staff )(?<!crew )(?<!family )members?(?! of (staff|(the|our|your) (team|staff|crew|family)))"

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
    blanks: tuple[str, ...] = ()
    """The columns that this row leaves empty and others fill."""
    place: str = ""
    under: tuple[str, ...] = ()
    """The headings above it, outermost first."""
    also: Block | None = None
    """A second block that it belongs to, as a priced service belongs to the fees."""
    doubt: str = ""
    """Why it cannot be used, in words for office staff."""

    def is_in(self, block: Block) -> bool:
        return block in (self.block, self.also)

    def unused(self) -> Unused:
        return Unused(file=self.file, place=self.place, text=brief(self.text, 300), reason=self.doubt)


def block_named(label: str) -> Block | None:
    """The block that the name of a file, sheet, heading or key stands for."""
    return next((block for block, pattern in _LABELS.items() if mentions(label, pattern)), None)


def block_of_text(text: str, locale: Locale) -> Block:
    """The block of a text that no name has sorted, going by what it holds."""
    if mentions(text, r"(?<!not )(?<!never )(?<!don t )(transfer(s|red)?|escalated?)"):
        return "transfers"
    if mentions(text, rf"{_MEMBERS}|memberships?|promo(tion)?s?|discounts?|coupons?|warranty"):
        return "programs"
    if knowledge.MONEY.search(text):
        return "fees"
    return "zips" if speaks_of_area(text, locale) or len(knowledge.zips(text, locale)) > 2 else "facts"


def speaks_of_area(text: str, locale: Locale) -> bool:
    return mentions(text, _AREA_WORDS) and bool(knowledge.zips(text, locale))


def name_in(cells: dict[str, str], likely_columns: str) -> str:
    """What a row is about, whatever the order of its columns."""
    worded = [column for column, cell in cells.items() if has_letters(cell) and not knowledge.MONEY.match(cell)]
    ranks = {column: (_is_a_code(column, cells[column]), not mentions(column, likely_columns)) for column in worded}
    return cells[min(ranks, key=ranks.__getitem__)] if worded else ""


def _is_a_code(column: str, cell: str) -> bool:
    return mentions(column, "codes?|sku|id") or re.fullmatch(r"[A-Z]{1,5}[-.]?\d{2,}[A-Z]?", cell) is not None


def column_name(key: str) -> str:
    """A column's heading, without the position that keeps an empty or a repeated one apart in `cells`."""
    return re.sub(r" #\d+$", "", key)


def has_letters(text: str) -> bool:
    return any(map(str.isalpha, text))
