"""How the caller speaks in an `--audio` run, and how bad its line is."""

from pydantic import Field

from dryline.model import limits
from dryline.model.base import InputModel, NonEmptyText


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
        None, ge=0.5, le=10, description="The seconds of quiet after which the caller speaks. By default, 1 or 2."
    )
    seed: int | None = Field(
        None, description="Changes the noise and the losses, which are otherwise alike in every run."
    )

    def over(self, base: "AudioSettings | None") -> "AudioSettings":
        return (base or self).replace(**{key: value for key, value in self if value is not None})
