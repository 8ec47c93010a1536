"""OpenAI-style messages as a timeline."""

from collections.abc import Sequence
from typing import Any

from dryline.formats.tool_calls import object_at, read_function_call, text_at
from dryline.model.base import JsonObject
from dryline.model.case import Message
from dryline.model.errors import BadInput
from dryline.model.outcome import Attempt, Event, Speech
from dryline.model.values import as_text, brief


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
    """A result goes to the earliest unanswered call with its id, since ids are sometimes reused."""
    timeline: list[Event] = []
    unanswered: dict[int, Attempt] = {}
    for number, message in enumerate(messages, 1):
        role, text = text_at(message, "role"), content_of(message)
        if role == "user":
            turn += 1
            unanswered.clear()
            timeline.append(Speech(role="caller", text=text, turn=turn))
        elif role == "assistant":
            if text.strip():
                timeline.append(Speech(role="agent", text=text, turn=turn))
            calls = message.get("tool_calls") or []
            if not isinstance(calls, list):
                raise BadInput(f"message {number}: tool_calls must be a list")
            for entry in calls:
                unanswered[len(timeline)] = attempt = Attempt(**dict(read_function_call(entry, turn)))
                timeline.append(attempt)
        elif role == "tool":
            call_id = text_at(message, "tool_call_id")
            index = next((index for index, each in unanswered.items() if call_id in (None, each.id)), None)
            if index is None:
                raise BadInput(f"message {number}: a tool result with no call before it")
            timeline[index] = unanswered.pop(index).but(result=text)
        elif role not in ("system", "developer"):
            raise BadInput(
                f"message {number}: expected a role of user, assistant, tool or system in {brief(message, 80)}"
            )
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
