"""The vendors' audio sockets, as their contracts describe them. Both send their sound faster than it plays."""

import json
from base64 import b64decode, b64encode
from itertools import count
from threading import Event

import audioop

from tests.fakes.elevenlabs import FakeElevenLabs
from tests.fakes.phones import Call, Network
from tests.fakes.server import Reply
from tests.fakes.vapi_calls import FakeVapiWithPhones
from tests.fakes.voice_agent import Manner, listen


class FakeVapiWithAudio(FakeVapiWithPhones):
    """Serve `on_socket` at `socket_url`. `hears` maps a caller's line to what its transcriber makes of it."""

    def __init__(self, brain, speech):
        super().__init__(brain, Network())
        self.speech, self.hears, self.socket_url = speech, {}, None
        # The docs have this field, and the OpenAPI file does not.
        if self.spec:
            self.spec.schemas["VapiWebsocketTransport"]["properties"]["websocketCallUrl"] = {"type": "string"}

    def handle(self, seen):
        if (seen.method, seen.path) != ("POST", "/call"):
            return super().handle(seen)
        assert not seen.json.keys() & {"phoneNumber", "phoneNumberId"}, "forbidden with this transport"
        assert seen.json["transport"]["audioFormat"] == {"format": "mulaw", "sampleRate": 8000, "container": "raw"}
        name = self._record(Call("", "", []), type="vapi.websocketCall", squadId=seen.json["squadId"], status="queued")
        transport = seen.json["transport"] | {"websocketCallUrl": f"{self.socket_url}/{name}"}
        return Reply(self.objects["call", name] | {"transport": transport}, 201)

    def _checked(self, seen):
        record = self.objects.get(("call", seen.path.removeprefix("/control/")), {})
        if record.get("status") == "queued":
            record |= {"status": "ended", "endedReason": "manually-canceled"}
        return super()._checked(seen)

    def on_socket(self, socket):
        name = socket.request.path.strip("/")
        record = self.objects["call", name]
        record["status"] = "in-progress"
        assistant, messages, hear = self._pick_up(record["squadId"])

        def send(kind, schema, **fields):
            if kind in assistant["clientMessages"]:
                self.check(schema, event := {"type": kind} | fields)
                socket.send(json.dumps(event))

        def speak(since):
            texts = [each["message"] for each in messages[since:] if each["role"] == "bot"]
            for text in texts:
                socket.send(self.speech.sound_of(text))
                send("transcript", "ClientMessageTranscript", role="assistant", transcriptType="final", transcript=text)
            return sum(len(self.speech.sound_of(text)) for text in texts)

        def answer(text):
            since = len(messages)
            hear(self.hears.get(text, text))
            return speak(since)

        def frames():
            for message in socket:
                if isinstance(message, str):
                    assert json.loads(message) == {"type": "end-call"}
                    return
                yield message

        try:
            speak(0)
            listen(
                frames(),
                self.speech,
                Manner(),
                answer,
                lambda: send("user-interrupted", "ClientMessageUserInterrupted"),
            )
        finally:
            self._end(name, assistant, messages)


class FakeElevenLabsWithAudio(FakeElevenLabs):
    """`format` is set if it is not to honour the formats that the agent asks for."""

    def __init__(self, brain, speech):
        super().__init__(brain)
        self.speech, self.hears, self.format = speech, {}, None

    def _talk(self, socket):
        config = self.objects[socket.request.path.strip("/")]["conversation_config"]
        assert config["conversation"]["text_only"] is False
        formats = {"user_input_audio_format": self.format or config["asr"]["user_input_audio_format"]}
        formats["agent_output_audio_format"] = self.format or config["tts"]["agent_output_audio_format"]
        ids, sent, ponged = count(1), [], Event()

        def send(event):
            if event["type"] == "agent_response":
                sent.append(sound := self.speech.sound_of(event["agent_response_event"]["agent_response"]))
                if self.format:
                    sound = audioop.ratecv(audioop.ulaw2lin(sound, 2), 2, 1, 8000, 16_000, None)[0]
                send(
                    {
                        "type": "audio",
                        "audio_event": {"audio_base_64": b64encode(sound).decode(), "event_id": next(ids)},
                    }
                )
            if event["type"] in config["conversation"]["client_events"]:
                socket.send(json.dumps(event))

        def cut_off():
            send({"type": "interruption", "interruption_event": {"event_id": (last := next(ids))}})
            late = {"audio_base_64": b64encode(sent[-1]).decode(), "event_id": last}
            send({"type": "audio", "audio_event": late})

        def answer(text):
            sent.clear()
            if not call.hear(self.hears.get(text, text)):
                socket.close()
            return sum(map(len, sent))

        def frames():
            for message in map(json.loads, socket):
                if message.get("type") == "pong":
                    ponged.set()
                    continue
                sound = b64decode(message["user_audio_chunk"])
                yield audioop.lin2ulaw(audioop.tomono(sound.ljust(640, b"\0"), 2, 1, 0), 2) if self.format else sound

        call = self._open(socket, send, formats)
        listen(frames(), self.speech, Manner(), answer, cut_off)
        assert ponged.is_set()
