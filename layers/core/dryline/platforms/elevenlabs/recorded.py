"""ElevenLabs' record of a conversation, as a recorded call or as a trial's timeline."""

from collections import defaultdict, deque
from typing import Any
from urllib.parse import parse_qsl

from dryline.errors import BadInput, Outage
from dryline.formats.function_calls import read_call
from dryline.formats.messages import moment, number_at, objects_in
from dryline.model.base import JsonObject
from dryline.model.outcome import EndedBy, Event, Handoff, Speech
from dryline.model.recorded import RecordedAttempt, RecordedCall, RecordedEvent
from dryline.model.trial import ToolCall
from dryline.model.values import as_text, brief, json_or_text, object_at, text_at
from dryline.platforms.elevenlabs.api import OVER
from dryline.platforms.elevenlabs.reading import END_CALL
from dryline.platforms.elevenlabs.trial_copy import TrialCopy
from dryline.platforms.scratch import is_scratch_name
from dryline.platforms.session import Session, note_ending, require_arrival
from dryline.speech.timing import from_delays

_OWN_TYPES = ("system", "workflow")
_PAUSE = "convai_ttf_audio_since_silence"  # From the end of the caller's speech to the agent's first sound.


_ENDINGS: dict[str, EndedBy] = {
    "end_call": "agent",
    "transferred": "transfer",
    "remote party": "caller",
    "client disconnected": "caller",
    "maximum duration": "limit",
}


def read_conversation(data: JsonObject) -> RecordedCall:
    metadata, given = object_at(data, "metadata"), object_at(data, "conversation_initiation_client_data")
    variables = object_at(given, "dynamic_variables")
    timeline = timeline_of_turns(data.get("transcript"))
    reason = text_at(metadata, "termination_reason") or ""
    transferred = any(isinstance(event, RecordedAttempt) and event.destination for event in timeline)
    ended_by = next((by for words, by in _ENDINGS.items() if words in reason.lower()), None)
    collected = object_at(data, "analysis", "data_collection_results")
    return RecordedCall(
        platform="elevenlabs",
        id=text_at(data, "conversation_id") or "",
        timeline=timeline,
        caller=text_at(metadata, "phone_call", "external_number") or text_at(variables, "system__caller_id"),
        called=text_at(metadata, "phone_call", "agent_number"),
        agent_ids=[agent] if (agent := text_at(data, "agent_id")) else [],
        is_test=is_scratch_name(text_at(data, "agent_name") or ""),
        lacks_its_messages=not timeline and ("transcript" not in data or bool(data.get("message_count"))),
        is_over=text_at(data, "status") in (None, *OVER),
        # The `system__*` variables hold the time at which the call ended.
        started_at=moment(metadata.get("start_time_unix_secs"), "metadata.start_time_unix_secs"),
        seconds=number_at(metadata, "call_duration_secs") or 0,
        prompt=text_at(given, "conversation_config_override", "agent", "prompt", "prompt") or "",
        variables={name: value for name, value in variables.items() if not name.startswith(("system__", "secret__"))},
        ended_by="transfer" if transferred else ended_by,
        end_reason=reason,
        post_call={name: object_at(each).get("value") for name, each in collected.items()} or None,
        audio=from_delays(each for each in timeline if isinstance(each, Speech)),
        cost=number_at(metadata, "cost_fiat"),  # `cost` is in credits.
    )


def timeline_of_turns(turns: Any) -> list[RecordedEvent]:
    """The timeline of a conversation's `transcript`, or of a test run's `agent_responses`."""
    reader = _Reader()
    for index, turn in enumerate(objects_in(turns, "transcript")):
        reader.read_turn(turn, f"transcript[{index}]")
    return reader.timeline


