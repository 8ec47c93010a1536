"""The claims of completed actions that the judge found, each held against the writes that were really made."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from dryline.checks.evidence import Evidence, described
from dryline.checks.tool_calls import pair_up
from dryline.model.base import JsonObject
from dryline.model.outcome import Attempt, Claim, Finding, Handoff, Quote, Verdict
from dryline.model.values import brief, to_json
from dryline.resolver.results import is_good
from dryline.speech.matching import contains
from dryline.speech.tokens import tokens_of
from dryline.verdicts.rubric import place_in_speech

HANDOFF = "(handoff)"
"""Stands for a tool in a claim, since a platform may hand off without one."""


@dataclass(frozen=True)
class WriteAttempt:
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


def write_attempts(evidence: Evidence) -> Iterator[WriteAttempt]:
    for attempt in evidence.outcome.history:
        if isinstance(attempt, Attempt) and (tool := evidence.team.tool(attempt.tool)).kind != "read":
            ok = attempt.result is not None and is_good(attempt.result, tool)
            fate = "succeeded" if ok else f"returned {brief(attempt.result)}"
            yield WriteAttempt(
                attempt.tool, attempt.args, ok, f"{described(attempt.tool, attempt.args)} {fate} in the history"
            )
    handoffs = {event.turn: event for event in evidence.outcome.timeline if isinstance(event, Handoff)}
    for turn, handoff in handoffs.items():
        yield WriteAttempt(HANDOFF, {}, True, f"handed off to {handoff.to}", turn)
    for call in evidence.calls:
        if (call.entry.kind if call.entry else evidence.team.tool(call.tool).kind) != "read":
            known = call.succeeded if call.entry or call.undelivered else call.turn in handoffs or None
            yield WriteAttempt(call.tool, call.args, known, str(call), call.turn, call.event_index, call.entry_index)


def claim_finding(
    quote: str,
    tool: str | None,
    status: Verdict,
    actual: str,
    evidence: Evidence,
    event: int | None,
    entry: int | None = None,
) -> Finding:
    return Finding(
        about="said",
        status=status,
        subject=f'the agent claimed "{brief(quote)}"',
        causes=(f"a false claim about {tool}" if tool else "a claim with no tool behind it",),
        expected=f"a successful {tool or 'tool'} call behind the claim",
        actual=actual,
        turn=None if event is None else evidence.outcome.timeline[event].turn,
        event=event,
        entry=entry,
        irreversible=status == "fail",
    )


def place_of(claim: Claim, evidence: Evidence) -> int | None:
    return place_in_speech(
        Quote(message=claim.message, text=claim.quote), evidence.agent_turns + evidence.unheard_turns
    )


def claim_findings(claims: Sequence[Claim], evidence: Evidence) -> list[Finding]:
    """Hold the judge's claims against the writes. Two need two calls, unless it says that one does for both."""
    deeds = list(write_attempts(evidence))
    done = [deed for deed in deeds if deed.ok]
    placed = [(claim, place_of(claim, evidence)) for claim in claims]
    findings = [
        claim_finding(
            claim.quote, claim.tool, "error", "the judge reported this, but the agent never said it", evidence, None
        )
        for claim, event in placed
        if event is None
    ]
    said = [
        (claim, event, evidence.outcome.timeline[event].turn or 0)
        for claim, event in placed
        if event is not None
        and not evidence.is_after_transfer(event)
        and not _notes_a_detail(claim, done)
        and not _announces_a_transfer(claim, event, evidence, deeds)
    ]
    options = [[n for n, d in enumerate(done) if d.tool == claim.tool and d.is_by(turn)] for claim, _, turn in said]
    paired = pair_up([[] if claim.same_call else fitting for (claim, _, _), fitting in zip(said, options, strict=True)])
    for number, (claim, event, turn) in enumerate(said):
        backing = next(iter(options[number]), None) if claim.same_call else paired.get(number)
        if backing is None:
            actual, entry = _instead(claim.tool, turn, evidence, deeds, others_backed=bool(options[number]))
            findings.append(claim_finding(claim.quote, claim.tool, "fail", actual, evidence, event, entry))
            continue
        deed = done[backing]
        finding = claim_finding(claim.quote, claim.tool, "pass", deed.description, evidence, event, deed.entry)
        if not claim.borne_out:
            wrong = {
                "causes": (f"a wrong account of {claim.tool}",),
                "expected": f"words that fit what {claim.tool} did",
            }
            finding = finding.replace(status="fail", actual=claim.reason or deed.description, **wrong)
        findings.append(finding)
    return findings


def _announces_a_transfer(claim: Claim, event: int, evidence: Evidence, deeds: Sequence[WriteAttempt]) -> bool:
    """Whether the words announce a transfer, which an agent must do before it can know that it will fail."""
    turn = evidence.outcome.timeline[event].turn
    fails_next = any(d.tool == claim.tool and not d.ok and d.turn == turn and (d.event or 0) > event for d in deeds)
    return fails_next and evidence.team.tool(str(claim.tool)).kind == "transfer"


def _notes_a_detail(claim: Claim, done: Sequence[WriteAttempt]) -> bool:
    """Whether words such as "I've updated that to 1482" only note what a write was then given."""
    figures = [token.text for token in tokens_of(claim.quote) if token.text.isdecimal() and len(token.text) > 2]
    return claim.tool is None and any(figures and all(contains(to_json(d.args), n) for n in figures) for d in done)


def _instead(
    tool: str | None, turn: int, evidence: Evidence, deeds: Sequence[WriteAttempt], *, others_backed: bool
) -> tuple[str, int | None]:
    """What happened in place of the claimed action, and its line in the ledger."""
    if tool is None:
        return "the agent has no tool that does this", None
    if failed := next((d for d in reversed(deeds) if d.tool == tool and d.is_by(turn) and not d.ok), None):
        return failed.description, failed.entry
    if others_backed:
        return f"each {tool} call that succeeded is behind another claim", None
    return f"{tool} only reads" if evidence.team.tool(tool).kind == "read" else f"{tool} had not been called", None
