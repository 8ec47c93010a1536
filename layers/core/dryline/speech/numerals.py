"""Numbers in words, turned into digits."""

import re
from collections.abc import Callable
from decimal import Decimal
from functools import lru_cache

from text_to_num import alpha2digit

GLUE = "\u203f"
"""Between groups of digits that were said in one breath, such as "fourteen eighty-two"."""
START = rf"(?<![\d{GLUE}])(?<!\d[.,:])"
"""Not in the middle of a number."""

type _Rewrite = tuple[str, str | Callable[[re.Match[str]], str]]

_EN_DIGIT = "zero|one|two|three|four|five|six|seven|eight|nine"
_EN_TENS = "(?:twen|thir|for|fif|six|seven|eigh|nine)ty"
_EN = f"(?:{_EN_TENS}|(?:thir|four|fif|six|seven|eigh|nine)teen|{_EN_DIGIT}|ten|eleven|twelve|hundred|thousand|million)"
_ES_DIGIT = "cero|uno|dos|tres|cuatro|cinco|seis|siete|ocho|nueve"
_ES_HUNDREDS = "(?:(?:dos|tres|cuatro|seis|sete|ocho|nove)cient|quinient)[oa]s"
_ES_TENS = "treinta|cuarenta|cincuenta|sesenta|setenta|ochenta|noventa"
_ES = (
    f"(?:{_ES_HUNDREDS}|{_ES_TENS}|(?:dieci|veinti)?(?:{_ES_DIGIT})|diez|doce|trece|catorce|quince|veinte"
    "|cien(?:to)?|millones|millon|mil|oncé)"  # "once" is English too, so it is marked where it is a number.
)
_ES_UNIT = "dolar|peso|euro|centavo|%"
_ORDINALS = {"first": "one", "second": "two", "third": "three", "fifth": "five", "eighth": "eight", "ninth": "nine"}
_ORDINALS |= {"twelfth": "twelve", "twentieth": "twenty", "thirtieth": "thirty"}
_ORDINAL = rf"(?:{'|'.join(_ORDINALS)}|{_EN}th)"
_SCALES = {"hundred": 100, "thousand": 1000, "mil": 1000, "million": 10**6, "millon": 10**6, "millones": 10**6}
_AS_TEXT2NUM_SPELLS = {"oncé": "once", "veintidos": "veintidós", "veintitres": "veintitrés", "millon": "millón"}
_AS_TEXT2NUM_SPELLS |= {"veintiseis": "veintiséis"}
_PAUSE = r"(?:[,;.]{1,3} | - )"
_LONE_DIGIT = rf"\d(?![\w{GLUE}:%]|[.,]\d| ?[ap]\.?m\b)"
# "and" joins a hundred to its rest, but not to the next hundred, as in "between one hundred and two hundred".
_EN_NUMBER = rf"{_EN}\b(?:(?: |(?<=hundred) and (?!{_EN} hundred)|(?<=sand) and (?!{_EN} thousand)){_EN}\b){{0,200}}"
_ES_NUMBER = rf"{_ES}\b(?:(?: |(?<=[ei]nta) y (?=(?:{_ES_DIGIT})\b)){_ES}\b){{0,200}}"


def _ordinal(found: re.Match[str]) -> str:
    cardinal = (found[1] or "") + _ORDINALS.get(found[2], found[2].removesuffix("th"))
    return f"{alpha2digit(cardinal, 'en', threshold=0)}th"


def _digits(found: re.Match[str]) -> str:
    words = " ".join(_AS_TEXT2NUM_SPELLS.get(word, word) for word in found[0].split())
    return f"\0{alpha2digit(words, found.lastgroup, threshold=0).replace(' ', GLUE)}\0"


def _glued(found: re.Match[str]) -> str:
    return GLUE.join(re.findall(r"\d", found[0]))


def _eleven(found: re.Match[str]) -> str:
    return found[0].replace("once", "oncé")


