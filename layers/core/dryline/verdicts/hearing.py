"""What sound adds to a verdict: what the agent misheard, what we may have misheard, and how it shared the line."""

import re
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher

from dryline.checks.base import Check
from dryline.checks.evidence import Evidence, Result
from dryline.checks.speech import NeverSays, Says
from dryline.model.audio import Audio
from dryline.model.case import Case
from dryline.model.outcome import Finding
from dryline.model.values import as_text, counted, leaves, to_json
from dryline.speech.tokens import tokens_of
from dryline.verdicts.claims import write_attempts

_DOUBT = "our own transcription of the agent is in doubt"
_SLOW = "our own caller was so slow that the agent spoke up again"
_ALIKE = 0.75
_LONGEST_VALUE = 200


def allowing_for_our_ears(check: Check, result: Result, evidence: Evidence) -> Result:
    """A check on words, which cannot fail the agent for what we may have misheard, or provoked."""
    audio = evidence.outcome.audio
    if not (audio and isinstance(check, Says | NeverSays)):
        return result
    turn = None if result.event is None else evidence.outcome.timeline[result.event].turn
    if result.status == "fail" and turn in audio.nudged_turns:
        return Result("error", result.expected, f"{result.actual}, in a turn where {_SLOW}", event=result.event)
    if not audio.transcribed:
        return result
    if audio.unsure_turns and turn in (None, *audio.unsure_turns) and (result.status == "fail" or turn is None):
        return Result("error", result.expected, f"{result.actual}, but {_DOUBT}", event=result.event)
    if isinstance(check, Says) and result.status == "fail" and result.event is None and isinstance(check.says, str):
        for each in evidence.agent_turns:
            if near := _spelt_otherwise(check.says, each.text):
                return Result("error", result.expected, f'we heard "{near}", so {_DOUBT}', event=min(each.messages))
    return result


def _spelt_otherwise(phrase: str, text: str) -> str | None:
    """Words that differ from a phrase only in the spelling of a name."""
    names = {word.casefold() for word in re.findall(r"\b[A-Z][a-z]{2,}", phrase)}
    wanted, heard = ([token.text for token in tokens_of(each)] for each in (phrase, text))
    for start in range(len(heard) - len(wanted) + 1 if names else 0):
        pairs = zip(wanted, words := heard[start : start + len(wanted)], strict=True)
        if all(one == other or (one in names and _likeness(one, other) >= _ALIKE) for one, other in pairs):
            return " ".join(words)
    return None


def unless_misheard(findings: list[Finding], evidence: Evidence) -> list[Finding]:
    """The findings on the agent's words, with no failure that rests on a doubtful transcript."""
    unsure = evidence.outcome.audio.unsure_turns if evidence.outcome.audio else []
    return [
        each.replace(status="error", actual=f"{each.actual}, but {_DOUBT}", irreversible=False)
        if unsure and each.status == "fail" and each.turn in (None, *unsure)
        else each
        for each in findings
    ]


def audio_findings(case: Case, evidence: Evidence, *, has_failed: bool) -> Iterator[Finding]:
    audio = evidence.outcome.audio
    if audio is None or not evidence.outcome.config:
        return
    if evidence.outcome.mode == "audio":
        yield from _misheard(case, evidence, audio)
        yield from _manners(case, audio)
    for turn in audio.unsure_turns:
        # After a failed write, words that we cannot make out could be a false claim.
        is_risky = any(not each.ok and (each.turn or 0) <= turn for each in write_attempts(evidence))
        yield Finding(
            about="said",
            status="error" if is_risky else "note",
            subject=_DOUBT,
            actual="listen to the recording",
            turn=turn,
        )
    if has_failed and (text := audio.by_text):
        subject = "by text, this case passes" if text.status == "pass" else "this case fails by text too"
        yield _note(subject, f"on config {text.config}, in run {text.run}")


def _note(subject: str, actual: str, turn: int | None = None) -> Finding:
    return Finding(about="did", status="note", subject=subject, actual=actual, turn=turn)


def _manners(case: Case, audio: Audio) -> Iterator[Finding]:
    for turn in audio.talk_overs[:1]:
        yield _note("the agent talked over the caller", f"in {counted(len(audio.talk_overs), 'turn')}", turn)
    for turn in audio.nudged_turns[:1]:
        yield _note(_SLOW, "a faster caller or speech model would avoid that", turn)
    if case.audio and case.audio.interrupt and not audio.yields_ms:
        yield _note("the interruption cut into nothing", "the agent was not speaking when it was due")
    turn_of_murmur = next((each.turn for each in audio.sounds if each.kind == "backchannel"), None)
    if audio.backchannel == "stopped":
        stopped = _note("a backchannel stopped the agent", "it broke off its reply", turn_of_murmur)
        yield stopped.replace(status="fail", expected="the agent speaks on through a sound of listening")
    elif audio.backchannel == "unclear" or (audio.backchannel is None and case.audio and case.audio.backchannel):
        yield _note("the backchannel proved nothing", "the reply ended too soon. Choose a longer one", turn_of_murmur)


def _misheard(case: Case, evidence: Evidence, audio: Audio) -> Iterator[Finding]:
    """The numbers and names that came out a little different from how the caller said them, and from nowhere else."""
    said = _details(" ; ".join(each.text for each in evidence.caller_turns))
    known = {token.text for each in evidence.caller_turns for token in tokens_of(each.text)}
    known |= {token.text for token in tokens_of(to_json(case.context.as_written()))} | said.keys()
    told = set[str]()

    def slips(texts: Iterable[str]) -> Iterator[tuple[str, str]]:
        got = {key: shown for text in texts for key, shown in _details(text).items()}
        for key in (key for key in got if key not in known):
            alike = (each for each in said if each not in got and each not in told and _is_a_slip(each, key))
            if meant := next(alike, None):
                told.add(meant)
                yield said[meant], got[key]

    for call in evidence.calls:
        for meant, got in slips(as_text(value)[:_LONGEST_VALUE] for _, value in leaves(call.args)):
            yield _note("the agent misheard", f"the caller said {meant}, and {call.tool} got {got}", call.turn)
        known |= (
            _details(call.entry.result[:10_000]).keys() - _details(to_json(call.args)).keys() if call.entry else set()
        )
    for meant, got in slips(audio.heard):
        yield _note("the agent misheard", f"the caller said {meant}, and its transcriber heard {got}")


def _details(text: str) -> dict[str, str]:
    """The numbers and names in a text, each as it is compared and as it is shown."""
    numbers = {
        token.text[-10:]: token.text for token in tokens_of(text) if token.text.isdecimal() and len(token.text) > 2
    }
    return numbers | {name.casefold(): name for name in re.findall(r"\b[A-Z][a-z]{3,}\b", text)}


def _is_a_slip(meant: str, got: str) -> bool:
    if meant.isdecimal() and len(meant) == len(got):
        return sum(one != other for one, other in zip(meant, got, strict=True)) <= max(1, len(meant) * 2 // 5)
    return meant.isdecimal() == got.isdecimal() and _likeness(meant, got) >= _ALIKE


def _likeness(one: str, other: str) -> float:
    return SequenceMatcher(None, one, other).ratio()
