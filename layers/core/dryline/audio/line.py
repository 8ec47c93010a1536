"""One call's line: it sends a frame every 20 ms, plays what comes back by the same clock, and records both.

All lines share one event loop, which does nothing else. A trial's thread hands its line a clip, and watches.
"""

import asyncio
import time
from abc import ABC, abstractmethod
from base64 import b64decode
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from threading import Lock
from typing import IO, Any

import audioop
from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed, ConnectionClosedOK, InvalidStatus, WebSocketException

from dryline.audio.impairments import Impairments
from dryline.audio.samples import FRAME_MS, FRAME_SAMPLES, RATE, SILENCE, frames_of, interleaved
from dryline.errors import AgentFault, DrylineError, Outage
from dryline.model import limits
from dryline.model.tools import endpoint
from dryline.model.values import json_or_text
from dryline.threads import background, wait_for

type Message = str | bytes

SECONDS_TO_OPEN = 10
_SECONDS_TO_CLOSE = 2
_MOST_QUEUED_SECONDS = 300
_MOST_UNSENT_BYTES = 2**16
# Room for the most sound at once in any format, and then for twice what it takes to keep that up.
_BYTES_AT_ONCE, _BYTES_A_SECOND = 64 * 2**20, 2**19
_MOST_TEXTS, _MOST_CHARACTERS = 5_000, limits.SPOKEN_CHARACTERS
_PAUSE_MS = 400  # Pauses within speech reach 320 ms.
_CLICK_MS = 60
_QUIETEST_SPEECH, _LOUDEST_NOISE, _IN_MID_WORD = 300, 600, 1500  # RMS
_STARTING = Lock()


def decoded(payload: str) -> bytes | None:
    try:
        return b64decode(payload)
    except ValueError:
        return None


def event_in(message: str) -> Any:
    """A vendor's event, or its text if it is damaged. A mere word, such as "ping", is none."""
    return json_or_text(message) if "{" in message else None


class Dialect(ABC):
    """What one kind of agent's socket says."""

    label: str
    """The other end, as a message names it."""
    url: str
    headers: dict[str, str]

    def opening(self) -> Iterable[Message]:
        return ()

    @abstractmethod
    def frame(self, mu_law: bytes, at_ms: int) -> Message | None:
        """The message that carries one frame, or None if it cannot be sent yet."""

    @abstractmethod
    def receive(self, message: Message, line: "Line") -> Iterable[Message]:
        """Tell the line what a message means, and give any answer. Raises `DrylineError` to end the call."""

    def closing(self) -> Iterable[Message]:
        return ()


@dataclass
class Span:
    start_ms: int
    end_ms: int
    ends_loud: bool = False
    """It breaks off, where speech that is finished dies away."""


@dataclass
class Clip:
    """Something that the caller says. It has its `span` once it has begun."""

    frames: deque[bytes]
    span: Span | None = None
    sent_ahead_ms: int = 0
    """How much of the agent's sound was waiting to be played as it began."""


@dataclass
class _Playback:
    """The agent's sound that has arrived and has not been played. Vendors send it faster than it plays."""

    queued: bytearray = field(default_factory=bytearray)
    played: int = 0
    marks: deque[tuple[int, Callable[[], Message]]] = field(default_factory=deque)
    is_arriving: bool = False

    def next_frame(self) -> bytes | None:
        was_arriving, self.is_arriving = self.is_arriving, False
        if not self.queued or (was_arriving and len(self.queued) < FRAME_SAMPLES):
            return None
        frame = bytes(self.queued[:FRAME_SAMPLES])
        del self.queued[:FRAME_SAMPLES]
        self.played += len(frame)
        return frame.ljust(FRAME_SAMPLES, SILENCE[:1])

    def marks_passed(self) -> Iterator[Message]:
        while self.marks and self.marks[0][0] <= self.played:
            yield self.marks.popleft()[1]()


class _Connect(connect):
    def process_redirect(self, exc: Exception) -> Exception:
        return exc  # A test agent's address could redirect to production's.


@cache
def _loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    background(loop.run_forever)
    return loop


