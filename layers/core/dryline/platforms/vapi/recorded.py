"""A Vapi call, or its end-of-call report."""

from collections import defaultdict, deque
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

from dryline.errors import BadInput
from dryline.formats.function_calls import read_function_call
from dryline.formats.messages import moment, number_at, objects_in, read_messages, with_result
from dryline.formats.vapi_webhook import REPORT
from dryline.model.audio import Audio, Sound, SoundKind
from dryline.model.base import JsonObject
from dryline.model.outcome import EndedBy, Handoff, Speech
from dryline.model.recorded import RecordedAttempt, RecordedCall, RecordedEvent
from dryline.model.team import NATIVE_TRANSFER
from dryline.model.values import as_text, brief, object_at, text_at
from dryline.platforms.scratch import is_scratch_name, is_trial_url
from dryline.speech.timing import measure

SILENCE = "silence-timed-out"
_CANCELLED = "manually-canceled"  # Through the API or the dashboard, so by neither side of the call.
_OWN_ROLES = ("bot", "tool_calls", "tool_call_result")
_ACKNOWLEDGED = "Success."  # For an async tool, whatever its dispatcher goes on to do.
_TRANSFERRING = "Transfer initiated"
_HANDING_OFF = "Handoff initiated"
_END_CALL = "endCall"
_NAMES = (("name",), ("assistant", "name"), ("squad", "name"))
_UNDER_WAY = ("scheduled", "queued", "ringing", "in-progress", "forwarding")
_MURMUR_MS = 700
_MOST_TIMED = 2_000  # Messages: hours of talk.
_BUILT_IN_VARIABLES = {
    *("now", "date", "time", "month", "day", "year", "currentDateTime"),
    *("customer", "phoneNumber", "call", "transport", "assistant", "chat"),
}
_ENDINGS: dict[str, EndedBy] = {
    "customer-ended-call": "caller",
    "call.in-progress.twilio-completed-call": "caller",
    "call.in-progress.sip-completed-call": "caller",
    "vonage-completed": "caller",
    "assistant-ended-call": "agent",
    "assistant-said-end-call-phrase": "agent",
    "assistant-forwarded-call": "transfer",
    "exceeded-max-duration": "limit",
}


def is_call(data: JsonObject) -> bool:
    signs = {"artifact", "endedReason", "orgId"}
    return bool(data.keys() & signs) or data.get("type") == REPORT or is_transcript(data.get("messages"))


def is_transcript(messages: Any) -> bool:
    return isinstance(messages, list) and any(
        text_at(each, "role") in _OWN_ROLES or "secondsFromStart" in object_at(each) for each in messages
    )


def read_call(data: JsonObject) -> RecordedCall:
    def either(*path: str) -> str | None:
        """A field that never changes during a call, from the report or its nested `call`, which is else stale."""
        return text_at(data, *path) or text_at(data, "call", *path)

    artifact, reason = object_at(data, "artifact"), text_at(data, "endedReason") or ""
    timeline, prompt = _conversation(data)
    started = moment(data.get("startedAt") or either("createdAt"), "startedAt")
    ended = moment(data.get("endedAt"), "endedAt")
    variables = (
        object_at(data, "call", "assistantOverrides", "variableValues")
        | object_at(data, "assistantOverrides", "variableValues")
        | object_at(artifact, "variableValues")
    )
    ended_by = ending_of(reason)
    destination = None
    if ended_by == "transfer":
        destination = text_at(data, "destination", "number") or text_at(data, "destination", "sipUri")
        _mark_transfer(timeline, destination)
    return RecordedCall(
        platform="vapi",
        id=either("id") or "",
        timeline=timeline,
        caller=either("customer", "number"),
        called=either("phoneNumber", "number"),
        agent_ids=[found for key in ("assistantId", "squadId", "phoneNumberId") if (found := either(key))],
        is_test=any(is_scratch_name(either(*path) or "") for path in _NAMES)
        or is_trial_url(either("assistant", "server", "url") or ""),
        lacks_its_messages=not timeline and bool(text_at(artifact, "transcript") or text_at(data, "transcript")),
        is_over=text_at(data, "status") not in _UNDER_WAY,
        started_at=started,
        seconds=(ended - started).total_seconds() if started and ended else 0,
        prompt=prompt,
        variables={name: value for name, value in variables.items() if name.split(".")[0] not in _BUILT_IN_VARIABLES},
        ended_by=ended_by,
        end_reason=reason,
        transferred_to=destination,
        post_call=_post_call(data),
        recording_url=_recording_link(data, either("id")),
        cost=number_at(data, "cost"),
    )


def ending_of(reason: str) -> EndedBy | None:
    return next((by for start, by in _ENDINGS.items() if reason.startswith(start)), None)


def timings_of(data: JsonObject) -> Audio | None:
    """What the messages' own times show."""
    sounds, turn, began = list[Sound](), 0, None
    for message in objects_in(object_at(data, "artifact").get("messages") or data.get("messages"), "messages"):
        role, start, end = message.get("role"), number_at(message, "time"), number_at(message, "endTime")
        turn += role == "user"
        if role in ("user", "bot") and start and end:
            began = began or start
            span = {"start_ms": round(start - began), "end_ms": round(end - began), "turn": turn}
            cuts_in = role == "user" and sounds and sounds[-1].role == "agent" and span["start_ms"] < sounds[-1].end_ms
            kind: SoundKind = "speech" if not cuts_in else "interruption" if end - start > _MURMUR_MS else "backchannel"
            sounds.append(Sound(role="caller" if role == "user" else "agent", kind=kind, **span))
    return measure(sounds) if 0 < len(sounds) <= _MOST_TIMED else None


