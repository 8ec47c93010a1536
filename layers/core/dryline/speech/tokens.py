"""Speech as a list of words and figures, without the differences in spelling that nobody could hear."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate
from unicodedata import normalize

from dryline.speech.figures import (
    AMOUNTS,
    CURRENCIES,
    DATES,
    DECIMALS,
    TIMES,
    Rule,
    Token,
    as_a_price,
    as_a_time,
    readings,
)
from dryline.speech.numerals import GLUE, with_digits

_IRREGULAR = {"can't": "can not", "cannot": "can not", "won't": "will not", "ok": "okay", "canceled": "cancelled"}
_ENDINGS = {"n't": " not", "'re": " are", "'ve": " have", "'ll": " will", "'m": " am", "'s": " is"}
_SHORTENED = re.compile(
    rf"\b(?:{'|'.join(_IRREGULAR)})\b|\Bn't\b|\b'(?:re|ve|ll|m)\b"
    r"|(?:(?<=\bit)|(?<=\bthat)|(?<=here)|(?<=\bwhat)|(?<=thing))'s\b"
)
_DOMAIN = re.compile(r"(?<=\w)\.(?=(?:com|org|net|gov|edu)\b)")
_ONE_WORD = re.compile(r"(?<![\w'])[a-z](?:[./-][a-z]\b)+|\b(?:non|pre|re|co|e)-(?=[a-z])")  # I.D., A/C, e-mail
_SPELLED_OUT = re.compile(r"(?<![\w'’])[A-Z](?:,? [A-Z]\b(?!['’.]\w))+")
_PAUSE_OR_VOICE = re.compile(r"</?(?:break|speak|prosody|emphasis|say-as|spell|flush)\b[^<>]{0,200}>", re.IGNORECASE)
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"  # Scripts that put no space between words.
_LETTERS = rf"[^\s\d\x00-\x40\x5b-\x60\x7b-\xbf\u2000-\u2bff\u3000-\u303f{_UNSPACED}]+"
_WORD = re.compile(
    rf"(?P<negated>(?:can|will|do|does|did|is|are|am|was|were|have|has|could|would|should)(?= not\b))"
    rf"|(?P<alone>no(?=[,.!;]))|\b's\b|{_LETTERS}|[{_UNSPACED}{{}}<>\[\]=|\\$£€%]"
)
_HAS_FIGURE = re.compile(r"\d|noon|midnight|medio ?dia|medianoche")
_SHORT_FOR: dict[str, tuple[str, ...]] = {"st": ("street", "saint"), "dr": ("doctor", "drive"), "ave": ("avenue",)}
_ALSO = _SHORT_FOR | {long: (short,) for short, longs in _SHORT_FOR.items() for long in longs}
_MORNING = r"(?:morning|la manana)(?: at| around| a las?)?$"
_LATER = r"(?:afternoon|evening|night|tarde|noche)(?: at| around| a las?)?$"
_BETWEEN_ENDS = ("to", "and", "or", "until", "through", "a", "y", "o")


_CHARACTERS = str.maketrans(
    dict.fromkeys("\u2018’\u02bc", "'")
    | dict.fromkeys("\u2010\u2011\u2012\u2013\u2212", "-")
    | dict.fromkeys("*\u00ad\u200b\ufeff")
    | dict.fromkeys(map(chr, range(0x300, 0x370)))  # Accents, which transcripts and testers often leave out.
    | {"&": " and ", "@": " at ", "_": " "}
)


def plain(text: str) -> str:
    """The text in lower case, with no accents, markup or contractions. Punctuation stays."""
    text = _SPELLED_OUT.sub(lambda found: re.sub("[, ]", "", found[0]), text)
    text = normalize("NFKD", _PAUSE_OR_VOICE.sub(" ", text).replace("\u00b4", "'")).casefold().translate(_CHARACTERS)
    # Each rule is slow to search for, so a quick test comes first.
    if "'" in text or re.search("ok|cannot|canceled", text):
        text = re.sub(r"'s (?=been\b|got\b)", " has ", text)
        text = _SHORTENED.sub(lambda found: _IRREGULAR.get(found[0]) or _ENDINGS[found[0]], text)
    if re.search("[./-][a-z]", text):
        text = _DOMAIN.sub(" dot ", _ONE_WORD.sub(lambda found: re.sub("[./-]", "", found[0]), text))
    return " ".join(text.split())


_SHORT_FOR |= {"rd": ("road",), "ln": ("lane",), "ct": ("court",), "blvd": ("boulevard",), "apt": ("apartment",)}


def _ordinal(found: re.Match[str]) -> Token:
    """An ordinal as a number, as in "the fifteenth". "First" and "second" are everyday words."""
    return Token(f"{found[1]}th", (found[1],) if int(found[1]) > 3 else ())


def _digits(found: re.Match[str]) -> Token:
    groups = [group.replace(GLUE, "") for group in re.findall(rf"[\d{GLUE}]+", found[0])]
    return Token("".join(groups), (*as_a_time(found), *as_a_price(found)), tuple(accumulate(map(len, groups[:-1]))))


# An earlier rule takes its text away from the later ones.
_RULES: list[Rule] = [
    *AMOUNTS,
    *TIMES,
    *DATES,
    (r"(?<!\d)(\d{1,4})(?:st|nd|rd|th)\b", _ordinal),
    DECIMALS,
    (rf"\d[\d{GLUE}]*(?:(?:\) ?|[./-]| \(?| - )\d[\d{GLUE}]*)*", _digits),
]


@lru_cache(maxsize=256)
def tokens_of(text: str) -> tuple[Token, ...]:
    return tuple(_with_ranges(_with_parts_of_day(list(_split(_normal(text), 0)))))


def may_hold(text: str, token: Token) -> bool:
    """Whether a token of the text could be heard as this one. Most turns are ruled out so, without being split."""
    if token.text.isalpha():
        return bool(token.also) or token.text[:-1] in _normal(text)
    return not any(map(str.isdecimal, token.text)) or _HAS_FIGURE.search(_normal(text)) is not None


@lru_cache(maxsize=256)
def _normal(text: str) -> str:
    return with_digits(plain(text))


def _split(text: str, first_rule: int) -> Iterator[Token]:
    for rule in range(first_rule, len(_RULES)) if _HAS_FIGURE.search(text) else ():
        end = 0
        for found in re.finditer(_RULES[rule][0], text):
            yield from _split(text[end : found.start()], rule + 1)
            yield _RULES[rule][1](found)
            end = found.end()
        if end:
            yield from _split(text[end:], rule + 1)
            return
    for word in _WORD.finditer(text):
        yield Token(word[0], _ALSO.get(word[0], ()), negated=bool(word["negated"]), alone=bool(word["alone"]))


def _with_parts_of_day(tokens: list[Token]) -> list[Token]:
    """Settle am or pm by the part of the day, as in "tonight at nine"."""
    for index, token in enumerate(tokens):
        if token.also and (before := " ".join(each.text for each in tokens[max(index - 4, 0) : index])):
            ruled_out = "pm" if re.search(_MORNING, before) else "am" if re.search(_LATER, before) else None
            if ruled_out:
                tokens[index] = token._replace(also=tuple(each for each in token.also if not each.endswith(ruled_out)))
    return tokens


def _with_ranges(tokens: list[Token]) -> list[Token]:
    """Give the first number of a range the second's unit, as in "eight to ten a.m." and "ten or fifteen percent"."""
    for index, token in enumerate(tokens):
        if not token.text[0].isdecimal() or not token.text.replace(".", "").isdecimal():
            continue
        ahead = [each.text for each in tokens[index + 1 : index + 4] if each.text not in ("las", "la")]
        if len(ahead) < 2 or ahead[0] not in _BETWEEN_ENDS:
            continue
        if ahead[1][0] in CURRENCIES:
            tokens[index] = token._replace(also=(*token.also, ahead[1][0] + token.text))
        elif ahead[1].endswith("%"):
            tokens[index] = token._replace(also=(*token.also, f"{token.text}%"))
        elif (end := re.fullmatch(r"(\d+):\d\d([ap]m)", ahead[1])) and re.fullmatch("1[0-2]|[1-9]", token.text):
            half = end[2] if int(token.text) % 12 <= int(end[1]) % 12 else {"am": "pm", "pm": "am"}[end[2]]
            tokens[index] = token._replace(also=readings(int(token.text), 0, half))
    return tokens
