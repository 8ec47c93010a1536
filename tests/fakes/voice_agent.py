"""An agent with exact timing, which speaks in the tones of `FakeSpeech`, and the socket of one built for Twilio."""

import json
import threading
import time
from base64 import b64decode, b64encode
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import audioop
import httpx
from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

from tests.fakes.speech import is_loud


@dataclass
class Manner:
    """Its clock is the frames that it is sent. `yields_after` is None for an agent that never stops."""

    delay: float = 0.4
    yields_after: float | None = 0.3


def listen(frames, speech, manner, answer, cut_off):
    """Call `answer` with each thing that the caller says. It returns how many bytes of sound it sent."""
    heard, quiet, playing = b"", 0, 0
    for frame in frames:
        assert len(frame) == 160
        playing -= 160
        if is_loud(frame):
            heard, quiet = heard + frame, 0
            if playing > 0 and manner.yields_after and len(heard) >= manner.yields_after * 8000:
                playing = cut_off() or 0
        elif heard and (quiet := quiet + 1) >= manner.delay * 50:
            text, heard = speech.text_of(audioop.ulaw2lin(heard, 2)), b""
            if text != "Mm-hm.":
                playing = max(playing, 0) + answer(text)


@contextmanager
def socket_server(handle):
    """Yields its address. The handler's own failures fail the test."""
    failures = []

    def handled(socket):
        try:
            with suppress(ConnectionClosed):
                handle(socket)
        except Exception as error:
            failures.append(error)

    with serve(handled, "127.0.0.1", 0, max_queue=None) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"ws://127.0.0.1:{server.socket.getsockname()[1]}"
    if failures:
        raise failures[0]


class TwilioAgent:
    """`moves` maps what it hears to what it does: text to say, seconds to pause, or a function of the call."""

    def __init__(self, speech):
        self.speech, self.manner, self.moves, self.calls = speech, Manner(), {}, []

    def __call__(self, socket):
        self.calls.append(call := _Call(socket, self.speech))
        call.make(self.moves.get("", ["Hello there."]))
        listen(
            call.frames(),
            self.speech,
            self.manner,
            lambda text: call.make(self.moves.get(text, [f"You said {text}"])),
            call.clear,
        )


class _Call:
    def __init__(self, socket, speech):
        self.socket, self._speech, self.events, self.sound = socket, speech, [], b""
        connected, self.start = json.loads(socket.recv()), json.loads(socket.recv())["start"]
        assert connected["event"] == "connected"

    def frames(self):
        for number, event in enumerate(map(json.loads, self.socket), 2):
            assert (event["sequenceNumber"], event["streamSid"]) == (str(number), self.start["streamSid"])
            if event["event"] == "media":
                self.sound += (frame := b64decode(event["media"]["payload"]))
                yield frame
            else:
                self.events.append(event)

    def send(self, kind, **body):
        self.socket.send(
            json.dumps({"event": kind, "streamSid": self.start["streamSid"]} | ({kind: body} if body else {}))
        )

    def clear(self):
        self.send("clear")

    def use(self, tool, **args):
        httpx.post(f"{self.start['customParameters']['tools_url']}/{tool}", json=args, verify=False)

    def make(self, moves):
        sent = 0
        for move in moves:
            if isinstance(move, str):
                sent += len(sound := self._speech.sound_of(move))
                self.send("media", payload=b64encode(sound).decode())
                self.send("mark", name=move)
            elif callable(move):
                move(self)
            else:
                time.sleep(move)
        return sent
