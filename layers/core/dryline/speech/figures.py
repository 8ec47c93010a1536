"""Sums of money, percentages, times and dates, as tokens that a listener hears."""

import re
from collections.abc import Callable
from decimal import Decimal
from typing import NamedTuple

from dryline.speech.numerals import GLUE, START

_CENTS = r"(?:cents?|centavos?|centimos?|pence)\b"
# The last mark is the decimal one, unless three digits follow it.
_GROUPED = r"[1-9]\d{0,2}(?:,\d{3}){1,5}(?:\.\d{1,9})?|[1-9]\d{0,2}(?:\.\d{3}){1,5}(?:,\d\d?)?"
_DECIMAL = rf"(?:{_GROUPED}|\d{{1,18}}(?:\.\d{{1,9}}|,\d\d?)?)(?!\d)"
_AMOUNT = rf"(?P<amount>{_DECIMAL}(?:{GLUE}\d{{1,4}}(?!\d)){{0,3}})"
_BEFORE_A_PRICE = re.compile(
    r"\b(?:(?:fee|price|cost|charge|total|rate|balance|tarifa|precio|costo|cargo)\b[^.?!]* (?:is|of|be|to|es|de|son)"
    r"|costs?|charges?|runs|cuesta|cobramos)(?: (?:just|only|about|solo|a flat))? $"
)
_AFTER_A_PRICE = re.compile(r" (?:(?:a|per|al|por) (?:month|year|visit|hour|night|person|mes|ano|visita)|plus|flat)\b")
_FOR_SOMETHING = re.compile(r" (?:for (?:the|an?)|por (?:el|la))\b(?! (?:manana|tarde|noche))")
_NOT_A_PRICE = re.compile(r" (?:minut|hour|hora|day|dia|week|semana|month|mes|year|ano|mile|milla|degree|grado|of\b)")
_ENGLISH = "january february march april may june july august september october november december"
_SPANISH = "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre"
_DAY = r"(?P<day>3[01]|[12]\d|0?[1-9])"
_HOUR = r"(?P<hour>2[0-3]|[01]?\d)"
_MINUTE = r"(?P<minute>[0-5]\d)(?!\d)"
_HALF = (
    r"(?P<half>[ap]\.? ?m\b\.?|(?:in the|this|tomorrow) (?:morning|afternoon|evening)|at night|tonight"
    r"|(?:de|por|en) la (?:manana|madrugada|tarde|noche)|del mediodia)"
)
_FRACTIONS = {"half": 30, "media": 30, "quarter": 15, "cuarto": 15}
_BEFORE_A_TIME = re.compile(r"\b(?:at|by|until|till|from|around|for|to|and|or|between|las|la) $")
_AFTER_A_TIME = re.compile(
    r" ?(?:$|[.,;!?])"
    r"| (?:on|or|and|to|then|sharp|tomorrow|today|this|next|if|works|with|\w+days?|el|del|y|o|a|manana|hoy)\b"
)


class Token(NamedTuple):
    text: str
    """One spelling for each value: `booked`, `$89.5`, `20%`, `9:30am`, `march 9` or `0199`."""
    also: tuple[str, ...] = ()
    """What else a listener has heard: `89` in `$89`, or `9:30` in "nine thirty"."""
    cuts: tuple[int, ...] = ()
    """The places in a run of digits where one number may end and the next begin."""
    negated: bool = False
    """As "can" is in "can't"."""
    alone: bool = False
    """As "no" is in "No, fees apply"."""


type Rule = tuple[str, Callable[[re.Match[str]], Token]]
"""A pattern over `with_digits` text, and how to read what it finds."""


def preceding(found: re.Match[str]) -> str:
    return found.string[max(found.start() - 80, 0) : found.start()]


CURRENCIES = {
    "$": r"dollars?|bucks?|dolar(?:es)?|pesos?|usd|cad|aud|nzd|mxn",
    "£": r"pounds?|libras?|gbp",
    "€": r"euros?|eur",
}
_NAME = rf"(?:{'|'.join(CURRENCIES.values())})\b"
_IN_A_CURRENCY = rf"{START}{_AMOUNT}[ -]?(?:(?:us|de) )?(?P<currency>[$£€]|{_NAME})"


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


