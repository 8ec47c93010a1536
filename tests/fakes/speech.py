"""OpenAI's two audio routes, where each text is a tone of its own pitch. So a test needs no speech model."""

import wave
from array import array
from email import message_from_bytes, policy
from io import BytesIO
from itertools import groupby
from math import pi, sin

import audioop
from openai.types.audio import SpeechCreateParams, Transcription
from pydantic import TypeAdapter

from tests.fakes.server import FakeServer, Reply

SECONDS_A_WORD = 0.1
_LOWEST, _STEP = 300, 50  # Hz. Each fits a whole number of waves into a frame.


def is_loud(mu_law):
    return audioop.rms(audioop.ulaw2lin(mu_law, 2), 2) > 1000


class FakeSpeech(FakeServer):
    """`hears` maps a text to what is transcribed in its place, and `unsure` holds those that get a low score."""

    def __init__(self):
        super().__init__(self._answer)
        self.texts, self.hears, self.unsure = [], {}, set()
        self.models = {name: {"name": name, "base_url": f"{self.url}/v1"} for name in ("speech", "transcription")}

    def _pcm(self, text, rate):
        self.texts += [text] * (text not in self.texts)
        pitch = _LOWEST + _STEP * self.texts.index(text)
        frame = array("h", (round(6000 * sin(2 * pi * pitch * (n + 0.5) / rate)) for n in range(rate // 50)))
        return frame.tobytes() * round(50 * SECONDS_A_WORD * max(len(text.split()), 2))

    def sound_of(self, text):
        return audioop.lin2ulaw(self._pcm(text, 8000), 2)

    def text_of(self, pcm):
        frames = (pcm[start : start + 320] for start in range(0, len(pcm) - 319, 320))
        pitches = [round((audioop.cross(each, 2) + 0.5) / 2) * _STEP for each in frames if audioop.rms(each, 2) > 1000]
        held = [pitch for pitch, run in groupby(pitches) if len([*run]) > 3]
        return " ".join(self.texts[(pitch - _LOWEST) // _STEP] for pitch, _ in groupby(held))

    def spoken(self):
        return [seen.json for seen in self.requests if seen.path.endswith("/speech")]

    def _answer(self, seen):
        if seen.path == "/v1/audio/speech":
            assert seen.json.keys() <= SpeechCreateParams.__annotations__.keys()
            assert TypeAdapter(SpeechCreateParams).validate_python(seen.json)["response_format"] == "wav"
            with wave.open(buffer := BytesIO(), "wb") as file:
                file.setparams((1, 2, 24_000, 0, "NONE", ""))
                file.writeframes(bytes(4800) + self._pcm(seen.json["input"], 24_000) + bytes(14_400))
            # As when it is streamed, the header does not know the length.
            return Reply(
                buffer.getvalue()[:4] + b"\xff" * 4 + buffer.getvalue()[8:40] + b"\xff" * 4 + buffer.getvalue()[44:]
            )
        assert seen.path == "/v1/audio/transcriptions"
        form = message_from_bytes(
            f"content-type: {seen.headers['content-type']}\r\n\r\n".encode() + seen.body, policy=policy.HTTP
        )
        fields = {
            each.get_param("name", header="content-disposition"): each.get_payload(decode=True)
            for each in form.iter_parts()
        }
        assert (fields.pop("include[]"), fields.keys()) == (b"logprobs", {"file", "model"})
        with wave.open(BytesIO(fields["file"])) as file:
            text = self.text_of(file.readframes(file.getnframes()))
        scores = [{"token": "any", "logprob": -2.5 if text in self.unsure else -0.1}]
        return Transcription(text=self.hears.get(text, text), logprobs=scores).model_dump(exclude_none=True)
