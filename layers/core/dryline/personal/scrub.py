"""Two passes over a call: one to learn what is personal, and one to replace it wherever it stands."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, Literal, NamedTuple
from unicodedata import normalize

from dryline.model.base import JsonObject
from dryline.model.locale import Locale
from dryline.model.outcome import Speech
from dryline.model.recorded import RecordedAttempt, RecordedCall, RecordedEvent
from dryline.model.values import json_or_text, to_json
from dryline.personal.base import Detector, OwnWords, Passage, Replacement, Setting, key_words, tokens, words_in
from dryline.personal.dates import BirthDates
from dryline.personal.dictation import digits_of, runs_in
from dryline.personal.emails import Emails
from dryline.personal.kinds import CARD_DATA, last_kind_in
from dryline.personal.names import Names
from dryline.personal.numbers import Numbers
from dryline.personal.passwords import Passwords
from dryline.personal.streets import Streets
from dryline.personal.words import fold, is_also_a_name, is_ordinary, reads_as_spanish

NOT_REPLACED = (
    "ZIP codes and large towns, the year of a birth date, a name that is also an ordinary word where nothing marks it "
    "as one, and details told in ordinary words, such as health"
)
_MOST_UNKNOWN = 0.4  # Of a call's words. With more, it is in a language whose ordinary words are not known.
_COORDINATES = {(each,) for each in ("lat", "lng", "lon", "long", "latitude", "longitude", "coordinates")}
_NO_YEAR = 2026

# Such as `Name: Dana`, `**Name:** Dana`, or a JSON field inside an error message.
_LABELLED = re.compile(
    r"""\b([A-Za-z]\w{0,30}(?: [A-Za-z]\w{0,30}){0,2})[*"']{0,2} ?[:=][*"' ]{0,4}(?=([^"\n;|&(){}*]{1,120}))"""
)
_STILL_DICTATING = re.compile(r"(?i)\b(?:again|repeat|rest|d[ií]git\w*|mishear\w*|repet\w+|repit\w+|numbers)\b")
_LOWER = re.compile(r"(?<= )[a-z]+(?=[ ,?!]|\.(?!\w))")
_END_OF_VALUE = re.compile(r"""'(?:[,\s]|$)|,\s*[\w' ]+[:=]|(?<=\w{3})\.(?:\s|$)""")


class Scrubbed(NamedTuple):
    call: RecordedCall
    replaced: Counter[str]
    """How many things of each kind have stand-ins."""
    originals: frozenset[str]
    """The words and numbers that were replaced."""

    def is_personal(self, label: str) -> bool:
        """Whether a label, such as a file's name, could say who called."""
        if label == self.call.id or re.fullmatch(r"(?:\w+[_-])?[0-9a-f]{8}(?:-?[0-9a-f]{4}){3}-?[0-9a-f]{12}", label):
            return False
        words = [fold(word) for word in key_words(label)]
        numbers = [digits_of(run) for run in runs_in(re.sub(r"20\d\d-?\d\d-?\d\d(?:[T_ -][\d_-]{4,8})?", "", label))]
        is_unknown = any(len(word) > 3 and word.isalpha() and not is_ordinary(word, True) for word in words)
        return (
            is_unknown
            or any(len(each) >= 7 for each in numbers)
            or any(len(each) > 2 and each in self.originals for each in (*words, *numbers))
        )


def scrub(
    call: RecordedCall,
    locale: Locale,
    business: OwnWords | None = None,
    *,
    named: OwnWords | None = None,
    only_cards: bool = False,
) -> Scrubbed:
    """The call with a stand-in for whatever could identify someone, or with `only_cards` for card data alone."""
    passages: dict[Passage, None] = {}
    _Walk(lambda passage: passages.setdefault(passage) or passage.text).call(call)
    setting = _setting(call, [*passages], locale, business or OwnWords(), named or OwnWords())
    # Where two claim the same text, the earlier wins: an email holds names, and a street may be named after someone.
    names, numbers = Names(setting), Numbers(setting)
    others = [
        Emails(setting, names.stand_ins, numbers.stand_in),
        Passwords(setting),
        BirthDates(setting),
        numbers,
        Streets(setting),
        names,
    ]
    detectors: list[Detector] = [numbers] if only_cards else others
    # Fields come first, since they say which word is the surname.
    in_order = sorted(passages, key=lambda each: each.speaker is not None)
    composed = (each._replace(text=normalize("NFKC", each.text)) for each in in_order)
    clues = list(dict.fromkeys(each for passage in composed for each in (passage, *_labelled_values(passage.text))))
    for detector in detectors:
        detector.study(clues)

    replaced: set[tuple[str, str]] = set()
    rewritten = {}
    for passage in passages:
        replacements = _without_overlaps(
            [replacement for detector in detectors for replacement in detector.replacements(passage)]
        )
        replacements = [replacement for replacement in replacements if replacement.kind in CARD_DATA or not only_cards]
        replaced.update((replacement.kind, replacement.identity) for replacement in replacements)
        rewritten[passage] = _edited(passage.text, replacements)
    kinds, originals = Counter(kind for kind, _ in sorted(replaced)), frozenset(each for _, each in replaced)
    return Scrubbed(_Walk(rewritten.__getitem__).call(call), kinds, originals)


