"""The fees in passages, less those that the files disagree about."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from dryline.formats.knowledge.documents import RAISED
from dryline.formats.knowledge.passages import SENTENCE_END, TRIMMED, Passage, column_name, is_a_total, name_in
from dryline.model import knowledge
from dryline.model.knowledge import Fee
from dryline.model.values import brief, mentions, words_of

_PRICE_WORDS = r"amounts?|prices?|fees?|costs?|charges?|rates?|usd|dollars|precios?|tarifas?|cargos?(?= extra| por)"
_NOT_MONEY = r"id|code|no|number|date|year|percent|pct"
_COUNTS = r"hours|minutes|mins?|days|miles|duration|time|qty|quantity|sku|size"
_TIER = re.compile(
    r"((regular|standard|normal|after ?hours?|emergency|overtime|daytime|(non |club |plan )?members?"
    r"|residential|commercial|and"
    r"|per (night|day|hour|visit|week|month)|(week ?day|weekend|night|evening|holiday|saturday|sunday)s?)( |$))+"
)
# "Drain cleaning is $99" and "Drain cleaning" under "Regular price" are the same service.
_FILLER = re.compile(rf"\b(?:{_PRICE_WORDS}|regular|standard|normal|the|an?|our|it|is|are|for|of)\b")
_OWN_COST = re.compile(
    r"((our|my|unit|parts?|labou?r|materials?|supplier) )?(costs?|costos?)|margin|mark ?up|profit|wholesale"
)
_GONE = r"no longer|used to|formerly|discontinued|stopped charging|(not|never|\w+n t) charged?|ya no|no cobramos"
_MAY_BE_GONE = "It may say that this is not charged. Write only what a customer pays now."
_PAID_BY_OTHERS = r"price match\w*|competitors?|(staff|employees?|techs) gets?|per diem|bonus|bonos?|emplead[ao]s"
_OF_STAFF = r"^(\d+ )?(staff|employees?|personal$|para l[ao]s emplead[ao]s)"
_MAY_NOT_BE_YOURS = "It may not be something that a customer pays you. Keep only what callers ask about."
_WAS = re.compile(r"(?i)\b(?:was|were|previously|originally|(?:up|down) from|antes):? [$£€]")
_OLD_COLUMN = rf"^(old|was|previous)$|(old|previous|prior|former) ({_PRICE_WORDS})|last year|anterior"
_MAY_BE_OLD = "It also has a price from another time. Keep only what a customer pays now."
_RAISED_CENTS = re.compile(rf"\d[{RAISED}]{{2}}")
_MAY_BE_CENTS = "The small raised digits may be cents or a footnote. Write the price with a decimal point."
_SIDE_BY_SIDE = re.compile(rf"[$£€]{knowledge.NUMBER} [$£€]\d")
_MAY_BE_STRUCK = "It has two prices side by side, and one may be crossed out. Keep only the right one."
_PRICE_ALONE = re.compile(rf"(?i)(?:from |only )?[$£€]{knowledge.NUMBER}\+?(?: ?/ ?\w+| per \w+| each)?")
_RANGE = re.compile(r"\d[\d,.]*(?: ?[-\u2013] ?\d[\d,.]*|\+)")
_NO_SIZE = r"notes?|comments?|description|details|codes?|sku|id"
_NOT_PAID = re.compile(
    rf"(?i)\b(?:covers?|coverage(?: of)?|insured(?: for)?|worth|over|under|(?:more|less) than"
    rf"|liability (?:is )?limited to|quoted them) (?:up to )?[$£€]{knowledge.NUMBER}"
    rf"|[$£€]{knowledge.NUMBER} value\b"
)
_MONEY_OFF = re.compile(
    rf"(?i)[-\u2212][$£€]|[$£€][-\u2212]|save "
    rf"|[$£€]?{knowledge.NUMBER}%? off\b(?!-| (?:peak|hours?|season|road|site)\b)"
)
_MOST_RIVALS = 3
_UNMARKED = "It is not clear that this number is a price. Put a currency sign before it, or call its column Price."


def is_price_column(column: str) -> bool:
    return mentions(column, _PRICE_WORDS) and not mentions(column, _NOT_MONEY)


def own_cost_columns(header: Sequence[str]) -> set[int]:
    """What a job costs the office, where another column has what the customer pays."""
    own = {at for at, column in enumerate(header) if _OWN_COST.fullmatch(words_of(column))}
    others = (column for at, column in enumerate(header) if at not in own)
    return own if any(mentions(column, "prices?|precios?") for column in others) else set()


def is_tier_column(column: str) -> bool:
    """Whether a column is named for when or to whom a price applies, such as "After hours"."""
    return _TIER.fullmatch(words_of(column)) is not None


@dataclass(frozen=True)
class _Quote:
    """One fee as one passage gives it."""

    fee: Fee
    service: str
    at: int
    """The index of the passage."""
    context: tuple[int, str]
    """What can tell two prices in one file apart: the part of the list, and the row's other words."""


