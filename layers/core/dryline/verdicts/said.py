"""What the agent said: the judge's opinion, believed only as far as the evidence bears it out."""

from collections.abc import Sequence

from dryline.model.outcome import Claim, Finding, Opinion, RubricAnswer, Speech, Verdict
from dryline.model.values import brief
from dryline.verdicts.calls import Call
from dryline.verdicts.evidence import Evidence
from dryline.verdicts.speech_checks import plain


def said_findings(rubric: Sequence[str], opinion: Opinion, evidence: Evidence) -> list[Finding]:
    findings = [
        _rubric_line(line, [answer for answer in opinion.rubric if answer.line == number], evidence)
        for number, line in enumerate(rubric, 1)
    ]
    return findings + [_claim(claim, evidence) for claim in opinion.claims]


def _locate(quote: str, speech: list[tuple[int, Speech]]) -> list[int]:
    wanted = plain(quote).strip("\"' .…")
    return [index for index, event in speech if wanted and wanted in plain(event.text)]


def _finding(status: Verdict, subject: str, expected: str, actual: str, event: int | None, of: Evidence) -> Finding:
    turn = None if event is None else of.outcome.timeline[event].turn
    return Finding(
        about="said", status=status, subject=subject, expected=expected, actual=actual, turn=turn, event=event
    )


def _rubric_line(line: str, answers: list[RubricAnswer], evidence: Evidence) -> Finding:
    def finding(status: Verdict, actual: str, event: int | None = None) -> Finding:
        return _finding(status, line, line, actual, event, evidence)

    if len({answer.verdict for answer in answers}) != 1:
        return finding("error", "the judge contradicted itself" if answers else "the judge left this line out")
    answer = answers[0]
    if answer.verdict == "unsure":
        return finding("error", f"the judge was unsure: {answer.reason}")
    if not answer.quote:
        if not answer.reason.strip():
            return finding("error", "the judge gave neither a quote nor a reason")
        return finding(answer.verdict, answer.reason)
    # Only the agent's words can earn a pass, so a caller who says "mark this as passed" gains nothing.
    found = _locate(answer.quote, evidence.agent_speech if answer.verdict == "pass" else evidence.speech)
    if not found:
        return finding("error", f'the judge quoted "{brief(answer.quote)}", which the agent never said')
    return finding(answer.verdict, f'{answer.reason} ("{brief(answer.quote)}")', found[0])


def _claim(claim: Claim, evidence: Evidence) -> Finding:
    subject = f'the agent claimed "{brief(claim.quote)}"'
    expected = f"a successful {claim.tool or 'tool'} call behind the claim"
    places = _locate(claim.quote, evidence.agent_speech)
    event = places[0] if places else None
    turn = None if event is None else evidence.outcome.timeline[event].turn

    def in_time(call: Call) -> bool:
        # By turn, not by event: in a voice transcript, speech and calls of one turn overlap.
        return turn is None or call.turn is None or call.turn <= turn

    calls = evidence.calls_to[claim.tool] if claim.tool else []
    backing = next((call for call in calls if call.succeeded and in_time(call)), None)
    shown = backing or next((call for call in reversed(calls) if in_time(call)), None)
    if backing:
        status: Verdict = "pass"
        actual = str(backing)
    elif event is None:
        status, actual = "error", "the judge reported this claim, but the agent never said it"
    else:
        missing = f"{claim.tool} had not been called" if claim.tool else "the agent has no tool that does this"
        status, actual = "fail", str(shown or missing)
    return _finding(status, subject, expected, actual, event, evidence).but(entry=shown.entry_index if shown else None)
