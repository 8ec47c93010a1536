"""Email addresses, written or spoken."""

import re
from collections.abc import Iterator, Mapping

from dryline.authoring.personal.base import TOKEN, Detector, Edit, Passage, Setting, fold, tokens

_WRITTEN = re.compile(r"(?<![\w.+-])[\w.+'-]{1,64}(?<!')(?:@|%40)[\w-]{1,63}(?:\.[\w-]{1,63}){0,6}\.[A-Za-z]{2,24}")
_SPOKEN = re.compile(
    r"\b[\w.-]{1,64}(?: (?:dot|underscore|dash) \w{1,64}){0,4}(?: \d{1,6})?"
    r" at [\w-]{1,63}(?:(?: dot |\.)[a-z]{2,24}){1,3}",
    re.IGNORECASE,
)
_SYMBOLS = {" dot ": ".", " underscore ": "_", " dash ": "-", " at ": "@", "%40": "@", " ": ""}


class Emails(Detector):
    def __init__(self, setting: Setting, names: Mapping[str, str]) -> None:
        super().__init__(setting)
        self._kept = {address for _, _, address in _written(setting.business)}
        self._names = names
        self._found: set[str] = set()
        self._stand_ins: dict[str, str] = {}
        self._issued: set[str] = set()

    def learn(self, passage: Passage) -> None:
        found = list(_written(passage.text))
        # "I looked at example dot com" is no address, so a spoken one needs a word about email.
        if passage.speaker and "mail" in (passage.asked + passage.text).lower():
            found += _spoken(passage.text)
        self._found |= {address for _, _, address in found} - self._kept

    def _stand_in(self, address: str) -> str:
        """An address made of a name follows that name, since agents work out one from the other."""
        if address not in self._stand_ins:
            local = address.split("@")[0]
            words = [word for word in tokens(local) if not word.isdigit() or len(word) > 4]
            made = TOKEN.sub(lambda word: self._names.get(fold(word[0]), word[0]).lower(), local)
            if not words or not all(word in self._names for word in words) or made in self._issued:
                made = f"fictional{len(self._issued) + 1}"
            self._issued.add(made)
            self._stand_ins[address] = f"{made}@example.com"
        return self._stand_ins[address]

    def edits(self, passage: Passage) -> Iterator[Edit]:
        for start, end, address in (*_written(passage.text), *_spoken(passage.text)):
            if address in self._found:
                stand_in, encoded = self._stand_in(address), "%40" in passage.text[start:end]
                yield Edit(start, end, stand_in.replace("@", "%40") if encoded else stand_in, "email", address)


def _written(text: str) -> Iterator[tuple[int, int, str]]:
    for found in _WRITTEN.finditer(text) if "@" in text or "%40" in text else ():
        address = found[0].lstrip("'")
        yield found.end() - len(address), found.end(), _plain(address)


def _spoken(text: str) -> Iterator[tuple[int, int, str]]:
    for found in _SPOKEN.finditer(text) if " at " in text.lower() else ():
        yield found.start(), found.end(), _plain(found[0])


def _plain(address: str) -> str:
    address = address.lower()
    for spoken, symbol in _SYMBOLS.items():
        address = address.replace(spoken, symbol)
    return address
