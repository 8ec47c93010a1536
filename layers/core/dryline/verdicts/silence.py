"""Where the agent left the caller waiting in silence."""

import re

from dryline.model.values import brief
from dryline.speech.farewells import is_farewell
from dryline.verdicts.evidence import Evidence, Result

_EXPECTED = "the agent answers the caller"
_ASKS_TO_WAIT = (
    r"(?i)\b(?:moment|second|sec|let me|hold on|checking|momento|segundo|perm[ií]t\w+|d[eé]j[ea]me)\b[^?]{0,80}$"
)


def silence_in(evidence: Evidence) -> Result | None:
    outcome = evidence.outcome
    # Only where Dryline took the turns itself does a turn without an answer show that none came.
    if outcome.config and outcome.mode == "chat" and (unanswered := _unanswered(evidence)):
        return unanswered
    if evidence.has_agent or not evidence.has_caller or outcome.error:
        return None
    return Result("fail", _EXPECTED, "it neither answered nor called a tool")


def _unanswered(evidence: Evidence) -> Result | None:
    outcome = evidence.outcome
    last_calls = {call.turn: call.event_index or 0 for call in evidence.calls}
    answered: set[int | None] = {
        turn.number
        for turn in evidence.agent_turns
        if max(turn.messages) >= last_calls.get(turn.number, 0) or not re.search(_ASKS_TO_WAIT, turn.text)
    }
    # It may put the call through or hang up without a word, or tell its platform to wait for the caller.
    answered |= {
        call.turn
        for call in evidence.calls
        if not call.entry or (call.entry.ok and call.entry.kind in ("transfer", "end"))
    }
    for turn in evidence.caller_turns:
        # A fault may have cut the last turn short, and a vendor's own caller ends a simulation with its last word.
        may_end_there = outcome.error or outcome.vendor_verdict or is_farewell(turn.text)
        if turn.number not in answered and not (turn is evidence.caller_turns[-1] and may_end_there):
            more = " more" * any(each.number == turn.number for each in evidence.agent_turns)
            actual = f'it said nothing{more} to "{brief(turn.text)}"'
            return Result("fail", _EXPECTED, actual, event=max(turn.messages), irreversible=True)
    return None
