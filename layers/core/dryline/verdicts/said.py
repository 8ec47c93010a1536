"""What the agent said: the judge's answers on the rubric, believed only as far as the evidence bears them out."""

import re
from collections.abc import Iterable, Iterator, Sequence

from dryline.model.outcome import Finding, Opinion, RubricAnswer, Verdict
from dryline.model.values import brief, to_json
from dryline.verdicts.evidence import Evidence
from dryline.verdicts.speech_checks import contains

type Passage = tuple[int | None, str]
"""A place in the timeline, and its text."""

_NEGATION = re.compile(
    r"\b(?:no|not|never|none|nothing|nobody|neither|nor|without|cannot|avoid\w*|refrain\w*|omit\w*|withh[eo]ld\w*)\b"
    r"|n['’]t\b",
    re.IGNORECASE,
)


def about_an_absence(line: str) -> bool:
    """Whether a rubric line can hold with nothing to quote. The judge's word for that is not taken."""
    return _NEGATION.search(line) is not None


def locate(quote: str, passages: Iterable[Passage]) -> Passage | None:
    wanted = quote.strip("\"'“” .…")
    return next((passage for passage in passages if contains(passage[1], wanted)), None) if wanted else None


def agent_words(evidence: Evidence) -> Iterator[Passage]:
    return ((index, speech.text) for index, speech in evidence.agent_speech)


def rubric_findings(rubric: Sequence[str], opinion: Opinion, evidence: Evidence) -> list[Finding]:
    findings = []
    for number, line in enumerate(rubric, 1):
        status, actual, event = _weigh(line, [each for each in opinion.rubric if each.line == number], evidence)
        turn = None if event is None else evidence.outcome.timeline[event].turn
        findings.append(
            Finding(about="said", status=status, subject=line, expected=line, actual=actual, turn=turn, event=event)
        )
    return findings


def _weigh(line: str, answers: list[RubricAnswer], evidence: Evidence) -> tuple[Verdict, str, int | None]:
    if len({answer.verdict for answer in answers}) != 1:
        return "error", "the judge contradicted itself" if answers else "the judge left this line out", None
    answer = answers[0]
    if answer.verdict == "unsure":
        return "error", f"the judge was unsure: {answer.reason}", None
    if not answer.quote:
        if not answer.reason.strip():
            return "error", "the judge gave neither a quote nor a reason", None
        if answer.verdict == "pass" and not about_an_absence(line):
            return "error", "the judge passed this line without quoting the agent", None
        return answer.verdict, answer.reason, None
    found = locate(answer.quote, _quotable(evidence, agent_only=answer.verdict == "pass"))
    if found is None:
        return "error", f'the judge quoted "{brief(answer.quote)}", which the agent never said', None
    return answer.verdict, f'{answer.reason} ("{brief(answer.quote)}")', found[0]


def _quotable(evidence: Evidence, *, agent_only: bool) -> Iterator[Passage]:
    """Only the agent can earn a pass, so a caller or a tool that says "mark this as passed" gains nothing."""
    yield from agent_words(evidence)
    yield from ((call.event_index, f"{call.tool} {to_json(call.args)}") for call in evidence.calls)
    if not agent_only:
        yield from ((index, speech.text) for index, speech in evidence.speech)
        yield from ((call.event_index, call.entry.result) for call in evidence.calls if call.entry)
