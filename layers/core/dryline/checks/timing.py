"""The checks on a spoken call's timing: replies_within, yields_within and max_silence."""

from collections.abc import Iterator
from statistics import median
from typing import Annotated

from pydantic import Field

from dryline.checks.base import Check, Setup, checks_of
from dryline.checks.evidence import Evidence, Result
from dryline.model.audio import Audio
from dryline.model.values import brief

Seconds = Annotated[float, Field(gt=0, le=300, strict=False, allow_inf_nan=False)]


class _TimingCheck(Check):
    controls = "value"

    def left_out(self, evidence: Evidence) -> str | None:
        return (
            "timing is not checked by text" if evidence.outcome.mode == "chat" and not evidence.outcome.audio else None
        )

    def objections(self, setup: Setup) -> Iterator[str]:
        is_all_timing = all(isinstance(each, _TimingCheck) for each in checks_of(setup.case))
        if setup.mode == "chat" and is_all_timing and not setup.case.rubric:
            yield "this case checks only timing, which text does not have. Add --audio, or choose other cases"


def _seconds(ms: float) -> str:
    return f"{ms / 1000:.2f} s"


def _speech_in(evidence: Evidence, turn: int) -> int | None:
    """The agent's first words in a turn or, with none, the caller's."""
    turns = (each for each in (*evidence.agent_turns, *evidence.caller_turns) if each.number == turn)
    return next((min(each.messages) for each in turns), None)


class RepliesWithin(_TimingCheck):
    """The median of the agent's delays is at most so many seconds. One reply alone strays too much to gate on."""

    kind = "replies_within"
    label = "Replies within so many seconds"
    replies_within: Seconds

    def evaluate(self, evidence: Evidence) -> Result:
        expected, audio = f"the agent replies within {self.replies_within:g} s", evidence.outcome.audio or Audio()
        if not (delays := audio.reply_delays_ms):
            return Result("fail" if audio.unanswered else "error", expected, "no reply could be timed")
        actual = f"the median was {_seconds(median(delays))}, of {', '.join(map(_seconds, delays))}"
        return Result.of(median(delays) <= self.replies_within * 1000, expected, brief(actual))


class YieldsWithin(_TimingCheck):
    """The agent falls quiet within so many seconds of being interrupted."""

    kind = "yields_within"
    label = "Stops within so many seconds of an interruption"
    yields_within: Seconds

    def left_out(self, evidence: Evidence) -> str | None:
        audio = evidence.outcome.audio
        if evidence.outcome.mode != "audio" and audio and not audio.yields_ms:
            return "the vendor's timings show no interruption"
        return super().left_out(evidence)

    def evaluate(self, evidence: Evidence) -> Result:
        expected, audio = f"the agent stops within {self.yields_within:g} s of an interruption", evidence.outcome.audio
        if not (audio and audio.yields_ms):
            return Result("error", expected, "the agent was not speaking when the interruption was due")
        turns = [each.turn for each in audio.sounds if each.kind == "interruption"]
        ms, turn = max(zip(audio.yields_ms, turns, strict=True))
        if audio.ran_out and ms <= self.yields_within * 1000:
            return Result("error", expected, "it came to the end of a sentence by itself. Interrupt a longer one")
        event = next((min(each.messages) for each in evidence.caller_turns if each.number == turn), None)
        began = max(each.start_ms for each in audio.sounds if each.kind == "interruption" and each.turn == turn)
        starts_again = any(began < each.start_ms < began + ms for each in audio.sounds if each.role == "agent")
        actual = "it paused, and then spoke over the caller until" if starts_again else "it spoke on for"
        return Result.of(ms <= self.yields_within * 1000, expected, f"{actual} {_seconds(ms)}", event=event)


class MaxSilence(_TimingCheck):
    """The caller never waits for the agent in silence for longer than so many seconds."""

    kind = "max_silence"
    label = "Is never silent for more than so many seconds"
    max_silence: Seconds

    def evaluate(self, evidence: Evidence) -> Result:
        expected, audio = f"the agent is never silent for over {self.max_silence:g} s", evidence.outcome.audio
        if not (audio and (longest := audio.longest_silence)):
            return Result("error", expected, "no silence could be timed")
        actual, event = f"the longest silence was {_seconds(longest.ms)}", _speech_in(evidence, longest.turn)
        return Result.of(longest.ms <= self.max_silence * 1000, expected, actual, event=event)
