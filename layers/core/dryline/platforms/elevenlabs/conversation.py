"""One conversation by text: over the WebSocket with our caller, or as a simulation with ElevenLabs' caller."""

import time
from contextlib import suppress
from queue import Empty, SimpleQueue

from websockets.exceptions import ConnectionClosed, WebSocketException
from websockets.sync.client import ClientConnection, connect

from dryline.errors import DrylineError, Outage, SimulatorFault
from dryline.formats.messages import number_at, objects_in
from dryline.llm.caller import caller_fault
from dryline.model.base import JsonObject
from dryline.model.outcome import Speech, Usage, VendorVerdict, Verdict
from dryline.model.values import brief, counted, json_or_text, object_at, text_at, to_json
from dryline.platforms.elevenlabs.api import CONVAI, OVER, TEST, poll
from dryline.platforms.elevenlabs.reading import END_CALL
from dryline.platforms.elevenlabs.recorded import adopt_transcript, note_hang_up
from dryline.platforms.elevenlabs.trial_copy import TrialCopy
from dryline.platforms.scratch import create_scratch
from dryline.platforms.session import Session
from dryline.platforms.variables import caller_of
from dryline.platforms.vendor_api import VendorApi, segment
from dryline.speech.utterances import FAREWELL
from dryline.threads import background

TURN_SECONDS = 90.0
_END_OF_TURN = "agent_response_complete"


def talk(session: Session, api: VendorApi, copy: TrialCopy) -> None:
    url = signed_url(api, copy)
    try:
        with connect(url, close_timeout=2) as connection:
            line = _Line(session, connection)
            conversation_id = line.open(copy.variables)
            session.take_turns(line.reply)
    except ConnectionClosed as error:
        raise Outage(f"ElevenLabs broke off the conversation: {error}") from None
    except (WebSocketException, OSError) as error:
        # Its text could hold the signed URL.
        raise Outage(f"ElevenLabs' WebSocket could not be opened ({type(error).__name__})") from None
    latencies = {(each.turn, each.text): each.latency_ms for each in session.speech}
    adopt_record(session, api, copy, conversation_id)
    session.timeline[:] = [
        event.replace(latency_ms=latencies.get((event.turn, event.text))) if isinstance(event, Speech) else event
        for event in session.timeline
    ]


def signed_url(api: VendorApi, copy: TrialCopy) -> str:
    return text_at(api.get(f"{CONVAI}/conversation/get-signed-url", agent_id=copy.agent_id), "signed_url") or ""


def initiation(variables: JsonObject) -> str:
    return to_json({"type": "conversation_initiation_client_data", "dynamic_variables": variables})


def adopt_record(session: Session, api: VendorApi, copy: TrialCopy, conversation_id: str) -> None:
    """Take the cost and the transcript of a conversation, once ElevenLabs has them."""
    path = f"{CONVAI}/conversations/{segment(conversation_id)}"
    conversation = poll(session, api, path, lambda found: found.get("status") in OVER)
    cost = number_at(object_at(conversation, "metadata"), "cost_fiat")
    session.meter.add(Usage(requests=1, cost=cost or 0, unpriced=cost is None))
    adopt_transcript(session, copy, conversation.get("transcript"))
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
        """Read the socket on a thread of its own, since pings must be answered while the caller's model thinks."""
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
        self._connection.send(initiation(variables))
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


MOST_TURNS = 50
_MOST_CONDITIONS = 30
_VERDICTS: dict[str | None, Verdict] = {"success": "pass", "failure": "fail"}
_SCENARIO = """\
You have phoned a business. Pursue your goal as your persona would, in short spoken sentences. Give a fact when you are
asked for it, and use no facts but these. When your goal is met, or clearly cannot be, say goodbye and end the call.

Your part, as JSON:
"""


def simulate(session: Session, api: VendorApi, copy: TrialCopy) -> None:
    case, caller = session.case, session.case.caller
    assert caller is not None
    part = {"persona": caller.persona, "goal": caller.goal, "facts": caller.facts, "your number": caller_of(session)}
    scenario = _SCENARIO + to_json(part)
    test = {
        "type": "simulation",
        "simulation_scenario": scenario,
        "success_conditions": case.rubric[:_MOST_CONDITIONS] or [f"The agent dealt properly with this: {caller.goal}"],
        "simulation_max_turns": case.turn_limit,
        "dynamic_variables": copy.variables,
        "tool_mock_config": {"mocking_strategy": "none"},
    }
    run = _run(session, api, copy, create_scratch(session, api, TEST, lambda name: test | {"name": name}))
    session.meter.add(Usage(requests=1, unpriced=1))
    reason = text_at(run, "condition_result", "rationale", "summary") or ""
    verdict = _VERDICTS.get(text_at(run, "condition_result", "result"), "error")
    session.vendor_verdict = VendorVerdict(vendor="elevenlabs", verdict=verdict, reason=reason)
    unfinished = run.get("status") not in ("passed", "failed") or not run.get("agent_responses")
    if run.get("agent_responses"):
        adopt_transcript(session, copy, run["agent_responses"])
    if unfinished or "Timed out after" in to_json(run.get("condition_result")):
        raise Outage(f"ElevenLabs did not finish the simulation ({run.get('status')}): {brief(reason)}")
    speech = session.speech
    for index, line in enumerate(speech):
        if line.role == "caller" and (fault := caller_fault(line.text, scenario, speech[:index])):
            raise SimulatorFault(f"ElevenLabs' simulated caller {fault}")
    last = [line for line in speech if line.role == "caller"][-1]
    if last.turn >= case.turn_limit and not FAREWELL.search(last.text):
        session.end("limit", f"the caller was still waiting after {counted(last.turn, 'turn')}")
    session.end("caller", "the caller hung up")


def _run(session: Session, api: VendorApi, copy: TrialCopy, test_id: str) -> JsonObject:
    started = api.post(f"{CONVAI}/agents/{segment(copy.agent_id)}/run-tests", {"tests": [{"test_id": test_id}]})
    if (invocation := text_at(started, "id")) is None:
        raise Outage("ElevenLabs gave the simulation no id")
    path = f"{CONVAI}/test-invocations/{segment(invocation)}"
    try:
        return _only_run(poll(session, api, path, lambda found: _only_run(found).get("status", "pending") != "pending"))
    except DrylineError:
        with suppress(DrylineError):
            api.post(f"{path}/cancel", {})
        raise


def _only_run(invocation: JsonObject) -> JsonObject:
    return next(iter(objects_in(invocation.get("test_runs"), "test_runs")), {})
