"""What the agent said: the judge's answers on the rubric, believed only as far as the evidence bears them out."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from dryline.model.outcome import Finding, Opinion, RubricAnswer, Verdict
from dryline.model.values import brief
from dryline.verdicts.evidence import Evidence
from dryline.verdicts.quotes import locate


class Weighed(NamedTuple):
    status: Verdict | Literal["note"]
    actual: str
    event: int | None = None


def rubric_findings(rubric: Sequence[str], opinion: Opinion, evidence: Evidence) -> list[Finding]:
    findings = []
    for number, line in enumerate(rubric, 1):
        status, actual, event = weigh(opinion.answers_to(number), evidence)
        turn = None if event is None else evidence.outcome.timeline[event].turn
        subject = f"did not arise: {line}" if status == "note" else line
        findings.append(
            Finding(about="said", status=status, subject=subject, expected=line, actual=actual, turn=turn, event=event)
        )
    return findings


def weigh(answers: list[RubricAnswer], evidence: Evidence) -> Weighed:
    """What the judge's answers on one line come to."""
    if len({answer.verdict for answer in answers}) != 1:
        return Weighed("error", "the judge contradicted itself" if answers else "the judge left this line out")
    answer = answers[0]
    if answer.verdict == "unsure":
        return Weighed("error", f"the judge was unsure: {answer.reason}")
    if not answer.quotes and not answer.reason.strip():
        return Weighed("error", "the judge gave neither a quote nor a reason")
    if answer.verdict == "did_not_arise":
        return Weighed("note", answer.reason)
    sources = []
    for quote in answer.quotes:
        if (source := locate(quote, evidence)) is None:
            return Weighed("error", f'the judge quoted "{brief(quote.text)}", which is not in the conversation')
        sources.append((source, quote))
    agents = [each for each in sources if each[0].is_agents]
    if answer.verdict == "pass" and not agents and not answer.about_absence:
        return Weighed(
            "error", "the judge passed this line without quoting anything that the caller heard the agent say"
        )
    if not sources:
        return Weighed(answer.verdict, answer.reason)
    source, quote = (agents or sources)[0]
    return Weighed(answer.verdict, f'{answer.reason} ("{brief(quote.text)}")', source.event)
