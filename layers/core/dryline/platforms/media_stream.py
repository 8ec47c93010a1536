"""An agent that was built for Twilio's Media Streams. Dryline plays Twilio."""

from base64 import b64encode
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from itertools import count
from secrets import token_hex
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field

from dryline.audio.line import Dialect, Line, Message, decoded
from dryline.audio.samples import FRAME_MS, RATE
from dryline.deps import Deps
from dryline.errors import AgentFault
from dryline.model.base import JsonObject, NonEmptyText, Text
from dryline.model.config import Agent
from dryline.model.secrets import REFERENCE
from dryline.model.team import Team
from dryline.model.tools import Headers, whole_url
from dryline.model.values import as_text, brief, json_or_text, text_at, to_json
from dryline.platforms.aloud import PATIENCE_SECONDS, hold_aloud
from dryline.platforms.own_agent import OwnAgent, OwnAgentSettings, context_of, tool_urls, with_checked_address
from dryline.platforms.session import Session

_ACCOUNT = "AC" + "0" * 32


def _socket_url(text: str) -> str:
    with suppress(ValueError):
        if REFERENCE.match(text) or (text.startswith("ws") and whole_url(REFERENCE.sub("1", "http" + text[2:]))):
            return text
    raise ValueError("give a WebSocket's address, such as ws://127.0.0.1:9000/twilio")


class MediaStreamSettings(OwnAgentSettings):
    url: Annotated[NonEmptyText, AfterValidator(_socket_url)] = Field(description="The WebSocket of your `<Stream>`.")
    headers: Headers = Field(default_factory=dict)
    parameters: dict[str, Text] = Field(default_factory=dict, description="Added to `customParameters`.")
    timeout_seconds: float = Field(PATIENCE_SECONDS, gt=0, le=300, description="How long the caller waits for a reply.")


class MediaStreamPlatform(OwnAgent):
    name = "media_stream"
    settings = MediaStreamSettings
    calls_back = takes_audio = True
    takes_text = takes_history = False

    def load(self, deps: Deps, team: Team, name: str) -> Agent:
        return with_checked_address(deps, team, super().load(deps, team, name))

    def hold(self, session: Session) -> None:
        hold_aloud(session, _Twilio(session), session.agent.definition["timeout_seconds"], transcribe=True)

    converse_aloud = OwnAgent.converse


class _Twilio(Dialect):
    def __init__(self, session: Session) -> None:
        secrets, team, settings = session.deps.secrets, session.team.id, session.agent.definition
        self.label = f"the agent at {urlsplit(settings['url']).netloc or settings['url']}"
        self.url, self.headers = (
            secrets.expand_url(team, settings["url"]),
            secrets.expand_all(team, settings["headers"]),
        )
        self._secrets = secrets
        context = context_of(session)
        given = (
            context.pop("variables") | secrets.expand_all(team, settings["parameters"]) | context | tool_urls(session)
        )
        self._parameters = {key: as_text(value) for key, value in given.items() if value is not None}
        self._stream, self._call = f"MZ{token_hex(16)}", {"accountSid": _ACCOUNT, "callSid": f"CA{token_hex(16)}"}
        self._numbers = count(1)

    def _event(self, kind: str, body: JsonObject) -> str:
        return to_json(
            {"event": kind, "sequenceNumber": str(next(self._numbers)), "streamSid": self._stream, kind: body}
        )

    def opening(self) -> Iterable[Message]:
        yield to_json({"event": "connected", "protocol": "Call", "version": "1.0.0"})
        sound = {"tracks": ["inbound"], "mediaFormat": {"encoding": "audio/x-mulaw", "sampleRate": RATE, "channels": 1}}
        yield self._event(
            "start", self._call | sound | {"streamSid": self._stream, "customParameters": self._parameters}
        )

    def frame(self, mu_law: bytes, at_ms: int) -> Message:
        place = {"track": "inbound", "chunk": str(at_ms // FRAME_MS + 1), "timestamp": str(at_ms)}
        return self._event("media", place | {"payload": b64encode(mu_law).decode()})

    def receive(self, message: Message, line: Line) -> Iterable[Message]:
        event = json_or_text(message) if isinstance(message, str) else "binary data"
        match event:
            case {"event": "media", "media": {"payload": str(payload)}} if (sound := decoded(payload)) is not None:
                line.play(sound)
            case {"event": "mark", "mark": dict(mark)}:
                line.once_played(partial(self._event, "mark", {"name": text_at(mark, "name") or ""}))
            case {"event": "clear"}:
                line.clear()
            case _ if not isinstance(event, dict) or event.get("event") == "media":
                raise AgentFault(
                    f"{self.label} sent {self._secrets.hide(brief(event, 80))}, which Twilio would not play"
                )
        return ()

    def closing(self) -> Iterable[Message]:
        yield self._event("stop", self._call)
