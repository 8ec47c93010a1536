"""What was measured on a spoken call."""

from typing import Literal

from pydantic import Field

from dryline.model.base import Record

type SoundKind = Literal["speech", "interruption", "backchannel"]


class Sound(Record):
    """One side's speech, from the start of the call."""

    role: Literal["caller", "agent"]
    start_ms: int
    end_ms: int
    turn: int
    kind: SoundKind = "speech"


class Delay(Record):
    turn: int
    ms: int


class TextResult(Record):
    run: str
    config: str
    status: str


class Audio(Record):
    """What was measured on a call, with no judge."""

    sounds: list[Sound] = Field(default_factory=list)
    reply_delays_ms: list[int] = Field(default_factory=list, description="From each line's end to the agent's sound.")
    yields_ms: list[int] = Field(
        default_factory=list, description="From each interruption's start to the agent's quiet."
    )
    talk_overs: list[int] = Field(
        default_factory=list, description="The turns in which the agent spoke over the caller."
    )
    longest_silence: Delay | None = Field(None, description="The longest that the caller waited for the agent.")
    unanswered: list[int] = Field(default_factory=list, description="The turns in which the caller gave up waiting.")
    ran_out: bool = Field(False, description="The interrupted agent fell quiet only because it had no more to say.")
    nudged_turns: list[int] = Field(
        default_factory=list, description="Where the agent spoke up because our caller was slow."
    )
    backchannel: Literal["ignored", "stopped", "unclear"] | None = None
    unsure_turns: list[int] = Field(
        default_factory=list, description="Where our transcription of the agent is in doubt."
    )
    transcribed: bool = Field(
        False, description="The agent's words are our own transcription, and not its vendor's text."
    )
    heard: list[str] = Field(default_factory=list, description="The caller's words as the vendor transcribed them.")
    recorded_ms: int = Field(0, description="The length of the stored recording.")
    late_frames: float = Field(0, description="The share of our frames that went out over 20 ms late.")
    by_text: TextResult | None = Field(None, description="The same case's latest result by text.")
