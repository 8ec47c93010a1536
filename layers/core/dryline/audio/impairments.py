"""What a bad line does to the caller's sound. The same seed does the same."""

from array import array
from functools import cache
from random import Random

import audioop

from dryline.audio.samples import FRAME_SAMPLES, RATE, SILENCE, SPEECH_LEVEL
from dryline.model.audio_settings import AudioSettings

_FRAMES_IN_A_BURST = 2  # On average.
_QUIET = bytes(2 * FRAME_SAMPLES)


@cache
def _noise() -> bytes:
    """Two seconds of white noise, as loud as the caller."""
    source = Random(0)
    return array("h", (round(source.gauss(0, SPEECH_LEVEL)) for _ in range(2 * RATE))).tobytes()


class Impairments:
    def __init__(self, settings: AudioSettings, seed: str) -> None:
        self._seed = f"{settings.seed} {seed}"
        self._noise = None if settings.noise_db is None else audioop.mul(_noise(), 2, 10 ** (-settings.noise_db / 20))
        loss = settings.frame_loss or 0
        self._burst_starts = loss / (1 - loss) / _FRAMES_IN_A_BURST
        self.begin_line(0)

    def begin_line(self, number: int) -> None:
        """Start afresh, so that the same words are harmed however long the agent took before them."""
        self._random, self._is_losing = Random(f"{self._seed} {number}"), False

    def apply(self, pcm: bytes = _QUIET) -> bytes:
        """One frame, as mu-law."""
        chance = 1 - 1 / _FRAMES_IN_A_BURST if self._is_losing else self._burst_starts
        self._is_losing = self._random.random() < chance
        if self._is_losing:
            return SILENCE
        if self._noise:
            start = 2 * self._random.randrange((len(self._noise) - len(pcm)) // 2)
            pcm = audioop.add(pcm, self._noise[start : start + len(pcm)], 2)
        return audioop.lin2ulaw(pcm, 2)
