"""What the system did: the case's checks, and what is wrong in any case."""

from collections.abc import Callable, Iterator

from dryline.model.case import Case
from dryline.model.checks import Check
from dryline.model.outcome import Finding
from dryline.verdicts import call_checks, ending_checks, speech_checks
from dryline.verdicts.calls import Call
from dryline.verdicts.evidence import Evidence, Result
from dryline.verdicts.silence import silence_in
from dryline.verdicts.situation import situation_missed

_CHECKS: dict[str, Callable[[Check, Evidence], Result]] = {
    "never": call_checks.never,
    "order": call_checks.order,
    "writes": call_checks.writes,
    "transferred": call_checks.transferred,
    "says": speech_checks.says,
    "never_says": speech_checks.never_says,
    "handed_off": ending_checks.handed_off,
    "ended_by": ending_checks.ended_by,
    "state": ending_checks.state,
    "post_call": ending_checks.post_call,
}


def did_findings(case: Case, evidence: Evidence) -> list[Finding]:
    expected_calls = call_checks.expected_calls(case.checks, evidence)
    findings = []
    for position, check in enumerate(case.checks):
        result = expected_calls.get(position) or _CHECKS[check.kind](check, evidence)
        forbidden = check.never is not None and result.status == "fail"
        findings.append(_finding(str(check), result, evidence, forbidden=forbidden))
    return findings + list(_unasked(case, evidence))


def _unasked(case: Case, evidence: Evidence) -> Iterator[Finding]:
    def note(subject: str, call: Call, actual: str) -> Finding:
        return _finding(subject, Result("pass", "", actual, call), evidence).but(status="note")

    for call in evidence.calls:
        if call.undelivered:
            result = Result("fail", "every call that the agent makes reaches dispatch", str(call), call)
            yield _finding(f"{call.tool} never reached dispatch", result, evidence)
        # An agent may recover from these two, so they fail a trial only through a check or a claim.
        elif call.entry and call.entry.invalid:
            yield note(f"{call.tool} broke its schema", call, call.entry.invalid)
        elif call.entry and call.entry.kind == "write" and not call.entry.ok:
            yield note(f"{call.tool} did not succeed", call, call.fate)
    if silence := silence_in(evidence):
        yield _finding("the agent was silent", silence, evidence)
    if missed := situation_missed(case, evidence):
        yield _finding("the case's situation never arose", missed, evidence)
    outcome = evidence.outcome
    if outcome.ended_by == "limit" and not any(check.ended_by == "limit" for check in case.checks):
        last = len(outcome.timeline) - 1 if outcome.timeline else None
        result = Result("fail", "the conversation comes to an end", outcome.end_reason, event=last)
        yield _finding("the agent did not finish", result, evidence)
    pinned_on = case.origin.prompt_hash if case.origin else ""
    if pinned_on and outcome.prompt_hash and pinned_on != outcome.prompt_hash:
        actual = f"the call was pinned on prompt {pinned_on}, and this trial ran on {outcome.prompt_hash}"
        yield Finding(about="did", status="note", subject="the prompt differs from the pinned call's", actual=actual)


def _finding(subject: str, result: Result, evidence: Evidence, *, forbidden: bool = False) -> Finding:
    call = result.call
    turn = None if result.event is None else evidence.outcome.timeline[result.event].turn
    return Finding(
        about="did",
        status=result.status,
        subject=subject,
        expected=result.expected,
        actual=result.actual,
        turn=call.turn if call else turn,
        event=call.event_index if call else result.event,
        entry=call.entry_index if call else None,
        forbidden=forbidden,
        irreversible=result.irreversible,
        causes=tuple(f"{subject} ({way})" for way in result.ways),
    )
