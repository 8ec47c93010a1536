"""OpenAI-style messages, read as a timeline or as a recorded call."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from dryline.errors import BadInput
from dryline.formats.function_calls import read_function_call
from dryline.model import limits
from dryline.model.base import JsonObject
from dryline.model.case import Message
from dryline.model.outcome import Attempt, Event, Speech
from dryline.model.recorded import RecordedAttempt, RecordedCall, RecordedEvent
from dryline.model.values import as_text, brief, object_at, text_at

# Vapi writes these where a tool gave nothing, in its own transcript and in its OpenAI-style one.
VAPI_NO_RESULT = "No result returned"
VAPI_PENDING = "Tool Result Still Pending"


def content_of(message: Any) -> str:
    """A message's text, without the parts that are marked as thinking."""
    content = object_at(message).get("content")
    is_assistants = text_at(message, "role") == "assistant"  # A tool's result may be a list of any objects.
    if isinstance(content, list) and all(
        text_at(part, "type") or (is_assistants and object_at(part)) for part in content
    ):
        return "".join(text_at(part, "text") or "" for part in content if not _is_thinking(part))
    return "" if content is None else as_text(content)


def _is_thinking(part: JsonObject) -> bool:
    return bool(part.get("thought")) or str(part.get("type")).startswith(("think", "thought", "reasoning", "summary"))


def timeline_of(messages: Sequence[Any], turn: int = 0) -> list[Event]:
    """Messages as a timeline. A result goes to the earliest unanswered call with its id, in the latest turn.

    Ids get reused, and a caller may speak before a result comes.
    """
    timeline: list[Event] = []
    unanswered: dict[int, Attempt] = {}
    for number, message in enumerate(messages, 1):
        role, text = text_at(message, "role"), content_of(message)
        if role == "user":
            turn += 1
            timeline.append(Speech(role="caller", text=text, turn=turn))
        elif role == "assistant":
            if text.strip():
                timeline.append(Speech(role="agent", text=text, turn=turn))
            calls = message.get("tool_calls") or []
            if not isinstance(calls, list):
                raise BadInput(f"message {number}: tool_calls must be a list")
            for entry in calls:
                unanswered[len(timeline)] = attempt = Attempt(**vars(read_function_call(entry, turn)))
                timeline.append(attempt)
            if len(unanswered) > limits.CALLS_PER_TRIAL:  # Each result is looked for among them all.
                raise BadInput(f"message {number}: more than {limits.CALLS_PER_TRIAL:,} tool calls have no result yet")
        elif role == "tool":
            call_id = text_at(message, "tool_call_id")
            waiting = (index for index, each in unanswered.items() if call_id in (None, each.id))
            index = max(waiting, key=lambda index: (unanswered[index].turn or 0, -index), default=None)
            if index is None:
                raise BadInput(f"message {number}: a tool result with no call before it")
            timeline[index] = unanswered.pop(index).replace(result=text)
        elif role not in ("system", "developer"):
            found = brief(object_at(message).get("role"), 30)
            raise BadInput(f"message {number}: expected a role of user, assistant, tool or system, not {found}")
    return timeline


def openai_messages(history: list[Message]) -> list[JsonObject]:
    """A history as an endpoint wants it: arguments as text, and an id on every call and result."""
    messages: list[JsonObject] = []
    unanswered: list[str] = []
    for number, each in enumerate(history):
        message: JsonObject = {"role": each.role, "content": each.content}
        if each.tool_calls:
            unanswered = [call.id or f"earlier_{number}_{n}" for n, call in enumerate(each.tool_calls)]
            message["tool_calls"] = [
                {
                    "id": id_,
                    "type": "function",
                    "function": {"name": call.function.name, "arguments": as_text(call.function.arguments)},
                }
                for id_, call in zip(unanswered, each.tool_calls, strict=True)
            ]
        elif each.role == "tool":
            message["tool_call_id"] = each.tool_call_id or (unanswered.pop(0) if unanswered else "")
        messages.append(message)
    return messages


def objects_in(value: Any, where: str) -> list[Any]:
    """A list of objects, or nothing. Anything else is refused, since skipping it would drop part of the call."""
    if not isinstance(value, list | None):
        raise BadInput(f"{where} must be a list, not {brief(value, 60)}")
    for index, each in enumerate(value or ()):
        if not isinstance(each, dict):
            raise BadInput(f"{where}[{index}] must be an object, not {brief(each, 60)}")
    return value or []


def number_at(value: Any, *path: str) -> float | None:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return float(value) if isinstance(value, (int, float)) and abs(value) < 1e18 else None


def moment(value: Any, where: str) -> datetime | None:
    """A time from ISO text or Unix seconds."""
    if value in (None, ""):
        return None
    try:
        found = datetime.fromisoformat(value) if isinstance(value, str) else datetime.fromtimestamp(value, UTC)
    except (ValueError, TypeError, OverflowError, OSError):
        found = None
    if found is None or not 1970 <= found.year < 3000:
        raise BadInput(f"{where} must be a time, such as 2027-07-04T21:30:00Z, not {brief(value, 60)}")
    return found if found.tzinfo else found.replace(tzinfo=UTC)


def read_messages(messages: Any, call_id: str = "") -> RecordedCall:
    listed = objects_in(messages, "messages")
    timeline: list[RecordedEvent] = [
        with_result(RecordedAttempt(**vars(event)), event.result) if isinstance(event, Attempt) else event
        for event in timeline_of(listed)
    ]
    prompt = next((content_of(each) for each in listed if each["role"] in ("system", "developer")), "")
    return RecordedCall(platform="prompt", id=call_id, timeline=timeline, prompt=prompt)


def with_result(attempt: RecordedAttempt, result: str | None) -> RecordedAttempt:
    failed, pending = ((result or "").startswith(start) for start in (VAPI_NO_RESULT, VAPI_PENDING))
    return attempt.replace(result=result, is_error=failed, made_up=failed or pending)


def unwrapped(data: Any) -> JsonObject:
    """A call's own object, taken out of the webhook that may hold it."""
    return object_at(data, "message") or object_at(data, "data") or object_at(data)
