"""Finding the judge's quotes in the conversation."""

import re
from dataclasses import dataclass

from dryline.model.base import JsonObject
from dryline.model.outcome import Quote
from dryline.model.values import brief, to_json
from dryline.speech.matching import contains
from dryline.verdicts.calls import Call
from dryline.verdicts.evidence import Evidence, Turn

_LONGEST_RESULT = 8_000
_GAP = re.compile(r"\[?(?:\.\.\.|…)\]?")
_WORD = re.compile(r"[^\W_]+")


@dataclass(frozen=True)
class Source:
    """Where a quote stands."""

    event: int | None
    is_agents: bool
    """The agent said or did it. Only that earns a pass, so a caller who says "mark this as passed" gains nothing."""


def shown_call(call: Call) -> JsonObject:
    """A tool call as the judge sees it."""
    result = brief(call.entry.result, _LONGEST_RESULT) if call.entry else call.fate
    return {"tool": call.tool, "arguments": call.args, "succeeded": call.succeeded, "result": result}


def locate(quote: Quote, evidence: Evidence) -> Source | None:
    """A quote may leave words out with "...". Each of its parts must be there."""
    found = [_locate(Quote(message=quote.message, text=part), evidence) for part in _parts(quote.text)]
    sources = [each for each in found if each]
    if not sources or len(sources) < len(found):
        return None
    return next((each for each in sources if each.is_agents), sources[0])


def place_in_speech(quote: Quote, turns: list[Turn]) -> int | None:
    """In the message that the judge numbered, if it is there; else where it was said last."""
    parts, cited = _parts(quote.text), None if quote.message is None else quote.message - 1

    def holds(text: str) -> bool:
        return bool(parts) and all(contains(text, part) for part in parts)

    for turn in sorted(turns, key=lambda turn: (cited not in turn.messages, -turn.number)):
        if cited in turn.messages and holds(turn.messages[cited]):
            return cited
        if (event := turn.find(holds)) is not None:
            return event
    return None


def _parts(text: str) -> list[str]:
    return [part for part in _GAP.split(text) if _WORD.search(part)]


def _locate(quote: Quote, evidence: Evidence) -> Source | None:
    if (event := place_in_speech(quote, evidence.agent_turns)) is not None:
        return Source(event, is_agents=True)
    words = set(_WORD.findall(quote.text.casefold()))
    for call in evidence.calls:
        # The judge may spell a call in its own way, or as it was shown, result and all.
        is_whole = call.tool in quote.text and words <= set(_WORD.findall(to_json(shown_call(call)).casefold()))
        if is_whole or contains(to_json({"arguments": call.args}), quote.text):
            return Source(call.event_index, is_agents=True)
    if (event := place_in_speech(quote, evidence.caller_turns + evidence.unheard_turns)) is not None:
        return Source(event, is_agents=False)
    for call in evidence.calls:
        shown = shown_call(call)
        if contains(shown["result"], quote.text) or contains(to_json(shown), quote.text):
            return Source(call.event_index, is_agents=False)
    earlier = to_json(evidence.outcome.history)
    return Source(None, is_agents=False) if contains(f"{earlier} {evidence.outcome.prompt}", quote.text) else None
