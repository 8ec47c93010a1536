"""Delays, talk-over and dead air, from who made a sound when."""

from collections.abc import Collection, Iterable, Iterator, Sequence

from dryline.model.audio import Audio, Delay, Sound
from dryline.model.outcome import Speech

_SHORTEST_TALK_OVER_MS = 200


def measure(sounds: Sequence[Sound], thinking: Collection[int] = (), gave_up: Collection[int] = ()) -> Audio:
    """Measure a call, given the moments at which the caller began `thinking`, or `gave_up` waiting."""
    sounds = sorted(sounds, key=lambda each: each.start_ms)
    agent = [each for each in sounds if each.role == "agent"]
    lines = [each for each in sounds if each.role == "caller" and each.kind != "backchannel"]
    return Audio(
        sounds=sounds,
        reply_delays_ms=[each.ms for each in reply_delays(sounds)],
        yields_ms=[
            max([line.start_ms, *(each.end_ms for each in agent if each.start_ms < line.end_ms)]) - line.start_ms
            for line in lines
            if line.kind == "interruption"
        ],
        talk_overs=[line.turn for line in lines if any(_talks_over(each, line) for each in agent)],
        unanswered=[sum(line.start_ms < at for line in lines) for at in gave_up],
        longest_silence=max(_silences(sounds, thinking, gave_up), key=lambda each: each.ms, default=None),
    )


def from_delays(speech: Iterable[Speech]) -> Audio | None:
    """What can be told where a vendor gives only how long each reply took."""
    delays = [Delay(turn=each.turn, ms=round(each.latency_ms)) for each in speech if each.latency_ms is not None]
    longest = max(delays, key=lambda each: each.ms, default=None)
    return Audio(reply_delays_ms=[each.ms for each in delays], longest_silence=longest) if delays else None


def reply_delays(sounds: Sequence[Sound]) -> Iterator[Delay]:
    """The delay of each reply, which is 0 if it began before the caller had finished. `sounds` are in order."""
    line, agent_until = None, 0
    for each in sounds:
        if each.role == "agent":
            is_reply = line and (line.kind == "speech" or line.end_ms <= each.start_ms)
            if line and is_reply and agent_until <= line.end_ms < each.end_ms:
                yield Delay(turn=line.turn, ms=max(each.start_ms - line.end_ms, 0))
            line, agent_until = line if line and each.end_ms <= line.end_ms else None, each.end_ms
        elif each.kind != "backchannel":
            line = each


def _talks_over(agent: Sound, line: Sound) -> bool:
    overlap = min(agent.end_ms, line.end_ms) - agent.start_ms
    return line.kind == "speech" and agent.start_ms > line.start_ms and overlap >= _SHORTEST_TALK_OVER_MS


def _silences(sounds: Sequence[Sound], thinking: Collection[int], gave_up: Collection[int]) -> Iterator[Delay]:
    """Each time that the caller waited: until the agent's next sound, or until it gave up."""
    moments = [(each.start_ms, each) for each in sounds] + [(at, None) for at in gave_up]
    quiet_since, turn = 0, 0
    for at, sound in sorted(moments, key=lambda each: each[0]):
        was_waiting = sound is None or (
            sound.role == "agent" and not any(quiet_since <= each <= at for each in thinking)
        )
        if was_waiting and at > quiet_since:
            yield Delay(turn=turn, ms=at - quiet_since)
        if sound:
            quiet_since, turn = max(quiet_since, sound.end_ms), sound.turn
