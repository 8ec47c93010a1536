"""Two passes over a call: one to learn what is personal, and one to replace it wherever it stands."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import Any
from unicodedata import normalize

from dryline.authoring.personal.base import Edit, Passage, Setting, key_words, tokens
from dryline.authoring.personal.digits import Digits
from dryline.authoring.personal.names import Names
from dryline.authoring.personal.phrases import Emails, Phrases
from dryline.model.base import JsonObject
from dryline.model.locale import Locale
from dryline.model.outcome import Speech
from dryline.model.recorded import RecordedAttempt, RecordedCall, RecordedEvent
from dryline.model.values import json_or_text, to_json

NOT_REPLACED = (
    "a name that no field, title or introduction marks as one, a misheard name, towns, ZIP codes, unit and account "
    "numbers, a street with no word such as Road, a card's expiry and code, and details told in passing, such as a "
    "birth date or health"
)

# Such as `Name: Dana`, `**Name:** Dana`, or a JSON field inside an error message.
_LABELLED = re.compile(
    r"""\b([A-Za-z]\w{0,30}(?: [A-Za-z]\w{0,30}){0,2})[*"']{0,2} ?[:=][*"' ]{0,4}(?=([^"\n;|&(){}*]{1,120}))"""
)
_LOWER = re.compile(r"(?<= )[a-z]+(?=[ ,?!]|\.(?!\w))")
_END_OF_VALUE = re.compile(r"""'(?:[,\s]|$)|,\s*[\w' ]+[:=]|(?<=\w{3})\.(?:\s|$)""")


def scrub(call: RecordedCall, locale: Locale, business: str = "") -> tuple[RecordedCall, Counter[str]]:
    """The call with stand-ins, and how many things of each kind they replace.

    What `business` holds is the business's own, and stays. The prompt and the post-call fields are dropped.
    """
    passages: list[Passage] = []

    def collect(passage: Passage) -> str:
        passages.append(passage)
        return passage.text

    _Walk(collect).call(call)
    passages = list(dict.fromkeys(passages))
    call_words = frozenset(word for text in {each.text for each in passages} for word in tokens(text))
    lower_case = frozenset(word for each in passages if each.speaker == "agent" for word in _LOWER.findall(each.text))
    setting = Setting(locale, business, frozenset(tokens(business)), call_words, lower_case)
    # Where two claim the same text, the earlier wins: an email holds names, and a street may be named after someone.
    names = Names(setting)
    detectors = [Emails(setting, names.stand_ins), Digits(setting), Phrases(setting), names]
    # Fields come first, since they say which word is the surname.
    in_order = sorted(passages, key=lambda each: each.speaker is not None)
    plain = (replace(each, text=normalize("NFKC", each.text)) for each in in_order)
    clues = list(dict.fromkeys(each for passage in plain for each in (passage, *_labelled_values(passage))))
    for detector in detectors:
        detector.study(clues)

    replaced: set[tuple[str, str]] = set()
    rewritten = {}
    for passage in passages:
        edits = _without_overlaps([edit for detector in detectors for edit in detector.edits(passage)])
        replaced.update((edit.kind, edit.identity) for edit in edits)
        rewritten[passage] = _edited(passage.text, edits)
    return _Walk(rewritten.__getitem__).call(call), Counter(kind for kind, _ in sorted(replaced))


def _labelled_values(passage: Passage) -> list[Passage]:
    return [
        Passage(_END_OF_VALUE.split(value)[0].strip(" ,"), key_words(label), frozenset({"argument"}))
        for label, value in dict.fromkeys(_LABELLED.findall(passage.text))
    ]


def _without_overlaps(edits: list[Edit]) -> list[Edit]:
    taken: set[int] = set()
    kept = []
    for edit in edits:
        if taken.isdisjoint(span := range(edit.start, edit.end)):
            taken.update(span)
            kept.append(edit)
    return sorted(kept)


def _edited(text: str, edits: list[Edit]) -> str:
    parts, position = [], 0
    for edit in edits:
        parts += [text[position : edit.start], edit.text]
        position = edit.end
    return "".join(parts) + text[position:]


class _Walk:
    """Passes every text of a call through `change`. JSON is taken apart first, so no change can break it."""

    def __init__(self, change: Callable[[Passage], str]) -> None:
        self._change = change

    def call(self, call: RecordedCall) -> RecordedCall:
        caller = call.caller and self._change(Passage(call.caller, ("phone",)))
        timeline: list[RecordedEvent] = []
        asked = ""
        for event in call.timeline:
            if isinstance(event, Speech):
                passage = Passage(event.text, speaker=event.role, asked=asked if event.role == "caller" else "")
                asked = event.text[-400:] if event.role == "agent" else asked
                timeline.append(event.replace(text=self._change(passage)))
            else:
                timeline.append(self._attempt(event) if isinstance(event, RecordedAttempt) else event)
        variables = self._arguments(call.variables, ())
        dropped = {"prompt": "", "post_call": None, "recording_url": None}
        return call.replace(caller=caller, timeline=timeline, variables=variables, **dropped)

    def _attempt(self, attempt: RecordedAttempt) -> RecordedAttempt:
        tool = key_words(attempt.tool)
        return attempt.replace(
            args=self._arguments(attempt.args, tool),
            sent=attempt.sent and self._arguments(attempt.sent, tool),
            result=attempt.result and self._value(attempt.result, (), frozenset(tool)),
            destination=attempt.destination and self._change(Passage(attempt.destination)),
        )

    def _arguments(self, arguments: JsonObject, tool: tuple[str, ...]) -> JsonObject:
        """Change the values of arguments. Their names belong to the tool or the prompt, so they stay."""
        around = _words_around(arguments, (*tool, "argument"))
        return {name: self._value(value, key_words(name), around) for name, value in arguments.items()}

    def _value(self, value: Any, key: tuple[str, ...], around: frozenset[str]) -> Any:
        if isinstance(value, dict):
            around = _words_around(value, key or tuple(around))
            return {
                self._change(Passage(name, is_key=True)): self._value(child, key_words(name), around)
                for name, child in value.items()
            }
        if isinstance(value, list):
            return [self._value(child, key, around) for child in value]
        if type(value) is int and value >= 1000:
            changed = self._change(Passage(str(value), key, around))
            return int(changed) if changed.isdigit() else changed
        if not isinstance(value, str):
            return value
        if value.lstrip().startswith(("{", "[", '"')) and (data := json_or_text(value)) is not value:
            changed = self._value(data, key, around)
            return value if changed == data else to_json(changed)
        return self._change(Passage(value, key, around))


def _words_around(fields: JsonObject, enclosing: tuple[str, ...]) -> frozenset[str]:
    return frozenset(word for name in fields for word in key_words(name)).union(enclosing)
