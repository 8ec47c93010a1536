"""The checks on the agent's words."""

import re
from functools import lru_cache

from dryline.model.checks import Check, Regex
from dryline.model.values import brief
from dryline.verdicts.evidence import Evidence, Result, decided

_PLAIN = str.maketrans({"’": "'", "\u2018": "'", "“": '"', "”": '"', ",": None, "*": None})


def plain(text: str) -> str:
    """Text without the differences that nobody could hear."""
    return " ".join(text.casefold().translate(_PLAIN).split())


@lru_cache(maxsize=4096)
def _pattern(phrase: str) -> re.Pattern[str]:
    """A number must stand whole: "$89" is in "$89.00", but not in "$890" or "$89.50"."""
    text = plain(phrase)
    before = r"(?<!\d)(?<!\d\.)" if text[:1].isdigit() else ""
    after = r"(?!\d|\.0*[1-9])" if text[-1:].isdigit() else ""
    return re.compile(before + re.escape(text) + after)


def _search(phrase: str | Regex | None, evidence: Evidence) -> tuple[str, int | None, str]:
    for index, speech in evidence.agent_speech:
        if isinstance(phrase, Regex):
            found = re.search(phrase.regex, speech.text)
        else:
            found = _pattern(str(phrase)).search(plain(speech.text))
        if found:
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
