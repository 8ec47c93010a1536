"""Sound as a phone carries it: 8 kHz, in frames of 20 ms. It is 16-bit PCM here, and mu-law on the wire."""

import wave
from collections.abc import Iterable
from io import BytesIO
from math import cos, pi, sin

import audioop

RATE = 8000
FRAME_MS = 20
FRAME_SAMPLES = RATE * FRAME_MS // 1000
SILENCE = b"\xff" * FRAME_SAMPLES
"""One frame of it, in mu-law."""
SPEECH_LEVEL = 2500
"""The RMS to which the caller's voice is set, and against which noise is measured."""

_LONGEST_LINE_SECONDS = 120
_TAPS = range(-12, 13)
_QUIET = 0.08  # Of a clip's level. Speech models add a tail, which would understate the agent's delay.


def frames_of(pcm: bytes) -> list[bytes]:
    size = 2 * FRAME_SAMPLES
    return [pcm[start : start + size].ljust(size, b"\0") for start in range(0, len(pcm), size)]


def clip_from_wav(data: bytes) -> bytes:
    """A speech model's WAV file as PCM for the line, level and trimmed. Raises `ValueError` if it cannot be."""
    try:
        with wave.open(BytesIO(data)) as file:
            pcm = audioop.lin2lin(file.readframes(len(data)), file.getsampwidth(), 2)
            # Before resampling, which a wrong rate would make huge.
            if (seconds := len(pcm) / 2 / file.getnchannels() / (file.getframerate() or 1)) > _LONGEST_LINE_SECONDS:
                raise ValueError(f"a line of {seconds:.0f} s, and the limit is {_LONGEST_LINE_SECONDS} s")
            pcm = audioop.tomono(pcm, 2, 0.5, 0.5) if file.getnchannels() == 2 else pcm
            frames = frames_of(resampled(pcm, file.getframerate(), RATE))
    except (wave.Error, audioop.error, EOFError, OverflowError, RuntimeError) as error:
        raise ValueError(f"something other than a WAV file of PCM ({error or 'it is empty'})") from None
    levels = [audioop.rms(each, 2) for each in frames]
    level = audioop.rms(b"".join(frames), 2)
    if not level:
        raise ValueError("silence")
    loud = [index for index, each in enumerate(levels) if each > _QUIET * level]
    pcm = b"".join(frames[loud[0] : loud[-1] + 1])
    return audioop.mul(pcm, 2, min(SPEECH_LEVEL / audioop.rms(pcm, 2), 30_000 / audioop.max(pcm, 2)))


def resampled(pcm: bytes, rate: int, wanted: int) -> bytes:
    if rate > wanted:  # On its own, `ratecv` folds the hiss of an "s" down into the voice.
        pcm = _low_passed(pcm, 0.45 * wanted / rate)
    return audioop.ratecv(pcm, 2, 1, rate, wanted, None)[0]


def _low_passed(pcm: bytes, cutoff: float) -> bytes:
    """A windowed-sinc filter, as a sum of shifted copies."""
    padded, result = bytes(len(_TAPS) - 1) + pcm + bytes(len(_TAPS) - 1), bytes(len(pcm))
    for shift, tap in enumerate(_TAPS):
        sinc = sin(2 * pi * cutoff * tap) / (pi * tap) if tap else 2 * cutoff
        weight = sinc * (0.54 + 0.46 * cos(pi * tap / _TAPS[-1]))
        result = audioop.add(result, audioop.mul(padded[2 * shift :][: len(pcm)], 2, weight), 2)
    return result


def interleaved(left: bytes, right: bytes) -> bytes:
    """Two channels of mu-law as one stream."""
    both = bytearray(2 * len(left))
    both[0::2], both[1::2] = left, right
    return bytes(both)


def wav_of(mu_law: Iterable[bytes], channels: int, samples: int = 0) -> bytes:
    """A 16-bit WAV file. With `samples`, the header promises so many a channel, whatever follows it here."""
    buffer = BytesIO()
    file = wave.open(buffer, "wb")  # noqa: SIM115 Closing it would correct the header.
    file.setparams((channels, 2, RATE, samples, "NONE", ""))
    file.writeframesraw(audioop.ulaw2lin(b"".join(mu_law), 2))
    data = buffer.getvalue()
    file.close()
    return data
