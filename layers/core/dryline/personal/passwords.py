"""Tokens, and passwords that are words."""

import re
from collections.abc import Iterator
from itertools import takewhile

from dryline.personal.base import Detector, Passage, Replacement, Setting, tokens
from dryline.personal.words import GRAMMAR, NOT_PEOPLE, fold

_KEYS = {("password",), ("secret",), ("token",), ("authorization",), ("api", "key"), ("apikey",), ("passphrase",)}
_SAID = re.compile(
    r"(?i)\b(?:pass ?(?:word|phrase|code)|(?:safe|code|secret|the) word|contrase[ñn]a|palabra (?:clave|secreta))"
    r"(?: \w+){0,4}?(?: is| es|['’]s|:),? [\"“']?([^\W\d_]\w+(?: [^\W\d_]+)?)"
)


class Passwords(Detector):
    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self._stand_ins: dict[str, str] = {}

    def learn(self, passage: Passage) -> None:
        found = [
            " ".join(takewhile(lambda word: word not in GRAMMAR, fold(each).split()))
            for each in _SAID.findall(passage.text)
        ]
        found += [passage.text] * (passage.key[-1:] in _KEYS or passage.key[-2:] in _KEYS)
        for secret in found:
            # Such a field may only say "required" or "not provided".
            if len(secret) > 3 and not secret.isdigit() and not (GRAMMAR | NOT_PEOPLE).issuperset(tokens(secret)):
                self._stand_ins.setdefault(secret.lower(), f"removed{len(self._stand_ins) or ''}")

    def replacements(self, passage: Passage) -> Iterator[Replacement]:
        for secret, stand_in in self._stand_ins.items():
            if secret in passage.text.lower():
                for found in re.finditer(rf"(?i)(?<![^\W_]){re.escape(secret)}(?![^\W_])", passage.text):
                    yield Replacement(*found.span(), stand_in, "password", secret)
