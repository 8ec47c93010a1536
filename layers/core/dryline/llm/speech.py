"""The caller's voice and ears: an OpenAI-compatible speech model, and a transcription model."""

from base64 import b64decode, b64encode
from dataclasses import dataclass
from statistics import mean
from threading import Lock

from dryline.audio.samples import RATE, clip_from_wav, wav_of
from dryline.deps import Deps
from dryline.errors import Outage
from dryline.formats.messages import number_at
from dryline.llm.client import BYTES_PER_TOKEN, Meter, Model
from dryline.llm.endpoint import Post
from dryline.model import limits
from dryline.model.audio_settings import AudioSettings
from dryline.model.base import JsonObject
from dryline.model.values import digest, object_at, to_json
from dryline.speech.aloud import as_spoken

_TOKENS_A_SECOND = 20  # Of sound, where the endpoint does not count them.
_LOCKS = 64
_LEAST_LOGPROB, _MOST_NO_SPEECH = -1, 0.6  # Where Whisper itself distrusts a segment.


class Speaker(Model):
    def speak(self, text: str, settings: AudioSettings, meter: Meter, *, keep: bool) -> bytes:
        """A line as PCM for the phone. One to `keep` is stored, and so sounds the same in every trial and run."""
        chosen = {key: value for key in ("voice", "speed") if (value := getattr(settings, key))}
        asked = {"model": self.spec.name, "input": as_spoken(text), "response_format": "wav"}
        body = to_json({"voice": "alloy"} | self._options | chosen | asked)
        if not keep:
            return self._synthesised(body, meter)
        key, records = f"speech#{digest(self._address.chat_url + body)}", self._deps.records
        with self._deps.shared(_locks)[hash(key) % _LOCKS]:  # A case's trials all want its first line at once.
            item = records.get(key, "pcm") or records.create(
                key, "pcm", b64encode(self._synthesised(body, meter)).decode()
            )
        return b64decode(item.body)

    def _synthesised(self, body: str, meter: Meter) -> bytes:
        url = self._address.url_of("/audio/speech")
        answer = self._endpoint.send(Post(url, body.encode(), self.spec.timeout_seconds, self._label, lambda: None))
        try:
            pcm = clip_from_wav(answer.content)
        except ValueError as error:
            raise Outage(f"{self._label} answered with {error}") from None
        seconds = len(pcm) / 2 / RATE
        meter.add(self._guessed_usage(len(body) // BYTES_PER_TOKEN, round(seconds * _TOKENS_A_SECOND)))
        return pcm


def _locks(_: Deps) -> list[Lock]:
    return [Lock() for _ in range(_LOCKS)]


@dataclass(frozen=True)
class Transcript:
    text: str
    is_unsure: bool


class Transcriber(Model):
    def transcribe(self, mu_law: bytes, meter: Meter) -> Transcript:
        # Each family of models has its own way to say how sure it is.
        is_whisper = "whisper" in self.spec.name.lower()
        sureness: JsonObject = {"response_format": "verbose_json"} if is_whisper else {"include": ["logprobs"]}
        fields = sureness | self._options | {"model": self.spec.name}
        url, seconds = self._address.url_of("/audio/transcriptions"), self.spec.timeout_seconds
        post = Post(url, wav_of([mu_law], 1), seconds, self._label, lambda: None, fields)
        data = object_at(self._hidden(self._endpoint.send(post).data))
        if not isinstance(text := data.get("text"), str):
            raise Outage(f"{self._label} answered with no 'text'")
        if len(text) > limits.SPOKEN_CHARACTERS:
            raise Outage(f"{self._label} answered with more than {limits.SPOKEN_CHARACTERS:,} characters")
        sent, received = (int(number_at(data, "usage", f"{each}_tokens") or 0) for each in ("input", "output"))
        guess = len(mu_law) * _TOKENS_A_SECOND // RATE, len(text) // BYTES_PER_TOKEN
        meter.add(self._usage(sent, received) if sent else self._guessed_usage(*guess))
        return Transcript(text.strip(), not text.strip() or _is_unsure(data))


def _is_unsure(data: JsonObject) -> bool:
    segments, tokens = (each if isinstance(each := data.get(key), list) else [] for key in ("segments", "logprobs"))
    logprobs = [number_at(each, "avg_logprob") or 0 for each in segments]
    logprobs.append(mean([number_at(each, "logprob") or 0 for each in tokens] or [0]))
    return min(logprobs) < _LEAST_LOGPROB or any(
        (number_at(each, "no_speech_prob") or 0) > _MOST_NO_SPEECH for each in segments
    )
