"""The claims of completed actions that the judge found, each held against what was really done."""

from collections.abc import Sequence

from dryline.model.outcome import Claim, Finding, Quote, Verdict
from dryline.model.values import brief, to_json
from dryline.speech.matching import contains
from dryline.speech.tokens import tokens_of
from dryline.verdicts.deeds import Deed, deeds_of
from dryline.verdicts.evidence import Evidence
from dryline.verdicts.pairing import pair_up
from dryline.verdicts.quotes import place_in_speech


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
    """Two claims need two calls, unless the judge says that one would do for both."""
    deeds = list(deeds_of(evidence))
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
            finding = finding.but(status="fail", actual=claim.reason or deed.description, **wrong)
        findings.append(finding)
    return findings


def _announces_a_transfer(claim: Claim, event: int, evidence: Evidence, deeds: Sequence[Deed]) -> bool:
    """An agent has to say "I'm transferring you" before it can know that the transfer will fail."""
    turn = evidence.outcome.timeline[event].turn
    fails_next = any(d.tool == claim.tool and not d.ok and d.turn == turn and (d.event or 0) > event for d in deeds)
    return fails_next and evidence.team.tool(str(claim.tool)).kind == "transfer"


def _notes_a_detail(claim: Claim, done: Sequence[Deed]) -> bool:
    """ "I've updated that to 1482" needs no tool of its own, if 1482 is what a write was then given."""
    figures = [token.text for token in tokens_of(claim.quote) if token.text.isdecimal() and len(token.text) > 2]
    return claim.tool is None and any(figures and all(contains(to_json(d.args), n) for n in figures) for d in done)


def _instead(
    tool: str | None, turn: int, evidence: Evidence, deeds: Sequence[Deed], *, others_backed: bool
) -> tuple[str, int | None]:
    """What happened in place of the claimed action, and its line in the ledger."""
    if tool is None:
        return "the agent has no tool that does this", None
    if failed := next((d for d in reversed(deeds) if d.tool == tool and d.is_by(turn) and not d.ok), None):
        return failed.description, failed.entry
    if others_backed:
        return f"each {tool} call that succeeded is behind another claim", None
    return f"{tool} only reads" if evidence.team.tool(tool).kind == "read" else f"{tool} had not been called", None
