"""What the detectors share: a call's passages, what is known of its business, and replacements."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, NamedTuple

from dryline.model.locale import Locale
from dryline.personal.dictation import digits_of, runs_in
from dryline.personal.words import fold

TOKEN = re.compile(r"\d+(?:st|nd|rd|th)\b|\d+|[^\W\d_](?:[^\W\d_]|[\u0300-\u036f])*", re.IGNORECASE)
_KEY_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")


class Passage(NamedTuple):
    """One text of a call, and what is known of its place."""

    text: str
    key: tuple[str, ...] = ()
    """The words of the field that holds it."""
    around: frozenset[str] = frozenset()
    """The words of the enclosing field or tool, and of the fields beside it."""
    speaker: str | None = None
    asked: str = ""
    """For speech: what was said just before it."""
    topic: str = ""
    """For speech: the kind of number that was last spoken of, since a caller may dictate one over several turns."""
    is_key: bool = False
    is_number: bool = False
    """It is a number in JSON, and so a quantity unless its field says otherwise."""


class Replacement(NamedTuple):
    start: int
    end: int
    text: str
    kind: str
    identity: str
    """The same for every spelling of one thing."""


@dataclass(frozen=True)
class Setting:
    locale: Locale
    business: "OwnWords"
    """What the business itself says. A word or number in it is no caller's, unless the call says that it is."""
    named: "OwnWords"
    """What a case names. It stays whatever it is, or the case's checks could not hold."""
    call_words: frozenset[str]
    """No stand-in may be one of these, or two things would become one."""
    lower_case_words: frozenset[str]
    """Those that the agent wrote without a capital, and so are no names."""
    field_words: frozenset[str]
    """Those that name tools and their fields."""
    year: int
    """Of the call, as nearly as it is known."""
    language: Literal["english", "spanish", "other"]

    @property
    def business_words(self) -> frozenset[str]:
        return self.business.words

    def is_the_teams(self, words: Sequence[str]) -> bool:
        """Whether the business or a case has these words in a row."""
        phrase = f" {' '.join(words)} "
        return phrase in self.business.spaced or phrase in self.named.spaced


class OwnWords:
    """A text that the team wrote, arranged for looking things up."""

    def __init__(self, text: str = "") -> None:
        self.text = text
        spaced = tokens(text)
        self.words = frozenset(spaced) | frozenset(key_words(text))
        self.spaced = f" {' '.join(spaced)} "
        runs = runs_in(text)
        spans = (run[start:end] for run in runs for start in range(len(run)) for end in range(start + 1, start + 5))
        numbers = set(map(digits_of, (*runs, *spans)))
        self.numbers = numbers | {each[cut:] for each in numbers if len(each) > 9 for cut in (1, 2, 3)}
        """Each number, each few groups of one, and a phone number without its country's code."""


class Detector(ABC):
    def __init__(self, setting: Setting) -> None:
        self.setting = setting

    def study(self, passages: Sequence[Passage]) -> None:
        """Learn what is personal from the whole call, before any of it is edited."""
        for passage in passages:
            self.learn(passage)

    @abstractmethod
    def learn(self, passage: Passage) -> None: ...

    @abstractmethod
    def replacements(self, passage: Passage) -> Iterator[Replacement]: ...


def tokens(text: str) -> tuple[str, ...]:
    return tuple(map(fold, TOKEN.findall(text)))


@lru_cache(maxsize=1024)
def words_in(text: str) -> frozenset[str]:
    """Each token once. Most passages hold nothing personal, and their words show it sooner than a pattern does."""
    return frozenset(fold(word) for piece in set(text.split()) for word in TOKEN.findall(piece))


@lru_cache(maxsize=4096)
def key_words(key: str) -> tuple[str, ...]:
    """The words of a key such as `customerName`, `customer_name` or `Customer Name`."""
    return tuple(word.lower() for word in _KEY_WORD.findall(key))


def cased_like(original: str, word: str) -> str:
    if original.islower() and not original[0].isdigit():
        return word.lower()
    return word.upper() if original.isupper() and len(original) > 1 else word


def nth(choices: tuple[str, ...], number: int) -> str:
    """An endless supply of distinct words: the choices, then the choices with syllables added."""
    rounds, index = divmod(number, len(choices))
    syllables = ("a", "o", "et", "in", "el", "on", "is", "ar", "um", "ey")
    return choices[index] + "".join(syllables[int(digit)] for digit in (str(rounds) if rounds else ""))