def read_fees(passages: Sequence[Passage]) -> tuple[list[Fee], list[Passage]]:
    """The fees, and the passages again, with a doubt on each that gives an unclear or a disputed price."""
    quotes: list[_Quote] = []
    doubts: dict[int, str] = {}
    part = 0
    names = [_name_of(each) if each.cells and each.is_in("fees") else "" for each in passages]
    uses = Counter((each.file, each.under, name) for each, name in zip(passages, names, strict=True))
    for at, passage in enumerate(passages):
        name = _with_size(names[at], passage) if uses[passage.file, passage.under, names[at]] > 1 else names[at]
        found = list(_fees_in(passage, name)) if passage.is_in("fees") and not passage.doubt else []
        part += not found or passage.under != passages[at - 1].under
        context = (part, knowledge.MONEY.sub("", passage.text))
        quotes += [_Quote(fee, _service(fee.name.replace(name, names[at], 1)), at, context) for fee in found]
        if any(mentions(passage.text if passage.cells else fee.name, _GONE) for fee in found):
            doubts[at] = _MAY_BE_GONE
        if found and not passage.cells and _may_not_be_a_customers(passage):
            doubts[at] = _MAY_NOT_BE_YOURS
        if found and _has_an_old_price(passage):
            doubts[at] = _MAY_BE_OLD
        if found and _RAISED_CENTS.search(passage.text):
            doubts[at] = _MAY_BE_CENTS
        if found and any(map(_SIDE_BY_SIDE.search, passage.cells.values())):
            doubts[at] = _MAY_BE_STRUCK
        if not found and _has_unmarked_price(passage):
            doubts[at] = passage.doubt or _UNMARKED
    by_service = defaultdict(list)
    for quote in quotes:
        by_service[quote.service].append(quote)
    for service, rivals in by_service.items():
        if service and _disagree(rivals):
            doubts |= dict.fromkeys((each.at for each in rivals), _dispute(rivals, passages))
    reviewed = [replace(each, doubt=doubts[at]) if at in doubts else each for at, each in enumerate(passages)]
    return [each.fee for each in quotes if each.at not in doubts], reviewed


def _name_of(row: Passage) -> str:
    """By its words, or else by the range that it starts with, as in "151-200" under "Linear feet"."""
    key, first = next(iter(row.cells.items()))
    size = f"{column_name(key)} {first}".strip() if _RANGE.fullmatch(first) and not is_price_column(key) else ""
    return name_in(row.cells, "fees?|name|services?|item|type") or size


def _with_size(name: str, row: Passage) -> str:
    """What tells apart the rows of one name."""
    others = (cell for key, cell in row.cells.items() if cell != name and not mentions(key, _NO_SIZE))
    size = next((cell for cell in others if not knowledge.amounts(cell)), "")
    return f"{name}, {size}" if name and size else name


def _fees_in(passage: Passage, name: str) -> Iterator[Fee]:
    if not passage.cells:
        for sentence in SENTENCE_END.split(passage.text):
            for amount in knowledge.amounts(_NOT_PAID.sub(" ", sentence)):
                yield Fee(name=_named(sentence.strip(f"#{TRIMMED}"), passage.under), amount=amount, file=passage.file)
        return
    for key, cell in () if is_a_total(name) else passage.cells.items():
        column = column_name(key)
        if mentions(column, "saves?|savings"):
            continue
        says_which = name and cell != name and (is_tier_column(column) or _service(column))
        label = f"{name} ({column})" if says_which else name or column
        for amount in knowledge.amounts(cell.replace("$-", "-$")):
            yield Fee(name=label + " (money off)" * bool(_MONEY_OFF.match(cell)), amount=amount, file=passage.file)


def _named(sentence: str, under: tuple[str, ...]) -> str:
    """A price that stands alone, as on a card, is for what its heading says."""
    if under and _PRICE_ALONE.fullmatch(sentence) and _service(heading := under[-1].strip(f"#{TRIMMED}")):
        return f"{heading}: {sentence}"
    return sentence


def _may_not_be_a_customers(passage: Passage) -> bool:
    return mentions(passage.text, _PAID_BY_OTHERS) or any(mentions(each, _OF_STAFF) for each in passage.under[-1:])


def _has_an_old_price(passage: Passage) -> bool:
    """Such as "was $60", or a column for each of two years. Which year it is now is not in the files."""
    priced = [column_name(key) for key, cell in passage.cells.items() if knowledge.MONEY.search(cell)]
    years = {year for column in priced for year in re.findall(r"\b20\d\d\b", column)}
    is_dated = len(priced) > 1 and len(years) > 1
    return is_dated or any(mentions(column, _OLD_COLUMN) for column in priced) or bool(_WAS.search(passage.text))


def _has_unmarked_price(passage: Passage) -> bool:
    return (
        passage.is_in("fees")
        and len(passage.cells) > 1
        and not knowledge.amounts(passage.text)
        and any(
            re.fullmatch(knowledge.NUMBER, cell) and not mentions(column, f"{_NOT_MONEY}|{_COUNTS}")
            for column, cell in passage.cells.items()
        )
    )


def _service(name: str) -> str:
    return " ".join(_FILLER.sub(" ", words_of(knowledge.MONEY.sub(" ", name).lower())).split())


def _disagree(quotes: Sequence[_Quote]) -> bool:
    """Whether no file has all the prices that are given, or one list says the same thing with different prices."""
    by_file: dict[str, set[str]] = defaultdict(set)
    by_context: dict[tuple[str, int, str], dict[int, set[str]]] = defaultdict(lambda: defaultdict(set))
    for each in quotes:
        by_file[each.fee.file].add(each.fee.amount)
        by_context[(each.fee.file, *each.context)][each.at].add(each.fee.amount)
    return {each.fee.amount for each in quotes} not in by_file.values() or any(
        len(set(map(frozenset, rows.values()))) > 1 for rows in by_context.values()
    )


def _dispute(quotes: Sequence[_Quote], passages: Sequence[Passage]) -> str:
    different = list({each.fee.amount: each for each in quotes}.values())[:_MOST_RIVALS]
    where = (f"{each.fee.amount} in {passages[each.at].unused().where}" for each in different)
    return f"The prices disagree for “{brief(quotes[0].fee.name, 80)}”: {'; '.join(where)}. Keep only the right one."
