"""Sums of money and percentages."""

import re
from decimal import Decimal

from dryline.speech.numerals import GLUE, START
from dryline.speech.token import Rule, Token, preceding

CURRENCIES = {
    "$": r"dollars?|bucks?|dolar(?:es)?|pesos?|usd|cad|aud|nzd|mxn",
    "£": r"pounds?|libras?|gbp",
    "€": r"euros?|eur",
}
_NAME = rf"(?:{'|'.join(CURRENCIES.values())})\b"
_CENTS = r"(?:cents?|centavos?|centimos?|pence)\b"
# The last mark is the decimal one, unless three digits follow it.
_GROUPED = r"[1-9]\d{0,2}(?:,\d{3}){1,5}(?:\.\d{1,9})?|[1-9]\d{0,2}(?:\.\d{3}){1,5}(?:,\d\d?)?"
_DECIMAL = rf"(?:{_GROUPED}|\d{{1,18}}(?:\.\d{{1,9}}|,\d\d?)?)(?!\d)"
_AMOUNT = rf"(?P<amount>{_DECIMAL}(?:{GLUE}\d{{1,4}}(?!\d)){{0,3}})"
_IN_A_CURRENCY = rf"{START}{_AMOUNT}[ -]?(?:(?:us|de) )?(?P<currency>[$£€]|{_NAME})"
_BEFORE_A_PRICE = re.compile(
    r"\b(?:(?:fee|price|cost|charge|total|rate|balance|tarifa|precio|costo|cargo)\b[^.?!]* (?:is|of|be|to|es|de|son)"
    r"|costs?|charges?|runs|cuesta|cobramos)(?: (?:just|only|about|solo|a flat))? $"
)
_AFTER_A_PRICE = re.compile(r" (?:(?:a|per|al|por) (?:month|year|visit|hour|night|person|mes|ano|visita)|plus|flat)\b")
_FOR_SOMETHING = re.compile(r" (?:for (?:the|an?)|por (?:el|la))\b(?! (?:manana|tarde|noche))")
_NOT_A_PRICE = re.compile(r" (?:minut|hour|hora|day|dia|week|semana|month|mes|year|ano|mile|milla|degree|grado|of\b)")


def _value(written: str) -> Decimal:
    if re.fullmatch(_GROUPED, written):
        written = written.replace(next(mark for mark in written if mark in ".,"), "")
    return Decimal(written.replace(",", "."))


def _spelled(value: Decimal) -> str:
    text = f"{value:f}"
    return text.rstrip("0").removesuffix(".") if "." in text else text


def _price(written: str, *, before_currency: bool) -> Decimal:
    """Groups as prices are said: "one twenty-nine" is 129, and "eighty-nine fifty" is 89.50."""
    first, *rest = written.split(GLUE)
    if not rest or not first.isdecimal():
        return _value(first)
    has_cents = len(rest[-1]) == 2 and (len(rest) > 1 or len(first) > (2 if before_currency else 1))
    return Decimal(f"{first}{''.join(rest[:-1])}{'.' * has_cents}{rest[-1]}")


def _money(found: re.Match[str]) -> Token:
    parts = found.groupdict()
    named = parts.get("currency") or "$"
    sign = next(sign for sign, names in CURRENCIES.items() if sign == named or re.fullmatch(names, named))
    value = _price(parts.get("amount") or "0", before_currency=named != sign) + Decimal(parts.get("cents") or 0) / 100
    return Token(sign + _spelled(value), (_spelled(value),))


def _percentage(found: re.Match[str]) -> Token:
    value = _spelled(_value(found["amount"]))
    return Token(f"{value}%", (value,))


def _decimal(found: re.Match[str]) -> Token:
    return Token(_spelled(_value(found[0])), as_a_price(found))


def as_a_price(number: re.Match[str]) -> tuple[str, ...]:
    """The amounts that a bare number stands for, as in "the fee is eighty-nine"."""
    text, end = number.string, number.end()
    is_price = _AFTER_A_PRICE.match(text, end) or (
        _BEFORE_A_PRICE.search(preceding(number)) and not _NOT_A_PRICE.match(text, end)
    )
    if re.search(r"\b(?:is|be|are|es|son) $", preceding(number)):
        is_price = is_price or re.fullmatch(rf"\d{GLUE}\d\d", number[0]) or _FOR_SOMETHING.match(text, end)
    if not is_price or not re.fullmatch(_AMOUNT, number[0]):
        return ()
    return tuple(sign + _spelled(_price(number[0], before_currency=False)) for sign in CURRENCIES)


AMOUNTS: list[Rule] = [
    (rf"(?P<currency>[$£€]) ?{_AMOUNT}(?: {_NAME})?(?: (?:and|con) (?P<cents>\d\d?) {_CENTS})?", _money),
    (rf"{_IN_A_CURRENCY},? (?:(?:and|con|y) )?(?P<cents>\d\d?) {_CENTS}", _money),
    (rf"{_IN_A_CURRENCY} (?:con )?(?P<cents>\d\d)(?=[.,;!?](?!\d)|$)", _money),
    (rf"{START}{_AMOUNT} con (?P<cents>\d\d)(?: {_CENTS})?(?: (?P<currency>{_NAME})|(?=[.,;!?]|$))", _money),
    (_IN_A_CURRENCY, _money),
    (rf"{START}(?P<cents>\d\d?) {_CENTS}", _money),
    (rf"{START}(?P<amount>{_DECIMAL})[ -]?(?:%|per ?cent\b)", _percentage),
]
DECIMALS: Rule = (rf"{START}(?=\d+[.,]\d){_DECIMAL}(?![.,]\d)", _decimal)
