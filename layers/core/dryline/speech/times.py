"""Times of day, and days of the year."""

import re

from dryline.speech.numerals import GLUE, START
from dryline.speech.token import Rule, Token, preceding

_ENGLISH = "january february march april may june july august september october november december"
_SPANISH = "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre"
_MONTHS = {
    name: english
    for english, spanish in zip(_ENGLISH.split(), _SPANISH.split(), strict=True)
    for name in (english, spanish, english[:3])
} | {"sept": "september"}
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})\b"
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


def readings(hour: int, minute: int, half: str) -> tuple[str, ...]:
    """With no am or pm, a time may be either."""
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
