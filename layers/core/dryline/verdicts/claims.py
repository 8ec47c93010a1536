"""The agent's claims of completed actions, each held against what was really done."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from dryline.model.outcome import Claim, Finding, Handoff, Verdict
from dryline.model.values import brief
from dryline.verdicts.calls import described
from dryline.verdicts.evidence import Evidence
from dryline.verdicts.pairing import pair_up
from dryline.verdicts.said import agent_words, locate

HANDOFF = "(handoff)"
"""Stands for a tool in a claim, since a platform may hand off without one."""


@dataclass(frozen=True)
class _Deed:
    tool: str
    turn: int | None
    description: str
    entry: int | None = None


@dataclass(frozen=True)
class _Said:
    claim: Claim
    event: int | None
    turn: int | None

    def follows(self, turn: int | None) -> bool:
        # By turn, not by event: in a voice transcript, speech and calls of one turn overlap.
        return self.turn is None or turn is None or turn <= self.turn


def claim_findings(claims: Sequence[Claim], evidence: Evidence) -> list[Finding]:
    """Two claims need two calls, unless the judge says that one would do for both."""
    deeds, said = list(_deeds(evidence)), [_place(claim, evidence) for claim in claims]
    options = [[n for n, d in enumerate(deeds) if d.tool == each.claim.tool and each.follows(d.turn)] for each in said]
    takes = [each.event is not None and not each.claim.same_call for each in said]
    paired = pair_up([fitting if own else [] for fitting, own in zip(options, takes, strict=True)])
    findings = []
    for number, each in enumerate(said):
        backing = paired.get(number) if takes[number] else next(iter(options[number]), None)
        status: Verdict
        if backing is not None:
            status, actual, entry = "pass", deeds[backing].description, deeds[backing].entry
        elif each.event is None:
            status, actual, entry = "error", "the judge reported this claim, but the agent never said it", None
        else:
            status, (actual, entry) = "fail", _instead(each, evidence, others_backed=bool(options[number]))
        findings.append(
            Finding(
                about="said",
                status=status,
                subject=f'the agent claimed "{brief(each.claim.quote)}"',
                expected=f"a successful {each.claim.tool or 'tool'} call behind the claim",
                actual=actual,
                turn=each.turn,
                event=each.event,
                entry=entry,
            )
        )
    return findings


def _place(claim: Claim, evidence: Evidence) -> _Said:
    event, _ = locate(claim.quote, agent_words(evidence)) or (None, "")
    return _Said(claim, event, None if event is None else evidence.outcome.timeline[event].turn)


def _deeds(evidence: Evidence) -> Iterator[_Deed]:
    for attempt in evidence.done_earlier:
        yield _Deed(attempt.tool, None, f"{described(attempt.tool, attempt.args)} succeeded in the case's history")
    handoffs = {event.turn: event for event in evidence.outcome.timeline if isinstance(event, Handoff)}
    for turn, handoff in handoffs.items():
        yield _Deed(HANDOFF, turn, f"handed off to {handoff.to}")
    for call in evidence.calls:
        handed_off = call.entry is None and not call.undelivered and call.turn in handoffs
        if handed_off or (call.entry and call.entry.ok and call.entry.kind != "read"):
            yield _Deed(call.tool, call.turn, str(call), call.entry_index)


def _instead(said: _Said, evidence: Evidence, *, others_backed: bool) -> tuple[str, int | None]:
    """What happened in place of the claimed action, and its line in the ledger."""
    tool = said.claim.tool
    if tool is None:
        return "the agent has no tool that does this", None
    calls = [call for call in evidence.calls_to[tool] if said.follows(call.turn)]
    if failed := next((call for call in reversed(calls) if not call.succeeded), None):
        return str(failed), failed.entry_index
    if others_backed:
        return f"each {tool} call that succeeded is behind another claim", None
    return f"{tool} only reads" if calls else f"{tool} had not been called", None
