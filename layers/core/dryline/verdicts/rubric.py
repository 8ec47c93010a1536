"""The `said` findings: the judge's answers on the rubric, believed only as far as their quotes are found."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from dryline.checks.evidence import Call, Evidence, Turn
from dryline.model.base import JsonObject
from dryline.model.outcome import Finding, Opinion, Quote, RubricAnswer, Verdict
from dryline.model.values import brief, to_json
from dryline.speech.matching import contains

_LONGEST_RESULT = 8_000
_GAP = re.compile(r"\[?(?:\.\.\.|…)\]?")
_WORD = re.compile(r"[^\W_]+")


class Weighed(NamedTuple):
    status: Verdict | Literal["note"]
    actual: str
    event: int | None = None


def rubric_findings(rubric: Sequence[str], opinion: Opinion, evidence: Evidence) -> list[Finding]:
    findings = []
    for number, line in enumerate(rubric, 1):
        status, actual, event = weigh(opinion.answers_to(number), evidence)
        turn = None if event is None else evidence.outcome.timeline[event].turn
        subject = f"did not arise: {line}" if status == "note" else line
        findings.append(
            Finding(about="said", status=status, subject=subject, expected=line, actual=actual, turn=turn, event=event)
        )
    return findings


def weigh(answers: list[RubricAnswer], evidence: Evidence) -> Weighed:
    """What the judge's answers on one line come to."""
    if len({answer.verdict for answer in answers}) != 1:
        return Weighed("error", "the judge contradicted itself" if answers else "the judge left this line out")
    answer = answers[0]
    if answer.verdict == "unsure":
        return Weighed("error", f"the judge was unsure: {answer.reason}")
    if not answer.quotes and not answer.reason.strip():
        return Weighed("error", "the judge gave neither a quote nor a reason")
    if answer.verdict == "did_not_arise":
        return Weighed("note", answer.reason)
    sources = []
    for quote in answer.quotes:
        if (source := locate(quote, evidence)) is None:
            return Weighed("error", f'the judge quoted "{brief(quote.text)}", which is not in the conversation')
        sources.append((source, quote))
    agents = [each for each in sources if each[0].is_agents]
    if answer.verdict == "pass" and not agents and not answer.about_absence:
        return Weighed(
            "error", "the judge passed this line without quoting anything that the caller heard the agent say"
        )
    if not sources:
        return Weighed(answer.verdict, answer.reason)
    source, quote = (agents or sources)[0]
    return Weighed(answer.verdict, f'{answer.reason} ("{brief(quote.text)}")', source.event)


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
    """Find a quote. It may leave words out with "...", and each of its parts must be there."""
    found = [_locate(Quote(message=quote.message, text=part), evidence) for part in _parts(quote.text)]
    sources = [each for each in found if each]
    if not sources or len(sources) < len(found):
        return None
    return next((each for each in sources if each.is_agents), sources[0])


def place_in_speech(quote: Quote, turns: list[Turn]) -> int | None:
    """Where a quote was said: in the message that the judge numbered, if it is there, or else last."""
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
