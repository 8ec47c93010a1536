"""Who said what and when on a line, as a timeline and as measurements."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import inf
from typing import Literal

from dryline.audio.line import Line, Span
from dryline.audio.samples import FRAME_MS
from dryline.model.audio import Audio, Sound, SoundKind
from dryline.model.outcome import Attempt, Event, Speech
from dryline.model.trial import Entry
from dryline.speech.timing import measure, reply_delays

_TEXT_LEADS_MS = 300
_TALKS_ON_MS = 1_500  # An agent that goes on for so long past a line is taken to be answering it.
_SHORTEST_WORDS_MS = 500
_PACED_MS = 200  # An agent that sends its sound as it plays is no further ahead.
_STOPS_MS = 1_000  # As tau-voice has it.


@dataclass
class Said:
    text: str
    span: Span
    kind: SoundKind
    is_aside: bool
    """It is not one of the case's own lines."""
    sent_ahead_ms: int


class CallLog:
    def __init__(self, line: Line) -> None:
        self.said: list[Said] = []
        self.thinking: list[int] = []
        """When the caller began to work out its next line. That silence is not the agent's."""
        self.gave_up: list[int] = []
        self.nudges: list[Span] = []
        """What the agent said because our caller was slow."""
        self._line = line
        self._transcribed: list[tuple[Span, str]] = []
        self._unsure: list[Span] = []

    @property
    def lines(self) -> list[Said]:
        """What the caller said that begins a turn."""
        return [each for each in self.said if each.kind != "backchannel"]

    def ms_at(self, moment: float) -> int:
        return round((moment - self._line.started_at) * 1000)

    def turn_of(self, span: Span) -> int:
        return sum(
            each.span.start_ms <= span.start_ms or each.span.end_ms + _TALKS_ON_MS < span.end_ms for each in self.lines
        )

    def utterances(self, sounds: Sequence[Span], ledger: Sequence[Entry]) -> list[Span]:
        """The sounds, joined where neither a turn nor a tool call comes between."""
        joined: list[Span] = []
        calls = [self.ms_at(each.at) for each in ledger]
        for before, sound in pairwise([None, *sounds]):
            assert sound is not None
            is_apart = not before or any(before.start_ms < at <= sound.start_ms for at in calls)
            if before and not is_apart and self.turn_of(joined[-1]) == self.turn_of(sound):
                joined[-1].end_ms = sound.end_ms
            else:
                joined.append(Span(sound.start_ms, sound.end_ms))
        return joined

    def add_transcript(self, span: Span, text: str, *, is_unsure: bool) -> None:
        if span.end_ms - span.start_ms < _SHORTEST_WORDS_MS and is_unsure:
            return  # A beep or a breath, in which a model may hear anything.
        self._transcribed += [(span, text)] if text else []
        self._unsure += [span] if is_unsure else []

    def _vendors_words(self) -> Iterator[tuple[Span, str]]:
        """Each text with its sound. One that had no sound was never heard by the caller."""
        sounds = [(self.turn_of(each), each) for each in self._line.agent_sounds]
        for at, text in self._line.words[:]:
            turn = sum(each.span.end_ms <= at for each in self.lines)
            if its := [each for number, each in sounds if number == turn] or [
                each for _, each in sounds if each.end_ms > at
            ]:
                yield next((each for each in reversed(its) if each.start_ms <= at + _TEXT_LEADS_MS), its[0]), text

    def timeline(self, ledger: Sequence[Entry]) -> list[Event]:
        timed: list[tuple[float, Event]] = [
            (-1, Speech(role="caller", text=each.text, turn=turn)) for turn, each in enumerate(self.lines, 1)
        ]
        delays = {each.turn: each.ms for each in reply_delays(self._sounds())}
        for span, text in (*self._transcribed, *self._vendors_words()):
            turn = self.turn_of(span)
            timed.append((span.start_ms, Speech(role="agent", text=text, turn=turn, latency_ms=delays.pop(turn, None))))
        for each in ledger:
            at = max(self.ms_at(each.at), 0)
            call = Attempt(
                tool=each.tool, args=each.args, id=each.id, turn=self.turn_of(Span(at, at)), result=each.result
            )
            # A transfer is simulated at once, but on a phone the words that announce it are played first.
            timed.append((inf if each.kind == "transfer" and each.ok else at, call))
        return [event for _, event in sorted(timed, key=lambda each: (each[1].turn, each[0]))]

    def _sounds(self) -> list[Sound]:
        def sound(role: Literal["caller", "agent"], span: Span, kind: SoundKind = "speech") -> Sound:
            moment = span if role == "agent" else Span(span.start_ms, span.start_ms)
            end_ms = min(span.end_ms, self._line.now_ms)
            return Sound(role=role, start_ms=span.start_ms, end_ms=end_ms, turn=self.turn_of(moment), kind=kind)

        sounds = [sound("caller", each.span, each.kind) for each in self.said]
        return sorted(
            sounds + [sound("agent", each) for each in self._line.agent_sounds], key=lambda each: each.start_ms
        )

    def measured(self) -> Audio:
        line = self._line
        return measure(self._sounds(), self.thinking, self.gave_up).replace(
            backchannel=next((self._effect_of(each) for each in self.said if each.kind == "backchannel"), None),
            unsure_turns=sorted({*map(self.turn_of, self._unsure)}),
            ran_out=any(self._ran_out(each) for each in self.said if each.kind == "interruption"),
            nudged_turns=sorted({*map(self.turn_of, self.nudges)}),
            recorded_ms=line.now_ms,
            late_frames=round(line.late_frames * FRAME_MS / line.now_ms, 4),
        )

    def _spoken_over(self, said: Said) -> Span:
        return [each for each in self._line.agent_sounds if each.start_ms < said.span.end_ms][-1]

    def _is_taken_back(self, said: Said) -> bool:
        until = self._spoken_over(said).end_ms + _TEXT_LEADS_MS
        return any(said.span.start_ms <= at <= until for at in self._line.cleared_ms)

    def _ran_out(self, said: Said) -> bool:
        """Whether all that the agent went on to say had been sent before the caller spoke, and was left to play."""
        is_all_ahead = self._spoken_over(said).end_ms <= said.span.start_ms + said.sent_ahead_ms + FRAME_MS
        return said.sent_ahead_ms > _PACED_MS and is_all_ahead and not self._is_taken_back(said)

    def _effect_of(self, backchannel: Said) -> str:
        sound = self._spoken_over(backchannel)
        if sound.end_ms > backchannel.span.end_ms + _STOPS_MS:
            return "ignored"
        is_cut = self._is_taken_back(backchannel) or (sound.ends_loud and not self._ran_out(backchannel))
        return "stopped" if is_cut else "unclear"
