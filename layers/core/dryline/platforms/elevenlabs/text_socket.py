"""One conversation over the text WebSocket, in which we speak for the caller."""

import time
from contextlib import suppress
from queue import Empty, SimpleQueue

from websockets.exceptions import ConnectionClosed, WebSocketException
from websockets.sync.client import ClientConnection, connect

from dryline.errors import Outage
from dryline.formats.messages import number_at
from dryline.model.base import JsonObject
from dryline.model.outcome import Speech, Usage
from dryline.model.values import brief, json_or_text, object_at, text_at, to_json
from dryline.platforms.elevenlabs.api import CONVAI, OVER, poll
from dryline.platforms.elevenlabs.reading import END_CALL
from dryline.platforms.elevenlabs.recorded import adopt_transcript, note_hang_up
from dryline.platforms.elevenlabs.trial_copy import TrialCopy
from dryline.platforms.session import Session
from dryline.platforms.vendor_api import VendorApi, segment
from dryline.threads import background

TURN_SECONDS = 90.0
_END_OF_TURN = "agent_response_complete"


def talk(session: Session, api: VendorApi, copy: TrialCopy) -> None:
    signed = api.get(f"{CONVAI}/conversation/get-signed-url", agent_id=copy.agent_id)
    try:
        with connect(text_at(signed, "signed_url") or "", close_timeout=2) as connection:
            line = _Line(session, connection)
            conversation_id = line.open(copy.variables)
            session.take_turns(line.reply)
    except ConnectionClosed as error:
        raise Outage(f"ElevenLabs broke off the conversation: {error}") from None
    except (WebSocketException, OSError) as error:
        # Its text could hold the signed URL.
        raise Outage(f"ElevenLabs' WebSocket could not be opened ({type(error).__name__})") from None
    path = f"{CONVAI}/conversations/{segment(conversation_id)}"
    conversation = poll(session, api, path, lambda found: found.get("status") in OVER)
    cost = number_at(object_at(conversation, "metadata"), "cost_fiat")
    session.meter.add(Usage(requests=1, cost=cost or 0, unpriced=cost is None))
    latencies = {(each.turn, each.text): each.latency_ms for each in session.speech}
    adopt_transcript(session, copy, conversation.get("transcript"))
    session.timeline[:] = [
        event.replace(latency_ms=latencies.get((event.turn, event.text))) if isinstance(event, Speech) else event
        for event in session.timeline
    ]
    if conversation["status"] == "failed":
        reason = text_at(conversation, "metadata", "termination_reason") or "no reason was given"
        raise Outage(f"ElevenLabs says that the conversation failed: {brief(reason)}")


class _Line:
    def __init__(self, session: Session, connection: ClientConnection) -> None:
        self._session = session
        self._connection = connection
        self._events: SimpleQueue[JsonObject | ConnectionClosed] = SimpleQueue()
        self._asked_at = time.monotonic()
        self._is_greeting = False
        background(self._listen)

    def _listen(self) -> None:
        """On its own thread, since pings must be answered while the caller's model is thinking too."""
        try:
            while True:
                event = object_at(json_or_text(self._connection.recv(decode=True)))
                if event.get("type") == "ping":
                    self._send({"type": "pong", "event_id": object_at(event, "ping_event").get("event_id")})
                else:
                    self._events.put(event)
        except ConnectionClosed as closed:
            self._events.put(closed)

    def _send(self, message: JsonObject) -> None:
        self._connection.send(to_json(message))

    def _next(self) -> JsonObject:
        while time.monotonic() - self._asked_at < TURN_SECONDS:
            self._session.check_time()
            with suppress(Empty):
                event = self._events.get(timeout=0.25)
                if isinstance(event, ConnectionClosed):
                    raise event
                if event.get("type") in ("client_error", "error"):
                    raise Outage(f"ElevenLabs reported an error: {brief(event)}")
                return event
        raise Outage(f"ElevenLabs did not finish the agent's turn within {TURN_SECONDS:g} s")

    def open(self, variables: JsonObject) -> str:
        session = self._session
        self._send({"type": "conversation_initiation_client_data", "dynamic_variables": variables})
        conversation_id = None
        while conversation_id is None:
            conversation_id = text_at(self._next(), "conversation_initiation_metadata_event", "conversation_id")
        greets = session.agent.members[session.agent.first_member(session.case.context.start_at)].first_message.strip()
        while greets and not self._is_greeting:
            event = self._next()
            session.agent_said(_words(event))
            if event.get("type") == _END_OF_TURN:
                break  # The greeting was a variable with nothing in it.
            self._is_greeting = event.get("type") == "agent_response"
        return conversation_id

    def reply(self, said: str) -> None:
        session = self._session
        self._asked_at = time.monotonic()
        self._send({"type": "user_message", "text": said})
        while True:
            event = self._next()
            # The first one may be the greeting's. Any other ends the turn, even one in which the agent did nothing.
            if event.get("type") == _END_OF_TURN and not self._is_greeting:
                return
            self._is_greeting &= event.get("type") not in (_END_OF_TURN, "agent_response", "agent_tool_response")
            session.agent_said(_words(event), round((time.monotonic() - self._asked_at) * 1000, 1))
            used = object_at(event, "agent_tool_response")
            if used.get("tool_name") == END_CALL and not used.get("is_error"):
                note_hang_up(session)
                return


def _words(event: JsonObject) -> str:
    return text_at(event, "agent_response_event", "agent_response") or ""
