"""A spoken trial: how bad its line is to be, and what was measured on it."""

from typing import Literal

from pydantic import Field

from dryline.model import limits
from dryline.model.base import InputModel, NonEmptyText, Record

type SoundKind = Literal["speech", "interruption", "backchannel"]


class Interruption(InputModel):
    turn: int = Field(
        ge=0, le=limits.TURNS, description="During the reply to this line of the caller's. 0 is the greeting."
    )
    say: NonEmptyText
    after: float = Field(0.6, ge=0.1, le=60, description="Seconds into that reply.")


class Backchannel(Interruption):
    say: NonEmptyText = "Mm-hm."


class AudioSettings(InputModel):
    """The caller and the line in an `--audio` run."""

    noise_db: float | None = Field(None, ge=-10, le=60, description="How much louder the caller is than the noise.")
    frame_loss: float | None = Field(None, ge=0, le=0.5, description="The share of frames that are lost, in bursts.")
    voice: NonEmptyText | None = Field(None, description="One of the speech model's voices.")
    speed: float | None = Field(None, ge=0.25, le=4)
    interrupt: Interruption | None = None
    backchannel: Backchannel | None = Field(None, description="A sound of listening, which must not stop the agent.")
    end_of_turn: float | None = Field(
        None, ge=0.5, le=10, description="The seconds of quiet after which the caller speaks. By default 1."
    )
    seed: int | None = Field(
        None, description="Changes the noise and the losses, which are otherwise alike in every run."
    )

    def over(self, base: "AudioSettings | None") -> "AudioSettings":
        return (base or self).replace(**{key: value for key, value in self if value is not None})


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
