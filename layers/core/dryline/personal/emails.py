"""Email addresses, written or spoken. A spoken one gets the stand-in of the written one that it sounds like."""

import re
from collections.abc import Callable, Iterator, Mapping
from difflib import SequenceMatcher
from itertools import islice, takewhile

from dryline.personal.base import TOKEN, Detector, Passage, Replacement, Setting, tokens
from dryline.personal.words import GRAMMAR, NUMBER_WORDS, fold, word_set
from dryline.speech.numerals import with_digits
from dryline.speech.tokens import plain

_WRITTEN = re.compile(r"(?<![\w.+-])[\w.+'-]{1,64}(?<!')(?:@|%40)[\w-]{1,63}(?:\.[\w-]{1,63}){0,6}\.[A-Za-z]{2,24}")
_DOMAIN = re.compile(
    r",? (?:at|arroba),? ((?:[\w-]{1,63} ){0,3}?[\w-]{1,63}(?:(?: dot | punto |\.)[a-z]{2,24}){1,3})\b", re.IGNORECASE
)
_SYMBOLS = word_set("dot underscore dash hyphen punto guion bajo period")
_MOST_WORDS = 20
_ALIKE = 0.7


class Emails(Detector):
    def __init__(self, setting: Setting, names: Mapping[str, str], digits: Callable[[str], str]) -> None:
        super().__init__(setting)
        own = f"{setting.business.text} {setting.named.text}"
        self._kept = {address for _, _, address in _written(own)} if "@" in own else set()
        self._names, self._digits = names, digits
        self._found: dict[str, str] = {}
        """Each written address, with how its first part sounds."""
        self._stand_ins: dict[str, str] = {}
        self._issued: set[str] = set()

    def learn(self, passage: Passage) -> None:
        self._found |= {address: _sound(address.split("@")[0]) for _, _, address in _written(passage.text)}

    def _stand_in(self, address: str) -> str:
        """An email's stand-in. One made of a name follows that name, since agents work out one from the other."""
        if address not in self._stand_ins:
            local = address.split("@")[0]
            words = [word for word in tokens(local) if not word.isdigit() or len(word) > 4]
            made = TOKEN.sub(lambda word: self._names.get(fold(word[0]), word[0]).lower(), local)
            made = re.sub(r"\d{3,}", lambda found: self._digits(found[0]), made)
            if not words or not all(word in self._names for word in words) or made in self._issued:
                made = f"fictional{len(self._issued) + 1}"
            self._issued.add(made)
            self._stand_ins[address] = f"{made}@example.com"
        return self._stand_ins[address]

    def replacements(self, passage: Passage) -> Iterator[Replacement]:
        for start, end, address in (*_written(passage.text), *self._spoken(passage)):
            if address not in self._kept:
                stand_in, encoded = self._stand_in(address), "%40" in passage.text[start:end]
                yield Replacement(start, end, stand_in.replace("@", "%40") if encoded else stand_in, "email", address)

    def _spoken(self, passage: Passage) -> Iterator[tuple[int, int, str]]:
        text = passage.text
        for domain in _DOMAIN.finditer(text) if passage.speaker else ():
            words = [*re.compile(r"\S+").finditer(text, max(domain.start() - 200, 0), domain.start())][-_MOST_WORDS:]
            sounds = {word.start(): _sound(text[word.start() : domain.start()]) for word in words}
            known = {address: _sound(address.split("@")[0]) for address in self._kept} | self._found
            fits = (
                (SequenceMatcher(None, said, written).ratio(), -start, address)
                for start, said in sounds.items()
                for address, written in islice(known.items(), _MOST_WORDS)
            )
            likeness, start, address = max(fits, default=(0, 0, ""))
            if likeness >= _ALIKE:
                yield -start, domain.end(), address
            # "I looked at example dot com" is no address, so one that is only spoken needs a word about email.
            elif words and re.search("(?i)mail|correo|yahoo|outlook|icloud", passage.asked + text):
                own = [*takewhile(_may_be_in_an_address, reversed(words[:-1]))]
                start = (own or words)[-1].start()
                yield start, domain.end(), f"{sounds[start]}@{_sound(domain[1])}"


def _may_be_in_an_address(word: re.Match[str]) -> bool:
    said = fold(word[0]).strip(",")
    is_plain = re.split("['’]", said)[0] in GRAMMAR - NUMBER_WORDS or "mail" in said or said == "correo"
    return len(said) == 1 or not (is_plain or word[0][-1] in ".?!,:")


def _sound(text: str) -> str:
    return "".join(word for word in tokens(with_digits(plain(text))) if word not in _SYMBOLS)


def _written(text: str) -> Iterator[tuple[int, int, str]]:
    for found in _WRITTEN.finditer(text) if "@" in text or "%40" in text else ():
        address = found[0].lstrip("'")
        yield found.end() - len(address), found.end(), address.lower().replace("%40", "@")
