"""What a column's name says of the sums below it."""

import re
from collections.abc import Sequence
from functools import lru_cache

from dryline.formats.knowledge.fee_wording import NO_CUSTOMERS
from dryline.model.values import mentions, words_of

PRICE_WORDS = r"amounts?|prices?|fees?|costs?|charges?|rates?|usd|dollars|precios?|tarifas?|cargos?(?= extra| por)"
NOT_MONEY = r"id|code|no|number|date|year|percent|pct"
COUNTS = r"hours|minutes|mins?|days|miles|duration|time|qty|quantity|sku|size"
_TIER = re.compile(
    r"((regular|standard|normal|after ?hours?|emergency|overtime|daytime|(non |club |plan )?members?"
    r"|residential|commercial|and"
    r"|per (night|day|hour|visit|week|month)|(week ?day|weekend|night|evening|holiday|saturday|sunday)s?)( |$))+"
)
# What is paid, by whom, how often, when, and for which size or grade.
_KIND_OF_PRICE = (
    r"rent|deposit|surcharge|minimum|trip|retail|sell|tuition|installed|billed|labou?r|^parts$|materials|total|package"
    r"|self pay|cash|members?|customers?|patients?|clients?|adults?|child|couple|single|individual|cats?|dogs?"
    r"|(hour|dai|night|week|month|quarter|year)(ly)?|bi ?weekly|annual|one time|each|per \w+"
    r"|semanal|quincenal|mensual\w*|current|this (year|season)"
    r"|regular|standard|days?|after hours|weekdays?|weekends?|mon|fri|sat|sun|shop|mobile"
    r"|small|medium|large|half|full|duty|basic|plus|premium|complete|deluxe|deep|gold|silver|(?!20\d\d)\d\w*"
)
_OWN_COST = re.compile(
    r"((our|my|unit|parts?|labou?r|materials?|supplier|purchase) ){0,2}(costs?|costos?)"
    r"|margin|mark ?up|profit|wholesale"
)
_ANY_SUM = r"^(amounts?|usd|dollars)$"
_NOT_PAID = (
    rf"{NO_CUSTOMERS}|us|saves?|savings|last|prior|previous|their|average|wholesale|paid|gets|balance|owed|limit|coverage"
    r"|(our|my) (\w+ )?costs?|(insurance|plan) pays|s (cut|share)|split|profit|margin"
)


def is_price_column(column: str) -> bool:
    return mentions(column, PRICE_WORDS) and not mentions(column, NOT_MONEY)


def is_tier_column(column: str) -> bool:
    """Whether a column is named for when or to whom a price applies, such as "After hours"."""
    return _TIER.fullmatch(words_of(column)) is not None


def own_cost_columns(header: Sequence[str]) -> set[int]:
    """What a job costs the office, where another column has what the customer pays."""
    own = {at for at, column in enumerate(header) if _OWN_COST.fullmatch(words_of(column))}
    others = (column for at, column in enumerate(header) if at not in own)
    return own if any(mentions(column, "prices?|precios?") for column in others) else set()


@lru_cache(maxsize=256)
def paid_columns(columns: tuple[str, ...], *, in_price_list: bool) -> list[str]:
    """Of a row's columns of sums, those that a customer plainly pays.

    A column with any other name may be a rival's price or a worker's share, unless it is a price list's only one.
    """
    possible = [each for each in columns if not mentions(each, _NOT_PAID)]
    kinds = [each for each in possible if is_tier_column(each) or mentions(each, _KIND_OF_PRICE)]
    named = [each for each in possible if is_price_column(each) and (in_price_list or not mentions(each, _ANY_SUM))]
    unnamed = [each for each in possible if not each or (in_price_list and len(columns) == 1)]
    return [each for each in named if not mentions(each, "costs?")] + kinds or named or unnamed
