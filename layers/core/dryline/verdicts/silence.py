"""Where the agent left the caller waiting in silence."""

from dryline.model.values import brief
from dryline.speech.farewells import is_farewell
from dryline.verdicts.evidence import Evidence, Result

_EXPECTED = "the agent answers the caller"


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
    answered: set[int | None] = {turn.number for turn in evidence.agent_turns}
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
            actual = f'it said nothing to "{brief(turn.text)}"'
            return Result("fail", _EXPECTED, actual, event=max(turn.messages), irreversible=True)
    return None
