"""A trial whose caller is a person. Their lines come through the store, so it works on any platform and on a stack."""

import time
from itertools import islice

from dryline.llm.caller import Utterance
from dryline.model.audit import TranscriptLine
from dryline.model.outcome import Attempt, Handoff, Speech
from dryline.model.run import Run
from dryline.model.trial import Entry
from dryline.model.values import brief
from dryline.platforms.session import Session
from dryline.store.chats import Chats, ChatTurn

_LONGEST_PAUSE = 0.25
_LONGEST_RESULT = 1_000


class PersonCalling:
    def __init__(self, session: Session, run: Run) -> None:
        self._session, self._run = session, run
        self._chats = Chats(session.deps.records, run.id)
        self._typed = self._entries = self._speech = 0

    def speak(self, number: int) -> Utterance:
        self._tell(None)
        deps, pause = self._session.deps, 0.005
        while (text := self._chats.said(number)) is None and not deps.runs.stopped(self._run.id):
            self._session.check_time()
            time.sleep(pause := min(pause * 1.2, _LONGEST_PAUSE))
        self._typed = number
        return Utterance(text or "", hangs_up=not text)

    def finish(self) -> None:
        session = self._session
        if session.error:  # A retry would say the same lines again.
            session.deps.runs.stop(self._run.id, session.error)
        self._tell(session.error or session.agent_fault or session.end_reason or "the call ended")

    def _tell(self, ended: str | None) -> None:
        session = self._session
        session.journal.catch_up()
        entries, lines = iter(session.journal.entries[self._entries :]), list[TranscriptLine]()
        for event in session.timeline[self._speech :]:
            if isinstance(event, Attempt) and event.dispatched:
                lines += map(_line, islice(entries, 1))
            elif isinstance(event, Handoff):
                lines.append(TranscriptLine(who="handoff", text=f"to {event.to}"))
            elif isinstance(event, Speech) and event.role == "agent":
                lines.append(TranscriptLine(who="agent", text=event.text))
        self._entries, self._speech = len(session.journal.entries), len(session.timeline)
        # Some vendors show their tool calls only when the call is over, but the ledger has them now.
        self._chats.tell(ChatTurn(number=self._typed, lines=[*map(_line, entries), *lines], ended=ended))


def _line(entry: Entry) -> TranscriptLine:
    answer = f"{'ok' if entry.ok else 'failed'} ({entry.why}): {brief(entry.result, _LONGEST_RESULT)}"
    return TranscriptLine(
        who="tool", text=f"{entry.tool} {brief(entry.args, _LONGEST_RESULT)}\n{answer}", marked=not entry.ok
    )
