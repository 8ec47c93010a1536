"""A list of OpenAI-style messages."""

from typing import Any

from dryline.formats.messages import content_of, timeline_of
from dryline.formats.recorded.call import RecordedAttempt, RecordedCall, RecordedEvent
from dryline.formats.recorded.fields import objects_in
from dryline.model.outcome import Attempt

# Vapi writes these where a tool gave nothing, in its own transcript and in its OpenAI-style one.
VAPI_NO_RESULT = "No result returned"
VAPI_PENDING = "Tool Result Still Pending"


def read_messages(messages: Any, call_id: str = "") -> RecordedCall:
    listed = objects_in(messages, "messages")
    timeline: list[RecordedEvent] = [
        with_result(RecordedAttempt(**dict(event)), event.result) if isinstance(event, Attempt) else event
        for event in timeline_of(listed)
    ]
    prompt = next((content_of(each) for each in listed if each["role"] in ("system", "developer")), "")
    return RecordedCall(platform="prompt", id=call_id, timeline=timeline, prompt=prompt)


def with_result(attempt: RecordedAttempt, result: str | None) -> RecordedAttempt:
    failed, pending = ((result or "").startswith(start) for start in (VAPI_NO_RESULT, VAPI_PENDING))
    return attempt.but(result=result, is_error=failed, made_up=failed or pending)