_MONTHS = {
    name: english
    for english, spanish in zip(_ENGLISH.split(), _SPANISH.split(), strict=True)
    for name in (english, spanish, english[:3])
} | {"sept": "september"}
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})\b"


def readings(hour: int, minute: int, half: str) -> tuple[str, ...]:
    """The times that this may be: with no am or pm, either."""
    time = f"{hour % 12 or 12}:{minute:02}"
    return (time + half, time) if half else (time, f"{time}am", f"{time}pm")


def as_a_time(number: re.Match[str]) -> tuple[str, ...]:
    """The times that a bare number stands for, as in "nine thirty" and "Monday at nine"."""
    clock = re.fullmatch(rf"(1[0-2]|[1-9])(?:{GLUE}([0-5]\d))?", number[0])
    if clock is None:
        return ()
    is_time = clock[2] or (
        _BEFORE_A_TIME.search(preceding(number)) and _AFTER_A_TIME.match(number.string, number.end())
    )
    return readings(int(clock[1]), int(clock[2] or 0), "") if is_time else ()


def _time(found: re.Match[str]) -> Token:
    parts = found.groupdict()
    hour, said = int(parts["hour"]), parts.get("half") or ""
    minute = _FRACTIONS.get(parts.get("minute") or "") or int(parts.get("minute") or 0)
    if hour > 12 or (parts["hour"][0] == "0" and not said):
        half = "pm" if hour > 12 else "am"
    elif hour == 12 and re.search("night|noche|manana", said):
        half = "pm" if "manana" in said else "am"
    else:
        half = said and ("am" if re.search(r"^a(?!t)|morning|manana|madrugada", said) else "pm")
    if parts.get("before") and minute:
        half = {"am": "pm", "pm": "am"}.get(half, "") if hour == 12 and len(said) < 5 else half
        hour, minute = hour - 1, 60 - minute
    text, *also = readings(hour, minute, half)
    return Token(text, (*also, str(hour)) if minute == 0 else tuple(also))


def _noon(found: re.Match[str]) -> Token:
    return Token("12:00am" if re.search("night|noche", found[0]) else "12:00pm", ("12:00",))


def _date(found: re.Match[str]) -> Token:
    month, day = _MONTHS[found["month"]], str(int(found["day"]))
    return Token(f"{month} {day}", (month, found["month"], day, f"{day}th"))


TIMES: list[Rule] = [
    (
        rf"\b(?:(?:a|un) )?(?P<minute>half|quarter|cuarto|(?:5|10|20|25)(?= (?:past|after)))"
        rf" (?:past|after|(?P<before>to|till|para las?)) {_HOUR}(?!\d)(?: ?{_HALF})?",
        _time,
    ),
    (rf"{START}{_HOUR} (?:y|(?P<before>menos)) (?P<minute>media|cuarto)\b(?: {_HALF})?", _time),
    (
        rf"(?:(?<=\blas )|(?<=\bla ))(?<!entre las )(?<!entre la ){_HOUR} (?:y|con|(?P<before>menos))"
        rf" (?P<minute>[1-5]?\d)\b(?: {_HALF})?",
        _time,
    ),
    (rf"{START}{_HOUR}:{_MINUTE}(?::00)?(?: ?{_HALF})?", _time),
    (rf"{START}{_HOUR}(?:[{GLUE}.]{_MINUTE})?(?: o'? ?clock| en punto)?[ -]?{_HALF}", _time),
    (rf"{START}{_HOUR} (?:o'? ?clock|en punto)\b", _time),
    (r"\b(?:12 )?(?:noon|medio ?dia|midnight|medianoche)\b", _noon),
]
DATES: list[Rule] = [
    (rf"\b{_MONTH}\.? (?:the )?{_DAY}(?:st|nd|rd|th)?(?![\w{GLUE}])", _date),
    (rf"(?:\bthe )?{START}{_DAY}(?:st|nd|rd|th)? (?:of |de )?(?!may \w){_MONTH}", _date),
    (rf"(?:\bthe )?{START}{_DAY}(?:st|nd|rd|th) of {_MONTH}", _date),
]
