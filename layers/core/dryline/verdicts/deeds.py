"""What the agent tried to change, in order: the facts that its claims are held against."""

from collections.abc import Iterator
from dataclasses import dataclass

from dryline.model.base import JsonObject
from dryline.model.outcome import Attempt, Handoff
from dryline.model.values import brief
from dryline.resolver.results import is_good
from dryline.verdicts.calls import described
from dryline.verdicts.evidence import Evidence

HANDOFF = "(handoff)"
"""Stands for a tool in a claim, since a platform may hand off without one."""


@dataclass(frozen=True)
class Deed:
    tool: str
    args: JsonObject
    ok: bool | None
    """None if the platform ran the tool itself, so that its result is not known."""
    description: str
    turn: int | None = None
    event: int | None = None
    entry: int | None = None

    def is_by(self, turn: int) -> bool:
        # By turn, not by event: in a voice transcript, speech and calls of one turn overlap.
        return self.turn is None or self.turn <= turn


def deeds_of(evidence: Evidence) -> Iterator[Deed]:
    for attempt in evidence.outcome.history:
        if isinstance(attempt, Attempt) and (tool := evidence.team.tool(attempt.tool)).kind != "read":
            ok = attempt.result is not None and is_good(attempt.result, tool)
            fate = "succeeded" if ok else f"returned {brief(attempt.result)}"
            yield Deed(attempt.tool, attempt.args, ok, f"{described(attempt.tool, attempt.args)} {fate} in the history")
    handoffs = {event.turn: event for event in evidence.outcome.timeline if isinstance(event, Handoff)}
    for turn, handoff in handoffs.items():
        yield Deed(HANDOFF, {}, True, f"handed off to {handoff.to}", turn)
    for call in evidence.calls:
        if (call.entry.kind if call.entry else evidence.team.tool(call.tool).kind) != "read":
            known = call.succeeded if call.entry or call.undelivered else call.turn in handoffs or None
            yield Deed(call.tool, call.args, known, str(call), call.turn, call.event_index, call.entry_index)
