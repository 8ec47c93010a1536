"""Telling the formats apart."""

from typing import Any

from dryline.formats.recorded import elevenlabs, openai_style, vapi
from dryline.formats.recorded.call import RecordedCall
from dryline.formats.tool_calls import object_at, text_at
from dryline.formats.vapi_webhook import REPORT
from dryline.model.errors import BadInput
from dryline.model.values import brief


def read_recorded_call(data: Any, where: str) -> RecordedCall:
    """`data` is parsed JSON, and `where` names it in errors. A call that never connected has an empty timeline."""
    try:
        return _read(data)
    except BadInput as error:
        raise BadInput(f"{where}: {error}") from None


def _read(data: Any) -> RecordedCall:
    if isinstance(data, list):
        return _read_list(data)
    call = object_at(data, "message") or object_at(data, "data") or object_at(data)
    kind = text_at(data, "type") or text_at(call, "type") or ""
    if "conversation_id" in call and "messages" not in call:
        if call is not data and kind not in ("", "post_call_transcription"):
            raise BadInput(f"this ElevenLabs webhook is a {brief(kind, 60)}. Only post_call_transcription holds a call")
        return elevenlabs.read_conversation(call)
    if call is object_at(data).get("message") and kind not in ("", REPORT):
        raise BadInput(f"this Vapi message is a {brief(kind, 60)}. Only an {REPORT} holds a whole call")
    if vapi.is_call(call):
        return vapi.read_call(call)
    if isinstance(call.get("transcript"), list):
        return elevenlabs.read_conversation(call)
    if "messages" in call:
        return openai_style.read_messages(call["messages"], text_at(call, "id") or "")
    raise BadInput(
        "expected a Vapi call or end-of-call report, an ElevenLabs conversation, or a list of OpenAI-style messages"
    )


def _read_list(items: list[Any]) -> RecordedCall:
    if any("time_in_call_secs" in object_at(each) for each in items):
        return elevenlabs.read_conversation({"transcript": items})
    if vapi.is_transcript(items):
        return vapi.read_call({"messages": items})
    if items and all(isinstance(each, dict | list) and "role" not in each for each in items):
        if len(items) == 1 and isinstance(items[0], dict):
            return _read(items[0])
        raise BadInput(f"none of these {len(items):,} items is a message with a 'role'. Give one call at a time")
    return openai_style.read_messages(items)
