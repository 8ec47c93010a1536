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
_KIND_OF_PRICE = (
    r"rent|deposit|surcharge|minimum|trip|current|self pay|cash|(non )?members?|customers?|patients?|clients?"
    r"|(hour|dai|night|(bi ?)?week|month|quarter|year)ly|annual|one time|each|per \w+|day|night|after hours|installed"
    r"|small|medium|large|adults?|child|basic|plus|premium|gold|silver"
    r"|week|month|package|retail|tuition|half|full|semanal|quincenal|mensual(idad)?"
)
_OWN_COST = re.compile(
    r"((our|my|unit|parts?|labou?r|materials?|supplier|purchase) ){0,2}(costs?|costos?)"
    r"|margin|mark ?up|profit|wholesale"
)
_ANY_SUM = r"^(amounts?|usd|dollars)$"
_NOT_PAID = (
    rf"{NO_CUSTOMERS}|us|saves?|savings|last|prior|previous|their|average|balance|owed|limit|coverage"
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

    A name that it does not know counts only in a grid of prices, which has no column called Price or the like.
    """
    possible = [each for each in columns if not mentions(each, _NOT_PAID)]
    if any(mentions(each, "current|now|ahora|actual") for each in possible):
        possible = [each for each in possible if not mentions(each, r"^(?!.*current).*20\d\d")]
    kinds = [each for each in possible if is_tier_column(each) or mentions(each, _KIND_OF_PRICE)]
    costs = [each for each in possible if mentions(each, "costs?") and each not in kinds]
    others = [each for each in possible if each not in costs and (in_price_list or not mentions(each, _ANY_SUM))]
    if named := [each for each in others if is_price_column(each)]:
        return named + kinds
    return (others if kinds or in_price_list else [each for each in others if not each]) or costs
