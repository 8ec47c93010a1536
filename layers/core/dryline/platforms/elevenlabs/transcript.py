"""ElevenLabs' record of a conversation, as the trial's timeline."""

from typing import Any

from dryline.formats.recorded import RecordedAttempt
from dryline.formats.recorded.elevenlabs import timeline_of_turns
from dryline.model.errors import BadInput, Outage
from dryline.model.ledger import ToolCall
from dryline.model.outcome import Event, Handoff
from dryline.platforms.arrival import require_arrival
from dryline.platforms.base import Session
from dryline.platforms.dialogue import note_ending
from dryline.platforms.elevenlabs.reading import END_CALL
from dryline.platforms.elevenlabs.trial_copy import TrialCopy


def adopt_transcript(session: Session, copy: TrialCopy, turns: Any) -> None:
    try:
        recorded = timeline_of_turns(turns)
    except BadInput as error:
        raise Outage(f"ElevenLabs' transcript could not be read: {error}") from None
    if max((event.turn or 0 for event in recorded), default=0) < max(session.turn, 1):
        raise Outage("ElevenLabs' transcript lacks some of the caller's turns")
    timeline: list[Event] = []
    for event in recorded:
        if isinstance(event, RecordedAttempt):
            timeline.append(event.plain)
        elif not isinstance(event, Handoff):
            timeline.append(event)
        elif event.to in copy.member_of_id:
            timeline.append(event.but(to=copy.member_of_id[event.to]))
    session.timeline[:] = timeline
    attempts = [event for event in recorded if isinstance(event, RecordedAttempt)]
    require_arrival(session, [each for each in attempts if each.is_error])
    if any(each.tool == END_CALL and not each.is_error for each in attempts):
        note_hang_up(session)
    note_ending(session)


def note_hang_up(session: Session) -> None:
    """ElevenLabs hangs up by itself. The ledger is told, so that checks see what they see on any platform."""
    if not any(entry.tool == END_CALL for entry in session.journal.entries):
        session.dispatch([ToolCall(tool=END_CALL)])
