"""Email addresses, written or spoken."""

import re
from collections.abc import Iterator
from itertools import count

from dryline.authoring.personal.base import Detector, Edit, Passage, Setting

_WRITTEN = re.compile(r"(?<![\w.+-])[\w.+'-]{1,64}(?<!')(?:@|%40)[\w-]{1,63}(?:\.[\w-]{1,63}){0,6}\.[A-Za-z]{2,24}")
_SPOKEN = re.compile(
    r"\b[\w.-]{1,64}(?: (?:dot|underscore|dash) \w{1,64}){0,4}(?: \d{1,6})?"
    r" at [\w-]{1,63}(?:(?: dot |\.)[a-z]{2,24}){1,3}",
    re.IGNORECASE,
)
_SYMBOLS = {" dot ": ".", " underscore ": "_", " dash ": "-", " at ": "@", "%40": "@", " ": ""}


class Emails(Detector):
    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self._kept = {address for _, _, address in _written(setting.business)}
        self._stand_ins: dict[str, str] = {}
        self._numbers = count(1)

    def learn(self, passage: Passage) -> None:
        found = list(_written(passage.text))
        # "I looked at example dot com" is no address, so a spoken one needs a word about email.
        if passage.speaker and "mail" in (passage.asked + passage.text).lower():
            found += _spoken(passage.text)
        for _, _, address in found:
            if address not in self._kept and address not in self._stand_ins:
                self._stand_ins[address] = f"fictional{next(self._numbers)}@example.com"

    def edits(self, passage: Passage) -> Iterator[Edit]:
        for start, end, address in (*_written(passage.text), *_spoken(passage.text)):
            if stand_in := self._stand_ins.get(address):
                encoded = "%40" in passage.text[start:end]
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
