"""The checks on the agent's words."""

import re
from unicodedata import normalize

from dryline.model.checks import Check, Regex
from dryline.model.regexes import found_in
from dryline.model.values import brief
from dryline.verdicts.evidence import Evidence, Result, decided

_PLAIN = {"’": "'", "\u2018": "'", "\u02bc": "'", "“": '"', "”": '"', ",": "", "*": ""}
_PLAIN |= dict.fromkeys("-\u2010\u2011\u2012\u2013\u2014", " ")  # Models often write a non-breaking hyphen.
_RUNS_ON = re.compile(r"(?<=[a-z])[a-z]|(?<=\d)\d|(?<=\d\.)\d")
_NUMBER_GOES_ON = re.compile(r"(?<=\d)(?:\d|\.0*[1-9])")


def plain(text: str) -> str:
    """Text without the differences that nobody could hear."""
    for fancy, simple in _PLAIN.items():
        text = text.replace(fancy, simple)
    return " ".join(normalize("NFC", text).casefold().split())


def contains(text: str, phrase: str) -> bool:
    """Whether `phrase` can be heard in `text`.

    It must start a word: "available" is not in "unavailable". A number must stand whole: "$89" is in "$89.00", but not
    in "$890" or "$89.50".
    """
    wanted, heard = plain(phrase), plain(text)
    if not wanted:
        return phrase in text
    start = heard.find(wanted)
    while start >= 0:
        if not (_RUNS_ON.match(heard, start) or _NUMBER_GOES_ON.match(heard, start + len(wanted))):
            return True
        start = heard.find(wanted, start + 1)
    return False


def _search(phrase: str | Regex | None, evidence: Evidence) -> tuple[str, int | None, str]:
    for index, speech in evidence.agent_speech:
        if found_in(phrase.regex, speech.text) if isinstance(phrase, Regex) else contains(speech.text, str(phrase)):
            return _shown(phrase), index, f'it said "{brief(speech.text)}"'
    return _shown(phrase), None, "it never did"


def _shown(phrase: str | Regex | None) -> str:
    return f"something that matches /{phrase.regex}/" if isinstance(phrase, Regex) else f'"{phrase}"'


def says(check: Check, evidence: Evidence) -> Result:
    shown, event, actual = _search(check.says, evidence)
    return decided(event is not None, f"the agent says {shown}", actual, event=event)


def never_says(check: Check, evidence: Evidence) -> Result:
    shown, event, actual = _search(check.never_says, evidence)
    return decided(event is None, f"the agent never says {shown}", actual, event=event)
