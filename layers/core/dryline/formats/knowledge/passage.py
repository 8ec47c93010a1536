"""The smallest piece of knowledge, and how its block is told."""

from dataclasses import dataclass, field

from dryline.model import figures
from dryline.model.knowledge import Block
from dryline.model.labels import mentions
from dryline.model.locale import Locale

ZIP_WORDS = r"zips?|zip ?codes?|post ?codes?|postal"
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
BROAD = ("services", "agent", "facts")  # Their words are also in the names of companies and of whole handbooks.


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
    """For text that no name has sorted."""
    if mentions(text, r"(?<!not )(?<!never )(?<!don t )(transfer(s|red)?|escalated?)"):
        return "transfers"
    if mentions(text, r"members?(hips?)?|promo(tion)?s?|discounts?|coupons?|warranty"):
        return "programs"
    if figures.MONEY.search(text):
        return "fees"
    codes = figures.zips(text, locale)
    if len(codes) > 2 or (codes and mentions(text, rf"{ZIP_WORDS}|serves?|service area|cover")):
        return "zips"
    return "facts"
