"""One conversation by audio: when our caller speaks, and how long it listens."""

import time
from collections.abc import Callable
from tempfile import TemporaryFile

from dryline.audio.call_log import CallLog, Said
from dryline.audio.impairments import Impairments
from dryline.audio.line import Dialect, Line, Span
from dryline.audio.samples import FRAME_MS
from dryline.errors import Outage
from dryline.llm.caller import Utterance
from dryline.llm.speech import Speaker, Transcriber
from dryline.model.audio import SoundKind
from dryline.model.audio_settings import Backchannel
from dryline.model.outcome import Attempt, Handoff, Speech
from dryline.platforms.session import Session, note_ending
from dryline.speech.utterances import FAREWELL, asks_to_wait, is_farewell, promises_more
from dryline.store.recordings import save_recording

PATIENCE_SECONDS = 15
_POLL_SECONDS = 0.04
_LEDGER_POLL_MS = 400
_MAY_COME_MS = 5_000  # For a greeting that the agent may not have, or more of a reply that may be whole.
_LAST_WORDS_MS = 3_000  # After a goodbye or a transfer, where no reply is owed.
_LINGER_MS = 2_000
_SLOW_THOUGHT_MS = 2_000
_SECOND_THOUGHTS = 2
_MARGIN_MS = 200
_MOST_LATE_FRAMES = 0.25


def hold_aloud(
    session: Session, dialect: Dialect, patience: float = PATIENCE_SECONDS, *, transcribe: bool = False
) -> None:
    """Hold a call over a socket. Unless we `transcribe` the agent, its dialect gives the line its words."""
    with TemporaryFile() as recording:
        line = Line(dialect, Impairments(session.audio_settings, session.seed), recording)
        call = _Call(session, line, round(patience * 1000), transcribe)
        try:
            with line.connected():
                call.hold()
        finally:
            if line.now_ms:
                call.update_timeline()
                save_recording(session.deps.records, session.id, recording)
                session.audio, session.seconds = call.log.measured().replace(transcribed=transcribe), line.now_ms / 1000
    if session.audio and (late := session.audio.late_frames) > _MOST_LATE_FRAMES:
        raise Outage(
            f"this machine sent {late:.0%} of the frames late, so the call is no fair test. Lower --concurrency"
        )


def script_speech(session: Session) -> dict[str, bytes]:
    """All that the caller is known to say, spoken beforehand so that the agent does not wait for it."""
    settings, caller = session.audio_settings, session.case.caller
    assert caller is not None
    texts = [*caller.script, *(each.say for each in (settings.interrupt, settings.backchannel) if each)]
    return {text: _speech(session, text, keep=True) for text in texts}


def _speech(session: Session, text: str, *, keep: bool) -> bytes:
    spec = session.team.models.speech
    assert spec is not None
    return Speaker(session.deps, session.team.id, spec, "speech").speak(
        text, session.audio_settings, session.meter, keep=keep
    )


def take_vendors_record(session: Session, adopt: Callable[[], None]) -> None:
    """Learn what only the vendor knows. `adopt` makes its transcript the timeline, with the caller as it was heard."""
    ours, turn = session.timeline[:], session.turn
    session.turn = 0  # It may count the caller's turns otherwise.
    try:
        adopt()
    finally:
        theirs, session.timeline[:], session.turn = session.timeline[:], ours, turn
    assert session.audio is not None
    heard = [each.text for each in theirs if isinstance(each, Speech) and each.role == "caller"]
    session.audio = session.audio.replace(heard=heard)
    known = {each.tool for each in ours if isinstance(each, Attempt)}
    for event in theirs:
        if isinstance(event, Handoff) or (isinstance(event, Attempt) and event.tool not in known):
            its_turn = min(event.turn or 0, turn)
            place = sum((each.turn or 0) <= its_turn for each in session.timeline)
            session.timeline.insert(place, event.replace(turn=its_turn))