class _Reader:
    """Reads turns into a timeline. A result is joined to its call by `request_id`, and may come turns later."""

    def __init__(self) -> None:
        self.timeline: list[RecordedEvent] = []
        self._turn = 0
        self._unanswered: dict[str | None, deque[tuple[int, RecordedAttempt]]] = defaultdict(deque)

    def read_turn(self, turn: JsonObject, where: str) -> None:
        role, text = turn.get("role"), text_at(turn, "message") or ""
        if role not in ("user", "agent"):
            raise BadInput(f"{where}: the role must be user or agent, not {brief(role, 60)}")
        if text.strip():
            self._turn += role == "user"
            pause = number_at(turn, "conversation_turn_metrics", "metrics", _PAUSE, "elapsed_time")
            said = Speech(role="caller" if role == "user" else "agent", text=text, turn=self._turn)
            self.timeline.append(said if pause is None else said.replace(latency_ms=round(pause * 1000, 1)))
        self._read_tools(turn, "tool_calls", "tool_results", where)

    def _read_tools(self, holder: JsonObject, calls: str, results: str, where: str) -> None:
        for entry in objects_in(holder.get(calls), f"{where}.{calls}"):
            # Moving along a workflow's edge is not a call that the agent chose.
            if entry.get("type") != "workflow":
                attempt = _attempt(entry, self._turn)
                self._unanswered[attempt.id].append((len(self.timeline), attempt))
                self.timeline.append(attempt)
        for index, result in enumerate(objects_in(holder.get(results), f"{where}.{results}")):
            if waiting := self._unanswered[text_at(result, "request_id")]:
                position, attempt = waiting.popleft()
                self.timeline[position] = _answered(attempt, result)
            if agent := text_at(result, "result", "to_agent"):
                self.timeline.append(Handoff(to=agent, turn=self._turn))
            steps = f"{where}.{results}[{index}].result.steps"
            for number, step in enumerate(objects_in(object_at(result, "result").get("steps"), steps)):
                self._read_tools(step, "requests", "results", f"{steps}[{number}]")


def _attempt(entry: JsonObject, turn: int) -> RecordedAttempt:
    # The model knows an MCP tool by a name that has its server's in it.
    name = text_at(entry, "tool_details", "mcp_tool_name") or entry.get("tool_name")
    call = read_call(name, entry.get("params_as_json"), text_at(entry, "request_id"), turn)
    details = object_at(entry, "tool_details", "webhook_details") or object_at(entry, "tool_details")
    unattached = "type" in entry and entry["type"] is None and not details
    dispatched = not unattached and entry.get("type") not in _OWN_TYPES
    return RecordedAttempt(**vars(call), sent=_sent(details), dispatched=dispatched)


def _sent(details: JsonObject) -> JsonObject | None:
    """The arguments as sent. Variables and constants are filled in after the model has spoken, even over its own."""
    if "parameters" in details:
        parameters = details["parameters"]
        return object_at(json_or_text(parameters) if isinstance(parameters, str) else parameters)
    if "url" not in details:
        return None
    body = details.get("body")
    if isinstance(body, str):
        parsed = json_or_text(body)
        body = dict(parse_qsl(body, keep_blank_values=True)) if isinstance(parsed, str) else parsed
    return object_at(details, "path_params") | object_at(details, "query_params") | object_at(body)


def _answered(attempt: RecordedAttempt, result: JsonObject) -> RecordedAttempt:
    held_back = (
        result.get("tool_has_been_called") is False
        or bool(result.get("is_blocked"))
        or text_at(result, "result", "result_type") == "testing_tool_result"
    )
    dispatched = attempt.dispatched and not held_back and result.get("type") not in _OWN_TYPES
    value, is_error = result.get("result_value"), bool(result.get("is_error"))
    text = "" if value is None else as_text(value)
    return attempt.replace(
        result=text or (is_error and text_at(result, "raw_error_message")) or "",
        is_error=is_error,
        dispatched=dispatched,
        made_up=not dispatched,
        destination=None if is_error else text_at(result, "result", "transfer_number"),
    )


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
            timeline.append(event.replace(to=copy.member_of_id[event.to]))
    session.timeline[:] = timeline
    attempts = [event for event in recorded if isinstance(event, RecordedAttempt)]
    require_arrival(session, [each for each in attempts if each.is_error])
    if any(each.tool == END_CALL and not each.is_error for each in attempts):
        note_hang_up(session)
    note_ending(session)


def note_hang_up(session: Session) -> None:
    """Tell the ledger that ElevenLabs hung up by itself, so that checks see what they see on any platform."""
    if not any(entry.tool == END_CALL for entry in session.journal.entries):
        session.dispatch([ToolCall(tool=END_CALL)])