def _setting(
    call: RecordedCall, passages: Sequence[Passage], locale: Locale, business: OwnWords, named: OwnWords
) -> Setting:
    call_words = frozenset[str]().union(*(words_in(each.text) for each in passages))
    lower_case = frozenset(word for each in passages if each.speaker == "agent" for word in _LOWER.findall(each.text))
    if not any(each.speaker == "agent" and not each.text.islower() for each in passages):
        lower_case = frozenset()
    said = [word for each in passages if each.speaker for word in tokens(each.text) if word.isalpha()]
    is_spanish = reads_as_spanish(said)
    is_other = len(said) > 20 and sum(not is_ordinary(word, is_spanish) for word in said) > _MOST_UNKNOWN * len(said)
    keys = {each.key for each in passages if not any(map(str.isdigit, each.key))}
    fields = frozenset(word for key in keys for word in key if not is_also_a_name(word))
    year = call.started_at.year if call.started_at else _NO_YEAR
    language: Literal["english", "spanish", "other"] = "other" if is_other else "spanish" if is_spanish else "english"
    return Setting(locale, business, named, call_words, lower_case, fields, year, language)


@lru_cache(maxsize=4096)
def _labelled_values(text: str) -> list[Passage]:
    if ":" not in text and "=" not in text:
        return []
    return [
        Passage(_END_OF_VALUE.split(value)[0].strip(" ,"), key_words(label), frozenset({"argument"}))
        for label, value in dict.fromkeys(_LABELLED.findall(text))
    ]


def _without_overlaps(replacements: list[Replacement]) -> list[Replacement]:
    taken: set[int] = set()
    kept = []
    for replacement in replacements:
        if taken.isdisjoint(span := range(replacement.start, replacement.end)):
            taken.update(span)
            kept.append(replacement)
    return sorted(kept)


def _edited(text: str, replacements: list[Replacement]) -> str:
    parts, position = [], 0
    for replacement in replacements:
        parts += [text[position : replacement.start], replacement.text]
        position = replacement.end
    return "".join(parts) + text[position:]


class _Walk:
    """Passes every text of a call through `change`. JSON is taken apart first, so no change can break it."""

    def __init__(self, change: Callable[[Passage], str]) -> None:
        self._change = change

    def call(self, call: RecordedCall) -> RecordedCall:
        caller = call.caller and self._change(Passage(call.caller, ("phone",)))
        timeline: list[RecordedEvent] = []
        asked, topic = "", ""
        for event in call.timeline:
            if isinstance(event, Speech):
                passage = Passage(event.text, speaker=event.role, asked=asked, topic=topic)
                timeline.append(event.replace(text=self._change(passage)))
                asked = event.text[-400:] if event.role == "agent" else asked
                # An agent's "Go ahead" or "And the rest?" keeps the topic, and another question ends it.
                goes_on = event.role == "caller" or len(event.text.split()) <= 8 or "?" not in event.text
                goes_on = goes_on or _STILL_DICTATING.search(event.text) is not None
                topic = last_kind_in(event.text[-400:]) or (topic if goes_on else "")
            else:
                timeline.append(self._attempt(event) if isinstance(event, RecordedAttempt) else event)
        return call.replace(
            caller=caller,
            timeline=timeline,
            variables=self._arguments(call.variables, ()),
            prompt=call.prompt and self._change(Passage(call.prompt)),
            post_call=call.post_call and self._arguments(call.post_call, ()),
        )

    def _attempt(self, attempt: RecordedAttempt) -> RecordedAttempt:
        tool = key_words(attempt.tool)
        return attempt.replace(
            args=self._arguments(attempt.args, tool),
            sent=attempt.sent and self._arguments(attempt.sent, tool),
            result=attempt.result and self._value(attempt.result, (), frozenset(tool)),
            unreadable=attempt.unreadable and self._change(Passage(attempt.unreadable)),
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
        if type(value) is int and value >= 0:
            changed = self._change(Passage(str(value), key, around, is_number=True))
            return int(changed) if changed.isdigit() else changed
        if isinstance(value, float) and key[-1:] in _COORDINATES:
            changed = self._change(Passage(f"{value:.6f}", key))
            return value if changed == f"{value:.6f}" else float(round(value))
        if not isinstance(value, str):
            return value
        if value.lstrip().startswith(("{", "[", '"')) and (data := json_or_text(value)) is not value:
            changed = self._value(data, key, around)
            return value if changed == data else to_json(changed)
        return self._change(Passage(value, key, around))


def _words_around(fields: JsonObject, enclosing: tuple[str, ...]) -> frozenset[str]:
    return frozenset(word for name in fields for word in key_words(name)).union(enclosing)
