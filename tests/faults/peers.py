"""Loopback servers that misbehave, and the ways in which Dryline speaks to them."""

import socketserver
import struct
import time
from contextlib import suppress
from threading import Thread
from types import SimpleNamespace

import pytest

from dryline.formats.http import Request
from dryline.llm.client import Meter
from dryline.llm.speech import Speaker, Transcriber
from dryline.model.audio_settings import AudioSettings
from dryline.model.team import Team
from dryline.platforms import media_stream
from dryline.platforms.elevenlabs import audio as elevenlabs
from dryline.platforms.vapi import audio as vapi
from dryline.web.pages.request import FormData
from tests.dispatch import rig
from tests.fakes.server import FakeServer


class Endless(socketserver.ThreadingTCPServer):
    """Answers any request with this piece again and again."""

    daemon_threads = True

    def __init__(self, piece, pause=0):
        def answer(connection, *_):
            with suppress(OSError):
                connection.recv(2**20)
                connection.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
                while True:
                    connection.sendall(piece)
                    time.sleep(pause)

        super().__init__(("127.0.0.1", 0), answer)
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


def saying(reply):
    return FakeServer(lambda seen: reply)


def wav(samples, rate=8000, channels=1):
    sound = (b"\0\x20\0\xe0" * samples)[: 2 * samples]
    form = struct.pack("<4sIHHIIHH", b"fmt ", 16, 1, channels, rate, 0, 2, 16)
    return b"RIFF\xff\xff\xff\xffWAVE" + form + b"data\xff\xff\xff\xff" + sound


def speak(deps, spec):
    return Speaker(deps, "acme", spec, "speech").speak("Hello.", AudioSettings(), Meter(), keep=False)


def transcribe(deps, spec):
    return Transcriber(deps, "acme", spec, "transcription").transcribe(bytes(160), Meter())


def posted(body):
    return FormData.of(Request("POST", [], "", {"content-type": "multipart/form-data; boundary=b"}, body))


def mcp_team(url):
    return Team.model_validate(
        {"id": "acme", "dispatcher": {"url": url, "dialect": "mcp"}, "tools": {"find": rig.TOOLS["find"]}}
    )


def dialect_of(name, deps, url="ws://127.0.0.1"):
    if name != "media_stream":
        return vapi._Socket(url) if name == "vapi" else elevenlabs._Socket(url, {})
    session = SimpleNamespace(
        deps=deps,
        team=mcp_team("http://127.0.0.1"),
        agent=SimpleNamespace(definition={"url": url, "headers": {}, "parameters": {}, "prompt": None}),
        url="http://127.0.0.1",
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(media_stream, "context_of", lambda _: {"variables": {}})
        return media_stream._Twilio(session)
