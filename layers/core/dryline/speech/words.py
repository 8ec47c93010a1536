"""Removing the differences in spelling that nobody could hear."""

import re
from unicodedata import normalize

_CHARACTERS = str.maketrans(
    dict.fromkeys("\u2018’\u02bc", "'")
    | dict.fromkeys("\u2010\u2011\u2012\u2013\u2212", "-")
    | dict.fromkeys("*\u00ad\u200b\ufeff")
    | dict.fromkeys(map(chr, range(0x300, 0x370)))  # Accents, which transcripts and testers often leave out.
    | {"&": " and ", "@": " at ", "_": " "}
)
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


def plain(text: str) -> str:
    """Lower case, with no accents, markup or contractions. Punctuation stays."""
    text = _SPELLED_OUT.sub(lambda found: re.sub("[, ]", "", found[0]), text)
    text = normalize("NFKD", _PAUSE_OR_VOICE.sub(" ", text).replace("\u00b4", "'")).casefold().translate(_CHARACTERS)
    # Each rule is slow to search for, so a quick test comes first.
    if "'" in text or re.search("ok|cannot|canceled", text):
        text = re.sub(r"'s (?=been\b|got\b)", " has ", text)
        text = _SHORTENED.sub(lambda found: _IRREGULAR.get(found[0]) or _ENDINGS[found[0]], text)
    if re.search("[./-][a-z]", text):
        text = _DOMAIN.sub(" dot ", _ONE_WORD.sub(lambda found: re.sub("[./-]", "", found[0]), text))
    return " ".join(text.split())