def broke_off(call: RecordedCall) -> bool:
    """Whether the call ended for any reason but an ordinary one."""
    return call.ended_by is None and call.end_reason != _CANCELLED


def _recording_link(data: JsonObject, call_id: str | None) -> str | None:
    """Vapi's storage is private, and its API wants a key. The call's page in the dashboard plays the recording."""
    stored = text_at(data, "artifact", "recording", "mono", "combinedUrl") or text_at(data, "artifact", "recordingUrl")
    if call_id and (stored or text_at(data, "recordingUrl")):
        return f"https://dashboard.vapi.ai/calls/{quote(call_id, safe='')}"
    return None


def _conversation(data: JsonObject) -> tuple[list[RecordedEvent], str]:
    """The timeline and the prompt."""
    artifact = object_at(data, "artifact")
    where, found = "artifact.messages", artifact.get("messages")
    if not found:
        where, found = "messages", data.get("messages")
    if not found and artifact.get("messagesOpenAIFormatted"):
        call = read_messages(artifact["messagesOpenAIFormatted"])
        return [
            _as_vapi_meant(each) if isinstance(each, RecordedAttempt) else each for each in call.timeline
        ], call.prompt
    messages = objects_in(found, where)
    prompt = next((text_at(each, "message") for each in messages if each.get("role") == "system"), None)
    return _timeline(messages, where), prompt or ""


def _timeline(messages: list[JsonObject], where: str) -> list[RecordedEvent]:
    timeline: list[RecordedEvent] = []
    unanswered: dict[str | None, deque[tuple[int, RecordedAttempt]]] = defaultdict(deque)
    turn, speaker, silent_since = 0, None, None
    for index, message in enumerate(messages):
        role, text = text_at(message, "role"), text_at(message, "message") or ""
        if role == "user":
            turn, silent_since = turn + 1, number_at(message, "endTime")
            timeline.append(Speech(role="caller", text=text, turn=turn))
        elif role in ("bot", "assistant"):
            member = text_at(message, "assistantName") or speaker
            if member and speaker not in (None, member):
                timeline.append(Handoff(to=member, turn=turn))
            speaker = member
            if text.strip():
                spoke_at = number_at(message, "time")
                latency_ms = max(spoke_at - silent_since, 0) if spoke_at and silent_since else None
                timeline.append(Speech(role="agent", text=text, turn=turn, latency_ms=latency_ms))
                silent_since = None
        elif role == "tool_calls":
            for entry in objects_in(message.get("toolCalls"), f"{where}[{index}].toolCalls"):
                attempt = _as_vapi_meant(RecordedAttempt(**vars(read_function_call(entry, turn))))
                unanswered[attempt.id].append((len(timeline), attempt))
                timeline.append(attempt)
        elif role == "tool_call_result":
            # A handoff can trim the history, which leaves a result without its call.
            if waiting := unanswered[text_at(message, "toolCallId")]:
                position, attempt = waiting.popleft()
                timeline[position] = _answered(attempt, message)
        elif role != "system":
            roles = ", ".join(("user", "system", *_OWN_ROLES))
            raise BadInput(f"{where}[{index}]: the role must be one of {roles}, not {brief(message.get('role'), 60)}")
    return timeline


def _answered(attempt: RecordedAttempt, message: JsonObject) -> RecordedAttempt:
    if message.get("error"):
        return attempt.replace(result=as_text(message["error"]), is_error=True)
    result = message.get("result")
    return _as_vapi_meant(with_result(attempt, None if result is None else as_text(result)))


def _as_vapi_meant(attempt: RecordedAttempt) -> RecordedAttempt:
    """Mark what Vapi handled or answered itself."""
    result = attempt.result or ""
    if result.startswith((_TRANSFERRING, _HANDING_OFF)) or attempt.tool == _END_CALL:
        return attempt.replace(made_up=True, dispatched=False)
    return attempt.replace(made_up=True) if result == _ACKNOWLEDGED else attempt


def _mark_transfer(timeline: list[RecordedEvent], destination: str | None) -> None:
    """Mark the transfer that connected, and where to, which only the call's ending shows."""
    for position, attempt in _latest_first(timeline):
        is_native = attempt.tool == NATIVE_TRANSFER or (attempt.result or "").startswith(_TRANSFERRING)
        if is_native and not attempt.answered:
            timeline[position] = attempt.replace(destination=destination or text_at(attempt.args, "destination"))
            return


def _latest_first(timeline: list[RecordedEvent]) -> Iterator[tuple[int, RecordedAttempt]]:
    return ((n, event) for n, event in reversed(list(enumerate(timeline))) if isinstance(event, RecordedAttempt))


def _post_call(data: JsonObject) -> JsonObject | None:
    """The post-call fields. Each structured output stands under its name, and an object's fields also on their own."""
    fields: JsonObject = {}
    for key, output in object_at(data, "artifact", "structuredOutputs").items():
        if "result" in object_at(output):
            fields |= object_at(output, "result") | {text_at(output, "name") or key: output["result"]}
    return fields | object_at(data, "analysis", "structuredData") or None