class _Call:
    def __init__(self, session: Session, line: Line, patience_ms: int, transcribe: bool) -> None:
        self.log = CallLog(line)
        self._session, self._line, self._patience_ms = session, line, patience_ms
        settings, team = session.audio_settings, session.team
        self._ears = (
            Transcriber(session.deps, team.id, team.models.transcription, "transcription") if transcribe else None
        )
        self._asides = sorted(filter(None, (settings.interrupt, settings.backchannel)), key=lambda each: each.after)
        self._pause_ms = round((settings.end_of_turn or 1) * 1000)
        self._script = script_speech(session)
        self._next_pcm, self._is_last_line = b"", False
        self._heard_until = 0

    def hold(self) -> None:
        session = self._session
        greets = bool(session.agent.members[session.agent.first_member(session.case.context.start_at)].first_message)
        self._listen(self._patience_ms if greets else _MAY_COME_MS, is_owed=greets)
        session.take_turns(self._speak, self._take_floor)

    def update_timeline(self) -> None:
        session = self._session
        session.journal.catch_up()
        session.timeline[:], session.turn = self.log.timeline(session.journal.entries), len(self.log.lines)

    # Speaking.

    def _take_floor(self, think: Callable[[], Utterance]) -> Utterance:
        """The caller's next line, once the agent has finished. One that the agent has overtaken is thought over."""
        session, line, thoughts = self._session, self._line, 0
        while session.ended_by is None:
            self.log.thinking.append(began := line.now_ms)
            if (thoughts := thoughts + 1) <= _SECOND_THOUGHTS:
                said = think()
                self._is_last_line = said.hangs_up
                self._next_pcm = (
                    self._script.get(said.text) or (said.text and _speech(session, said.text, keep=False)) or b""
                )
            if line.is_over and not line.fault and line.now_ms - began > _MAY_COME_MS:
                raise Outage(f"the call ended while our own caller took {(line.now_ms - began) / 1000:.0f} s to think")
            if not ((unheard := self._unheard(line.agent_sounds)) or line.is_over):
                return said
            if unheard and unheard[0].start_ms - began > _SLOW_THOUGHT_MS:  # It asks whether anyone is there.
                self.log.nudges.append(unheard[0])
                thoughts = _SECOND_THOUGHTS
            self._listen(0, is_owed=False)
        return Utterance("", hangs_up=False)

    def _speak(self, text: str) -> None:
        self._say(text, self._next_pcm, "speech")
        is_owed = "?" in text or not FAREWELL.search(text)
        self._listen(self._patience_ms if is_owed else _LAST_WORDS_MS, is_owed=is_owed)

    def _say(self, text: str, pcm: bytes, kind: SoundKind, *, is_aside: bool = False) -> None:
        clip = self._line.say(pcm)
        try:
            while clip.frames and self._wait():
                pass
        finally:
            self.log.said += [Said(text, clip.span, kind, is_aside, clip.sent_ahead_ms)] if clip.span else []

    def _cut_in(self, reply: list[Span], *, is_speaking: bool) -> bool:
        """Make the interruption or backchannel that is due. An interruption that came too late is an ordinary line."""
        aside = next((each for each in self._asides if each.turn == sum(not s.is_aside for s in self.log.said)), None)
        if not aside or not reply or (is_speaking and self._line.now_ms < reply[0].start_ms + aside.after * 1000):
            return False
        self._asides.remove(aside)
        if not isinstance(aside, Backchannel):
            self._say(aside.say, self._script[aside.say], "interruption" if is_speaking else "speech", is_aside=True)
        elif is_speaking:
            self._say(aside.say, self._script[aside.say], "backchannel", is_aside=True)
        return True

    # Listening.

    def _wait(self) -> bool:
        """Let the call go on for a moment. False if it is over."""
        session, line = self._session, self._line
        time.sleep(_POLL_SECONDS)
        session.check_time()
        if line.now_ms > session.team.voice.max_seconds * 1000:
            session.end("limit", f"the call was cut off after {session.team.voice.max_seconds} s")
        return not line.is_over and session.ended_by != "limit"

    def _listen(self, patience_ms: int, *, is_owed: bool) -> None:
        """Wait until the agent has had its turn, or has let the caller wait too long."""
        line, log, looked_at = self._line, self.log, 0
        while self._wait():
            now, sounds, lines = line.now_ms, line.agent_sounds, log.lines
            since = lines[-1].span.end_ms if lines else 0
            reply = [each for each in sounds if each.end_ms > since and log.turn_of(each) == len(lines)]
            quiet_since = max(since, sounds[-1].end_ms if sounds else 0)
            if reply and now - reply[-1].end_ms <= 2 * FRAME_MS:
                self._cut_in(reply, is_speaking=True)
            if now - quiet_since < self._pause_ms or now - looked_at < _LEDGER_POLL_MS:
                continue
            log.thinking.append(looked_at := now)
            self._take_in(sounds)
            allowed_ms, is_kept_waiting = self._allowance(reply) if reply else (patience_ms, is_owed)
            if not reply and quiet_since > since + _MARGIN_MS:  # It talked on, and may have answered in that breath.
                allowed_ms, is_kept_waiting = _LAST_WORDS_MS, False
            if self._session.ended_by:
                allowed_ms, is_kept_waiting = 0 if reply else _LAST_WORDS_MS, False
            if allowed_ms and now < max(quiet_since, self._tools_done_ms()) + allowed_ms:
                log.thinking.pop()  # The caller is waiting after all.
            elif not self._unheard(line.agent_sounds):
                log.gave_up += [now] if is_kept_waiting else []
                if self._session.ended_by or not self._cut_in(reply, is_speaking=False):
                    return
        if line.fault is None:
            self._take_in(line.agent_sounds)
        if line.is_over:
            self._note_end()

    def _allowance(self, reply: list[Span]) -> tuple[int, bool]:
        """How long to wait for more of a reply, and whether more is owed."""
        words = " ".join(each.text for each in self._session.speech[-1:] if each.role == "agent")
        if not words:
            return 0 if self._ears else _LAST_WORDS_MS, False  # A vendor's text can follow its sound.
        has_news = self._tools_done_ms() > reply[-1].start_ms
        if promises_more(words) or (asks_to_wait(words) and has_news):
            return self._patience_ms, True
        hands_over = "?" in words or is_farewell(words)
        if asks_to_wait(words) or (has_news and not hands_over):
            return _MAY_COME_MS, False
        # Nothing that the agent does after the last line's reply would be seen, so that gets longer.
        lingers = 0 if self._session.audio_settings.end_of_turn else (not hands_over) + self._is_last_line
        return lingers * _LINGER_MS, False

    def _tools_done_ms(self) -> int:
        journal = self._session.journal
        times = [*(each.at + each.ms / 1000 for each in journal.entries[:]), *list(journal.due.values())]
        return self.log.ms_at(max(times)) if times else 0

    def _unheard(self, sounds: list[Span]) -> list[Span]:
        return [each for each in sounds if each.end_ms > self._heard_until]

    def _take_in(self, sounds: list[Span]) -> None:
        """Put the words of these finished sounds, and the tool calls so far, on the timeline."""
        session, unheard = self._session, self._unheard(sounds)
        self._heard_until = sounds[-1].end_ms if sounds else 0
        if self._ears and unheard:
            session.journal.catch_up()
            for span in self.log.utterances(unheard, session.journal.entries):
                sound = self._line.agent_audio(span.start_ms - _MARGIN_MS, span.end_ms + _MARGIN_MS)
                transcript = self._ears.transcribe(sound, session.meter)
                self.log.add_transcript(span, transcript.text, is_unsure=transcript.is_unsure)
        self.update_timeline()
        note_ending(session)

    def _note_end(self) -> None:
        """The other end closed the call. That is a hang-up only where one was in order."""
        session, line, caller = self._session, self._line, self._session.case.caller
        assert caller is not None
        self.update_timeline()
        note_ending(session)
        last = session.speech[-2:]
        is_answered = bool(last) and last[-1].role == "agent"
        is_through = (
            is_answered and not caller.goal and sum(not s.is_aside for s in self.log.said) >= len(caller.script)
        )
        if line.fault and not session.ended_by:
            raise line.fault
        if not (session.ended_by or line.has_hung_up or is_through or any(FAREWELL.search(each.text) for each in last)):
            raise Outage(f"{line.dialect.label} closed the call after {line.now_ms / 1000:.1f} s, with no goodbye")
        session.end("agent", "the agent hung up")