_FROM_WORDS: list[_Rewrite] = [
    # Spoken habits become words that text2num reads rightly.
    (rf"\b({_EN}|{_ES}|oh|o|double)-(?=[a-z])", r"\1 "),
    (rf"\b({_EN_TENS} )?({_ORDINAL})\b", _ordinal),
    (
        rf"(?<![\d.,])(\d{{1,3}}(?:\.\d{{1,3}})?) ({'|'.join(_SCALES)})\b",
        lambda found: f"{(Decimal(found[1]) * _SCALES[found[2]]).normalize():f}",
    ),
    (r"\bone(?= moment\b)", "a"),
    (r"\ba (?=(?:hundred|thousand|million)\b)", "one "),
    (rf"\b(thousand|million), (?={_EN} hundred)", r"\1 "),
    (rf"\b(?:double|doble) ({_EN_DIGIT}|{_ES_DIGIT}|oh|\d)\b", r"\1 \1"),
    (rf"\btriple ({_EN_DIGIT}|{_ES_DIGIT}|oh|\d)\b", r"\1 \1 \1"),
    (rf"\b({_EN} )o(?= (?:o )?{_EN}\b)( o\b)?", lambda found: found[1] + ("oh oh" if found[2] else "oh")),
    (
        rf"\b(?:{_EN}|\d+)(?:[ -]oh\b|, oh(?=,? (?:oh|{_EN}|\d+)\b|\.?$))(?:,? oh\b){{0,9}}"
        rf"|\boh(?: oh){{0,9}}(?=(?: (?:{_EN_DIGIT}|oh)\b){{2}})",
        lambda found: found[0].replace("oh", "zero"),
    ),
    # In "eight hundred five five five", the five does not belong to the hundred.
    (rf"\b(hundred|{_ES_HUNDREDS}) (?=(?:{_EN_DIGIT}|{_ES_DIGIT}) (?:{_EN_DIGIT}|{_ES_DIGIT})\b)", r"\1, "),
    (r"\bprimero(?= de\b)", "uno"),
    (r"\bveintiuna?\b", "veintiuno"),
    (rf"\b((?:{_ES_TENS}) y |(?:ciento|mil|{_ES_HUNDREDS}) |(?:a|es|son|para|hasta|de|entre|y) la )una?\b", r"\1uno"),
    (rf"\bun(?= (?:{_ES_UNIT}|millon))", "uno"),
    (rf"\b(?:las|el|son|de|con|y|{_ES})(?:,? once\b){{1,9}}", _eleven),
    (rf"\bonce(?:,? once){{0,9}}(?=,? (?:{_ES}\b|{_ES_UNIT}|de |con |y ))", _eleven),
    (rf"\b(?:(?P<en>{_EN_NUMBER})|(?P<es>{_ES_NUMBER}))", _digits),
    (rf"\0{_PAUSE}\0", " "),  # It may be a pause within a phone number.
    (r"\0", ""),
]
_AMONG_DIGITS: list[_Rewrite] = [
    (rf"(?<![\w{GLUE}.,:$])\d(?:(?:, | - |[ -]){_LONE_DIGIT}){{2,}}", _glued),
    (rf"(?<![\w{GLUE}.,:$])\d(?:\.{{1,3}} {_LONE_DIGIT}){{2,}}", _glued),
    (rf"(?<={GLUE}\d){_PAUSE}(?=\d{GLUE})", " "),
    (rf"(?<=\d) (?:point|punto|coma) ([\d{GLUE}]+)", lambda found: "." + found[1].replace(GLUE, "")),
    (r"(?<=\d) (?:and a half|y medio)\b", ".5"),
    (r"(?<![\w.,])(\d{3})[,.] ?(\d{3})[,.] ?(\d{4})(?!\d)", r"\1 \2 \3"),
    (r"\b(?:usd|us\$) ?(?=\d)", "$"),
    (
        r"(?<![\d-])((?:2[0-4]|1?\d)|\d\d?:\d\d|\d ?[ap]m) ?- ?(?=(?:2[0-4]|1?\d)(?![\d-]))|(?<=\d) ?- ?(?=[$£€])",
        r"\1 to ",
    ),
]


@lru_cache(maxsize=8192)
def _has_a_number_word(word: str) -> bool:
    """Whether a text has a number in words. It looks a word at a time, since the pattern is slow."""
    return bool(re.search(rf"\b(?:{_EN}|{_ES}|{_ORDINAL}|once|una?|veintiuna?|primero|oh|double|triple)\b", word))


def with_digits(text: str) -> str:
    """`text`, which is `plain`, with each number that it has in words as digits."""
    text = text.replace("por ciento", "%").replace("porciento", "%")
    has_words = any(map(_has_a_number_word, text.split()))
    if has_words or re.search(r"\d", text):
        for pattern, replacement in [*(_FROM_WORDS if has_words else ()), *_AMONG_DIGITS]:
            text = re.sub(pattern, replacement, text)
    return text
