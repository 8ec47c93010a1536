"""What was said in a call, as a script or as the history of a single-turn test."""

from collections.abc import Sequence
from itertools import groupby, takewhile

from dryline.formats.recorded import RecordedAttempt, RecordedEvent
from dryline.model.base import JsonObject
from dryline.model.errors import BadInput
from dryline.model.outcome import Speech
from dryline.model.values import counted


def is_caller(event: RecordedEvent) -> bool:
    return isinstance(event, Speech) and event.role == "caller"


def spoken(events: Sequence[RecordedEvent]) -> str:
    return " ".join(event.text.strip() for event in events if isinstance(event, Speech)).strip()


def script_of(timeline: Sequence[RecordedEvent]) -> list[str]:
    """A transcriber breaks at every pause, so what the caller said without a reply is one line."""
    return [line for caller, events in groupby(timeline, is_caller) if caller and (line := spoken(list(events)))]


def split_at(timeline: Sequence[RecordedEvent], turn: int) -> tuple[Sequence[RecordedEvent], list[RecordedEvent]]:
    """All up to the end of the caller's turn, and the agent's response to it."""
    said = [index for index, event in enumerate(timeline) if is_caller(event)]
    if not 1 <= turn <= len(said):
        raise BadInput(f"there is no turn {turn}: the caller has {counted(len(said), 'turn')}")
    end = said[turn - 1]
    end += len(list(takewhile(is_caller, timeline[end:])))
    response = list(takewhile(lambda event: not is_caller(event), timeline[end:]))
    if not response:
        raise BadInput(f"the agent did nothing after turn {turn}, so there is no next step to expect")
    return timeline[:end], response


def history_of(timeline: Sequence[RecordedEvent]) -> list[JsonObject]:
    history: list[JsonObject] = []
    for event in timeline:
        if isinstance(event, Speech):
            history.append({"role": "user" if event.role == "caller" else "assistant", "content": event.text})
        elif isinstance(event, RecordedAttempt) and not event.unreadable:
            function = {"name": event.tool, "arguments": event.args}
            history.append({"role": "assistant", "tool_calls": [{"function": function}]})
            history.append({"role": "tool", "content": event.result or ""})
    return history
