"""The fees in passages, less those that the files disagree about."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import repeat

from dryline.formats.knowledge.documents import RAISED
from dryline.formats.knowledge.fee_columns import (
    COUNTS,
    NOT_MONEY,
    PRICE_WORDS,
    is_price_column,
    is_tier_column,
    paid_columns,
)
from dryline.formats.knowledge.fee_wording import NO_CUSTOMERS, plain_prices
from dryline.formats.knowledge.passages import (
    SENTENCE_END,
    Passage,
    as_a_name,
    block_named,
    column_name,
    is_a_total,
    name_in,
)
from dryline.formats.knowledge.rivals import name_rivals, no_file_has_all
from dryline.model import knowledge
from dryline.model.knowledge import Fee
from dryline.model.values import brief, mentions, words_of

# "Drain cleaning is $99" and "Drain cleaning" under "Regular price" are the same service.
_FILLER = re.compile(rf"\b(?:{PRICE_WORDS}|regular|standard|normal|the|an?|our|it|is|are|for|of)\b")
_GONE = (
    r"no longer|used to|formerly|discontinued|deleted|inactive|active no?|stopped charging|(not|never|\w+n t) charged?"
    r"|ya no|no cobramos"
)
_MAY_BE_GONE = "It may say that this is not charged. Write only what a customer pays now."
_WAS = re.compile(r"(?i)\b(?:was|were|previously|originally|(?:up|down) from|antes):? [$£€]")
_OLD_COLUMN = rf"^(old|was|previous)$|(old|previous|prior|former) ({PRICE_WORDS})|last year|anterior"
_MAY_BE_OLD = "It also has a price from another time. Keep only what a customer pays now."
_RAISED_CENTS = re.compile(rf"\d[{RAISED}]{{2}}")
_MAY_BE_CENTS = "The small raised digits may be cents or a footnote. Write the price with a decimal point."
_SIDE_BY_SIDE = re.compile(rf"[$£€]{knowledge.NUMBER} [$£€]\d")
_MAY_BE_STRUCK = "It has two prices side by side, and one may be crossed out. Keep only the right one."
_PRICE_ALONE = re.compile(rf"(?i)(?:from |only )?[$£€]{knowledge.NUMBER}\+?(?: ?/ ?\w+| per \w+| each)?")
_STARTS_WITH_A_SUM = re.compile(
    r"(?i)(?:(?:from|only|add|save|desde|starts at) )?[-+\u2212]? ?(?:[$£€]|[A-Z]{3} ?\d|\d)"
)
_RANGE = re.compile(r"\d[\d,.]*(?: ?[-\u2013] ?\d[\d,.]*|\+)")
_OF_A_PRICE_LIST = r"fees?|charged?|services?|servicios?|procedures?"
_NO_PRICE_LIST = rf"{NO_CUSTOMERS}|expired|(old|former|past) (prices|rates|fees|offers)|vencid[ao]s"
_BETWEEN_PRICES = re.compile(rf"{SENTENCE_END.pattern}| [•·|] ")
_NO_SIZE = r"notes?|comments?|description|details|codes?|sku|id"
_MONEY_OFF = re.compile(
    rf"(?i)[-\u2212][$£€]|[$£€][-\u2212]|save "
    rf"|[$£€]?{knowledge.NUMBER}%? off\b(?!-| (?:peak|hours?|season|road|site)\b)"
)
_MAY_NOT_BE_YOURS = "By its title or its file's name, it is not what your customers pay now. If it is, rename that."
_DISPUTED = "The prices disagree for “{}”: {}. Keep only the right one, or give them different names."
_LONGEST_NAME = 300
_UNMARKED = "It is not clear that this number is a price. Put a currency sign before it, or call its column Price."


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
        if passage.doubt or not passage.is_in("fees"):
            part += 1
            continue
        name = _with_size(names[at], passage) if uses[passage.file, passage.under, names[at]] > 1 else names[at]
        found = [
            Fee(name=label, amount=amount, file=passage.file, place=passage.place)
            for label, amount in _prices_in(passage, name)
        ]
        part += not found or passage.under != passages[at - 1].under
        context = (part, knowledge.MONEY.sub("", passage.text))
        quotes += [_Quote(fee, _service(fee.name.replace(name, names[at], 1)), at, context) for fee in found]
        if doubt := _doubt_of_prices(passage) if found else _doubt_of_other_numbers(passage):
            doubts[at] = doubt
    by_service = defaultdict(list)
    amounts = defaultdict(set)
    for quote in quotes:
        amounts[quote.at].add(quote.fee.amount)
        by_service[quote.service].append(quote)
    for service, rivals in by_service.items():
        if service and len(rivals) > 1 and _disagree(rivals):
            doubts |= dict.fromkeys((each.at for each in rivals), _dispute(rivals))
    reviewed = [*passages]
    for at in doubts.keys() | amounts.keys():
        reviewed[at] = reviewed[at]._replace(doubt=doubts.get(at, ""), listed=reviewed[at].listed | amounts[at])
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


def _prices_in(passage: Passage, name: str) -> Iterator[tuple[str, str]]:
    """Each price, after its name."""
    if is_a_total(name) or _is_under_other_sums(passage) or (len(passage.cells) > 1 and mentions(name, NO_CUSTOMERS)):
        return
    sums = {key: cell for key, cell in passage.cells.items() if _is_a_sum(column_name(key), cell)}
    if not sums or (len(passage.cells) == 1 and not any(map(is_price_column, sums))):
        for sentence in _BETWEEN_PRICES.split("; ".join(passage.cells.values()) or passage.text):
            yield from _stated(_named(as_a_name(sentence), passage.under), sentence, may_be_an_item=True)
        return
    in_price_list = any(
        block_named(each) == "fees" or mentions(each, "menus?") for each in (passage.file, *passage.under)
    )
    in_price_list |= any(mentions(key, _OF_A_PRICE_LIST) for key in passage.cells)
    paid = paid_columns(tuple(map(column_name, sums)), in_price_list=in_price_list)
    for key, cell in passage.cells.items():
        column = column_name(key)
        says_which = name and cell != name and (is_tier_column(column) or _service(column))
        label = f"{name} ({column})" if says_which else name or column
        if key not in sums or column not in paid:
            yield from _stated(f"{name}: {cell}", cell, may_be_an_item=False)
        else:
            label = brief(label, _LONGEST_NAME) + " (money off)" * bool(_MONEY_OFF.match(cell))
            yield from ((label, amount) for amount in knowledge.amounts(cell.replace("$-", "-$")))


def _is_under_other_sums(passage: Passage) -> bool:
    """Such as "Competitor prices". "Rates and expenses" has both kinds."""
    titles = (passage.file, *passage.under[-1:])
    return any(mentions(each, _NO_PRICE_LIST) and not mentions(each, "and|y") for each in titles)


def _stated(name: str, sentence: str, *, may_be_an_item: bool) -> Iterator[tuple[str, str]]:
    return zip(repeat(brief(name, _LONGEST_NAME)), plain_prices(sentence, may_be_an_item=may_be_an_item))


def _is_a_sum(column: str, cell: str) -> bool:
    """As against a note that speaks of one."""
    return bool(knowledge.amounts(cell) and (is_price_column(column) or _STARTS_WITH_A_SUM.match(cell)))


def _named(sentence: str, under: tuple[str, ...]) -> str:
    """A price that stands alone, as on a card, is for what its heading says."""
    if under and _PRICE_ALONE.fullmatch(sentence) and _service(heading := as_a_name(under[-1])):
        return f"{heading}: {sentence}"
    return sentence


def _doubt_of_prices(passage: Passage) -> str:
    if any(map(_SIDE_BY_SIDE.search, passage.cells.values())):
        return _MAY_BE_STRUCK
    if _RAISED_CENTS.search(passage.text):
        return _MAY_BE_CENTS
    if passage.cells and _has_an_old_price(passage):
        return _MAY_BE_OLD
    return _MAY_BE_GONE if len(passage.cells) > 1 and mentions(passage.text, _GONE) else ""


def _doubt_of_other_numbers(passage: Passage) -> str:
    # Apart from its title, such a row reads as a price of the business's own.
    if len(passage.cells) > 1 and knowledge.amounts(passage.text) and _is_under_other_sums(passage):
        return _MAY_NOT_BE_YOURS
    return _UNMARKED if _has_unmarked_price(passage) else ""


def _has_an_old_price(passage: Passage) -> bool:
    """Such as "was $60", or a column for each of two years. Which year it is now is not in the files."""
    priced = [column_name(key) for key, cell in passage.cells.items() if knowledge.MONEY.search(cell)]
    years = {year for column in priced for year in re.findall(r"\b20\d\d\b", column)}
    is_dated = len(priced) > 1 and len(years) > 1
    return is_dated or any(mentions(column, _OLD_COLUMN) for column in priced) or bool(_WAS.search(passage.text))


def _has_unmarked_price(passage: Passage) -> bool:
    return (
        len(passage.cells) > 1
        and not knowledge.amounts(passage.text)
        and any(
            re.fullmatch(knowledge.NUMBER, cell) and not mentions(column, f"{NOT_MONEY}|{COUNTS}")
            for column, cell in passage.cells.items()
        )
    )


def _service(name: str) -> str:
    return " ".join(_FILLER.sub(" ", words_of(knowledge.MONEY.sub(" ", name).lower())).split())


def _disagree(quotes: Sequence[_Quote]) -> bool:
    """Whether no file has all the prices that are given, or one list says the same thing with different prices."""
    by_context: dict[tuple[str, int, str], dict[int, set[str]]] = defaultdict(lambda: defaultdict(set))
    for each in quotes:
        by_context[(each.fee.file, *each.context)][each.at].add(each.fee.amount)
    return no_file_has_all((each.fee.file, each.fee.amount) for each in quotes) or any(
        len(set(map(frozenset, rows.values()))) > 1 for rows in by_context.values()
    )


def _dispute(quotes: Sequence[_Quote]) -> str:
    where = name_rivals((each.fee.amount, each.fee.where) for each in quotes)
    return _DISPUTED.format(brief(quotes[0].fee.name, 80), where)
