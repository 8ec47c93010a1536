"""A call to a scratch copy over ElevenLabs' WebSocket, by audio."""

import re
from base64 import b64encode
from collections.abc import Iterable
from functools import partial
from typing import Any

import audioop

from dryline.audio.line import Dialect, Line, Message, decoded, event_in
from dryline.audio.samples import RATE
from dryline.errors import Outage
from dryline.model.base import JsonObject
from dryline.model.values import brief, text_at, to_json
from dryline.platforms.aloud import hold_aloud, script_speech, take_vendors_record
from dryline.platforms.elevenlabs.conversation import adopt_record, initiation, signed_url
from dryline.platforms.elevenlabs.reading import END_CALL
from dryline.platforms.elevenlabs.trial_copy import MU_LAW, store_copy
from dryline.platforms.session import Session
from dryline.platforms.vendor_api import VendorApi

_EVENTS = [
    *("conversation_initiation_metadata", "ping", "audio", "interruption", "agent_response"),
    *("agent_response_correction", "agent_tool_response", "client_error"),
]


def call_aloud(session: Session, api: VendorApi) -> None:
    script_speech(session)
    seconds = max(session.team.voice.max_seconds + 5, 60)
    copy = store_copy(session, api, {"text_only": False, "client_events": _EVENTS, "max_duration_seconds": seconds})
    socket = _Socket(signed_url(api, copy), copy.variables)
    hold_aloud(session, socket)
    if socket.conversation_id is None:
        raise Outage("ElevenLabs never started the conversation")
    adopt = partial(adopt_record, session, api, copy, socket.conversation_id)
    take_vendors_record(session, adopt)


class _Format:
    """One direction's sound, which ElevenLabs may give in another format than the copy asked for."""

    def __init__(self, name: str | None) -> None:
        if not (found := re.fullmatch(rf"{MU_LAW}|pcm_([1-9]\d{{3,4}})", name or "")):
            raise Outage(f"ElevenLabs chose the audio format {brief(name, 40)}, which is unknown")
        self._rate = int(found[1] or 0)
        self._state: Any = None

    def from_line(self, mu_law: bytes) -> bytes:
        return self._resampled(audioop.ulaw2lin(mu_law, 2), RATE, self._rate) if self._rate else mu_law

    def to_line(self, sound: bytes) -> bytes:
        return audioop.lin2ulaw(self._resampled(sound[: len(sound) & ~1], self._rate, RATE), 2) if self._rate else sound

    def _resampled(self, pcm: bytes, rate: int, wanted: int) -> bytes:
        converted, self._state = audioop.ratecv(pcm, 2, 1, rate, wanted, self._state)
        return converted


class _Socket(Dialect):
    label = "ElevenLabs"

    def __init__(self, url: str, variables: JsonObject) -> None:
        self.url, self.headers = url, {}
        self.conversation_id: str | None = None
        self._variables, self._interrupted = variables, -1
        self._sent = self._received = _Format(MU_LAW)

    def opening(self) -> Iterable[Message]:
        yield initiation(self._variables)

    def frame(self, mu_law: bytes, at_ms: int) -> Message | None:
        if self.conversation_id is None:
            return None
        return to_json({"user_audio_chunk": b64encode(self._sent.from_line(mu_law)).decode()})

    def receive(self, message: Message, line: Line) -> Iterable[Message]:
        match event := event_in(message) if isinstance(message, str) else None:
            case {"audio_event": {"audio_base_64": str(payload), "event_id": int(number)}} if (
                sound := decoded(payload)
            ) is not None:
                if number > self._interrupted:
                    line.play(self._received.to_line(sound))
            case {"interruption_event": {"event_id": int(number)}}:
                self._interrupted = number
                line.clear()
            case {"ping_event": {"event_id": number}}:
                yield to_json({"type": "pong", "event_id": number})
            case {"conversation_initiation_metadata_event": dict(started)}:
                self._sent = _Format(text_at(started, "user_input_audio_format"))
                self._received = _Format(text_at(started, "agent_output_audio_format"))
                self.conversation_id = text_at(started, "conversation_id")
            case {"agent_response_event": {"agent_response": str(text)}}:
                line.add_words(text)
            case {
                "agent_response_correction_event": {
                    "original_agent_response": str(whole),
                    "corrected_agent_response": str(part),
                }
            }:
                line.add_words(part, instead_of=whole)
            case {"agent_tool_response": dict(used)} if used.get("tool_name") == END_CALL and not used.get("is_error"):
                line.has_hung_up = True
            case {"type": "error" | "client_error"}:
                raise Outage(f"ElevenLabs reported an error: {brief(event)}")
            case {"audio_event": _} | {"agent_response_event": _} | str():  # The words in it could be a lie.
                raise Outage(f"ElevenLabs sent a message that cannot be read: {brief(event, 80)}")