class Line:
    def __init__(self, dialect: Dialect, impairments: Impairments, recording: IO[bytes]) -> None:
        self.dialect = dialect
        self.recording = recording
        """Both sides in mu-law, interleaved: the caller, then the agent."""
        self.now_ms = 0
        self.started_at = 0.0
        self.late_frames = 0
        self.cleared_ms: list[int] = []
        """When the agent took back what it was saying."""
        self.words: list[tuple[int, str]] = []
        """The agent's, each with its time."""
        self.has_hung_up = False
        """The agent said that it ends the call."""
        self.is_over = False
        self.fault: DrylineError | None = None
        self._impairments, self._playback = impairments, _Playback()
        self._spans: list[Span] = []
        self._clips: deque[Clip] = deque()
        self._clips_begun = self._texts = self._characters = 0
        self._noise, self._sounded_at = float(_LOUDEST_NOISE), 0
        self._began, self._is_leaving, self._file_lock = 0.0, False, Lock()

    # For the trial, on its own thread.

    def say(self, pcm: bytes) -> Clip:
        self._clips.append(clip := Clip(deque(frames_of(pcm))))
        return clip

    @property
    def agent_sounds(self) -> list[Span]:
        return [each for each in self._spans[:] if each.end_ms - each.start_ms >= _CLICK_MS]

    def agent_audio(self, start_ms: int, end_ms: int) -> bytes:
        start, end = (max(each, 0) * RATE // 1000 * 2 for each in (start_ms, end_ms))
        with self._file_lock:
            self.recording.seek(start)
            both = self.recording.read(end - start)
            self.recording.seek(0, 2)
        return both[1::2]

    # For the dialect, on the event loop.

    def play(self, mu_law: bytes) -> None:
        playback = self._playback
        if not playback.queued:  # If we have fallen behind, it must not be played before it came.
            overdue = int((time.monotonic() - self._began) * 1000 - self.now_ms) // FRAME_MS
            playback.queued += SILENCE * max(overdue, 0)
        playback.queued += mu_law
        playback.is_arriving = True
        if len(playback.queued) > _MOST_QUEUED_SECONDS * RATE:
            raise AgentFault(f"{self.dialect.label} sent over {_MOST_QUEUED_SECONDS} s of sound at once")

    def add_words(self, text: str, *, instead_of: str | None = None) -> None:
        """Note what the agent says, or what it got to say of an earlier text."""
        self._texts, self._characters = self._texts + 1, self._characters + len(text)
        if self._texts > _MOST_TEXTS or self._characters > _MOST_CHARACTERS:
            raise Outage(f"{self.dialect.label} sent over {_MOST_TEXTS:,} texts or {_MOST_CHARACTERS:,} characters")
        if instead_of is None:
            self.words.append((self.now_ms, text))
            return
        for index in [index for index, (_, earlier) in enumerate(self.words) if earlier == instead_of][-1:]:
            self.words[index] = self.words[index][0], text

    def once_played(self, message: Callable[[], Message]) -> None:
        """Send this when all the sound so far has been played, or cleared."""
        self._playback.marks.append((self._playback.played + len(self._playback.queued), message))

    def clear(self) -> None:
        self._playback.played += len(self._playback.queued)
        self._playback.queued.clear()
        self.cleared_ms.append(self.now_ms)

    # The loop's own work.

    async def _open(self) -> ClientConnection:
        dialect = self.dialect
        try:
            socket = await _Connect(
                dialect.url,
                additional_headers=dialect.headers,
                user_agent_header="dryline",
                proxy=None if endpoint(dialect.url)[0] == "localhost" else True,
                compression=None,
                ping_interval=None,
                open_timeout=SECONDS_TO_OPEN,
                close_timeout=_SECONDS_TO_CLOSE,
                max_size=limits.REQUEST_BYTES,
                write_limit=2 * _MOST_UNSENT_BYTES,
            )
        except InvalidStatus as error:
            raise Outage(f"{dialect.label} refused the WebSocket with HTTP {error.response.status_code}") from None
        except (WebSocketException, OSError, ValueError) as error:  # Their text could hold a signed address.
            cause = "no answer" if isinstance(error, TimeoutError) else type(error).__name__
            raise Outage(f"the WebSocket of {dialect.label} could not be opened ({cause})") from None
        self._began, self.started_at = time.monotonic(), time.time()
        return socket

    async def _run(self, socket: ClientConnection) -> None:
        listening = asyncio.create_task(self._listen(socket))
        try:
            await self._send(socket, self.dialect.opening())
            while not (self._is_leaving or self.fault or (listening.done() and not self._playback.queued)):
                await self._send(socket, self._tick())
                await asyncio.sleep(self._began + self.now_ms / 1000 - time.monotonic())  # Lateness must not add up.
        except Outage as fault:
            self.fault = fault
        finally:
            self.is_over = True
            listening.cancel()
            with suppress(Outage, TimeoutError):
                async with asyncio.timeout(2 * _SECONDS_TO_CLOSE):
                    await self._send(socket, self.dialect.closing())
                    await asyncio.gather(socket.close(), _discard(socket, listening))
            socket.transport.abort()

    async def _send(self, socket: ClientConnection, messages: Iterable[Message]) -> None:
        for message in messages:
            # Waiting for room would stop this line's clock.
            if socket.transport.get_write_buffer_size() > _MOST_UNSENT_BYTES:
                raise Outage(f"{self.dialect.label} has stopped reading its WebSocket")
            with suppress(ConnectionClosed):  # The listener tells why.
                await socket.send(message)

    async def _listen(self, socket: ClientConnection) -> None:
        label, received = self.dialect.label, 0
        try:
            with suppress(ConnectionClosedOK):
                while True:
                    received += _weight(message := await socket.recv())
                    if received > _BYTES_AT_ONCE + _BYTES_A_SECOND * (time.monotonic() - self._began):
                        raise Outage(f"{label} flooded its WebSocket with far more messages than a call has")
                    await self._send(socket, self.dialect.receive(message, self))
        except ConnectionClosed as closed:
            self.fault = None if self.has_hung_up else Outage(f"{label} dropped the call: {closed}")
        except DrylineError as fault:
            self.fault = fault

    def _tick(self) -> Iterator[Message]:
        self.late_frames += (time.monotonic() - self._began) * 1000 - self.now_ms > FRAME_MS
        sent, played = self._callers_frame(), self._playback.next_frame()
        self._detect_speech(played)
        with self._file_lock:
            self.recording.write(interleaved(sent, played or SILENCE))
        message = self.dialect.frame(sent, self.now_ms)
        self.now_ms += FRAME_MS
        yield from (message,) if message else ()
        yield from self._playback.marks_passed()

    def _callers_frame(self) -> bytes:
        if not self._clips:
            return self._impairments.apply()
        clip = self._clips[0]
        if clip.span is None:
            clip.span = Span(self.now_ms, self.now_ms + len(clip.frames) * FRAME_MS)
            clip.sent_ahead_ms = len(self._playback.queued) * 1000 // RATE
            self._clips_begun += 1
            self._impairments.begin_line(self._clips_begun)
        if len(clip.frames) == 1:
            self._clips.popleft()
        return self._impairments.apply(clip.frames.popleft())

    def _detect_speech(self, frame: bytes | None) -> None:
        level = audioop.rms(audioop.ulaw2lin(frame, 2), 2) if frame else 0
        if not level:
            return
        # An agent may play the sound of an office behind its voice. That level is followed down fast, and up slowly.
        # A short gap is only a late frame, and does not show that the office has gone.
        was_quiet = self._sounded_at and self.now_ms - self._sounded_at > _PAUSE_MS
        self._noise = 0 if was_quiet else min(level, _LOUDEST_NOISE, self._noise * 1.02 + 1)
        self._sounded_at = self.now_ms or 1
        if level > max(_QUIETEST_SPEECH, 2 * self._noise):
            if not self._spans or self.now_ms - self._spans[-1].end_ms >= _PAUSE_MS:
                self._spans.append(Span(self.now_ms, self.now_ms))
            self._spans[-1].end_ms, self._spans[-1].ends_loud = self.now_ms + FRAME_MS, level > _IN_MID_WORD

    @contextmanager
    def connected(self) -> Iterator[None]:
        """Hold the call until the block ends, however it ends. Raises `Outage` if the socket cannot be opened."""
        with _STARTING:
            loop = _loop()
        socket = wait_for(asyncio.run_coroutine_threadsafe(self._open(), loop))
        running = asyncio.run_coroutine_threadsafe(self._run(socket), loop)
        try:
            yield
        finally:
            self._is_leaving = True
            wait_for(running)


def _weight(message: Message) -> int:
    """Its bytes, or more for the work of reading it if it is small or made of many parts."""
    parts = message.count("{") + message.count("[") if isinstance(message, str) else 0
    return max(len(message), 512 * (1 + parts))


async def _discard(socket: ClientConnection, listening: asyncio.Task[None]) -> None:
    """Read on, or the other end's close would wait behind its sound."""
    await asyncio.wait([listening])
    with suppress(ConnectionClosed):
        while True:
            await socket.recv()
