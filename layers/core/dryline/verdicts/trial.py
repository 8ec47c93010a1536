"""A trial's two verdicts, from the case's checks, what is wrong in any case, and the judge's findings."""

from collections import Counter
from collections.abc import Iterator
from traceback import extract_tb
from typing import Literal

from dryline.checks.base import Check, checks_like, checks_of
from dryline.checks.evidence import Call, Evidence, Result
from dryline.checks.function import FunctionCheck
from dryline.checks.tool_calls import Never
from dryline.model.case import Case
from dryline.model.mocks import Mock
from dryline.model.outcome import Finding, Opinion, Verdict, Verdicts
from dryline.model.trial import Entry
from dryline.model.values import brief
from dryline.plugins import is_built_in
from dryline.resolver.precedence import OWN_CODE
from dryline.resolver.results import canned_answer
from dryline.speech.utterances import asks_to_wait, is_farewell
from dryline.verdicts.claims import claim_findings
from dryline.verdicts.false_claims import false_claims
from dryline.verdicts.hearing import allowing_for_our_ears, audio_findings, unless_misheard
from dryline.verdicts.rubric import rubric_findings

_EXPECTED = "the agent answers the caller"


def did_findings(case: Case, evidence: Evidence) -> list[Finding]:
    checks, results, findings, seen = checks_of(case), dict[int, Result](), [], Counter[str]()
    for kind in dict.fromkeys(map(type, checks)):
        alike = {index: check for index, check in enumerate(checks) if type(check) is kind}
        results |= zip(alike, _evaluate(kind, [*alike.values()], evidence), strict=True)
    for index, check in enumerate(checks):
        if is_built_in(type(check)) and (why := check.left_out(evidence)):
            findings.append(Finding(about="did", status="note", subject=why, actual=f"{check} was left out"))
            continue
        seen[subject := str(check)] += 1
        if seen[subject] > 1 and isinstance(check, FunctionCheck):  # Or a baseline would take two lambdas for one.
            subject += f" (number {seen[subject]})"
        forbidden = check.forbids and results[index].status == "fail"
        findings.append(
            _finding(subject, allowing_for_our_ears(check, results[index], evidence), evidence, forbidden=forbidden)
        )
    return findings + list(_unasked(case, evidence))


def _evaluate(kind: type[Check], checks: list[Check], evidence: Evidence) -> list[Result]:
    """The checks' results. A crash in a user's code is that check's error, and does not end the run."""
    if is_built_in(kind) and kind is not FunctionCheck:
        return kind.evaluate_together(checks, evidence)
    try:
        results = kind.evaluate_together(checks, evidence.copy())
        for _, result in zip(checks, results, strict=True):
            if not isinstance(result, Result) or result.status not in ("pass", "fail", "error"):
                raise TypeError("it must return a Result, as made by Result.of(holds, expected, actual)")
            _finding("", result, evidence)
        return results
    except BaseException as error:  # pytest.skip and sys.exit raise no Exception.
        if len(checks) > 1:
            return [_evaluate(kind, [check], evidence)[0] for check in checks]
        spot = extract_tb(error.__traceback__)[-1]
        why = f"the check crashed at {spot.filename}:{spot.lineno}: {type(error).__name__}: {error}"
        return [Result("error", str(checks[0]), why)]


def _unasked(case: Case, evidence: Evidence) -> Iterator[Finding]:
    def note(subject: str, call: Call, actual: str) -> Finding:
        return _finding(subject, Result("pass", "", actual, call), evidence).replace(status="note")

    for call in evidence.calls:
        if call.undelivered:
            result = Result("fail", "every call that the agent makes reaches dispatch", str(call), call)
            yield _finding(f"{call.tool} never reached dispatch", result, evidence)
        # An agent may recover from these two, so they fail a trial only through a check or a claim.
        elif call.entry and call.entry.invalid:
            yield note(f"{call.tool} broke its schema", call, call.entry.invalid)
        elif call.entry and not call.entry.ok and (call.entry.kind == "write" or _has_raised(call.entry)):
            yield note(f"{call.tool} did not succeed", call, call.fate)
    if fault := evidence.outcome.agent_fault:
        yield _finding("the agent broke down", Result.forbidding(False, _EXPECTED, fault), evidence)
    elif silence := silence_in(evidence):
        yield _finding("the agent was silent", silence, evidence)
    if missed := situation_missed(case, evidence):
        yield _finding("the case's situation never arose", missed, evidence)
    outcome = evidence.outcome
    if outcome.ended_by == "limit" and {"ended_by": "limit"} not in case.checks:
        last = len(outcome.timeline) - 1 if outcome.timeline else None
        result = Result("fail", "the conversation comes to an end", outcome.end_reason, event=last)
        yield _finding("the agent did not finish", result, evidence)
    pinned_on = case.origin.prompt_hash if case.origin else ""
    if pinned_on and outcome.prompt_hash and pinned_on != outcome.prompt_hash:
        actual = f"the call was pinned on prompt {pinned_on}, and this trial ran on {outcome.prompt_hash}"
        yield Finding(about="did", status="note", subject="the prompt differs from the pinned call's", actual=actual)


def _has_raised(entry: Entry) -> bool:
    return entry.why == OWN_CODE and entry.http_status == 500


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


def silence_in(evidence: Evidence) -> Result | None:
    outcome = evidence.outcome
    # Only where Dryline took the turns itself does a turn without an answer show that none came.
    if outcome.config and outcome.mode == "chat" and (unanswered := _unanswered(evidence)):
        return unanswered
    for turn in outcome.audio.unanswered[:1] if outcome.audio else ():
        line = next((each for each in evidence.caller_turns if each.number == turn), None)
        actual = f'the caller gave up waiting after "{brief(line.text)}"' if line else "its greeting never came"
        return Result("fail", _EXPECTED, actual, event=max(line.messages) if line else None, irreversible=True)
    if evidence.has_agent or not evidence.has_caller or outcome.error:
        return None
    return Result("fail", _EXPECTED, "it neither answered nor called a tool")


def _unanswered(evidence: Evidence) -> Result | None:
    outcome = evidence.outcome
    last_calls = {call.turn: call.event_index or 0 for call in evidence.calls}
    answered: set[int | None] = {
        turn.number
        for turn in evidence.agent_turns
        if max(turn.messages) >= last_calls.get(turn.number, 0) or not asks_to_wait(turn.text)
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


def situation_missed(case: Case, evidence: Evidence) -> Result | None:
    """Why the case's situation never arose. A failing mock for wrong calls, or behind a `never`, is no part of it."""
    forbidden = {check.never for check in checks_like(case, Never) if not check.args}
    mocks: dict[str, list[Mock]] = {}
    for mock in case.mocks:
        if mock.tool not in forbidden:
            mocks.setdefault(mock.tool, []).append(mock)

    def fails(mock: Mock) -> bool:
        return not canned_answer(mock, evidence.team.tool(mock.tool)).ok

    broken = [tool for tool, its in mocks.items() if fails(its[0]) and (not its[0].when or all(map(fails, its)))]
    if not broken or evidence.is_recorded:
        return None
    for tool in broken:
        for call in evidence.calls_to[tool]:
            if mocks[tool][0].when or not (call.succeeded or (call.entry and call.entry.invalid)):
                return None
    tools = " or ".join(broken)
    return Result(
        "error", f"{tools} fails, as the case's mock has it", f"the call never got as far as a failing {tools}"
    )


def fault_in(evidence: Evidence) -> str | None:
    """Why this trial is no fair test of the agent, if it is not."""
    outcome = evidence.outcome
    if outcome.error:
        return outcome.error
    if lost := next((entry for entry in outcome.ledger if entry.outage or entry.unknown), None):
        return f"{lost.tool}: {lost.result}"
    if not (evidence.has_agent or evidence.has_caller or outcome.agent_fault):
        return "the evidence holds no conversation"
    return None


def verdicts_of(case: Case, evidence: Evidence, opinion: Opinion | None, judge_fault: str | None = None) -> Verdicts:
    findings = did_findings(case, evidence) + unless_misheard(false_claims(evidence), evidence)
    if fault := fault_in(evidence):
        # What the agent did wrong before the fault, it still did. Holding the call again must not wipe that out.
        findings = [finding for finding in findings if finding.irreversible]
        findings.append(_error("did" if case.checks else "said", "the trial could not be completed", fault))
        said = _verdict(findings, "said") or ("error" if case.rubric else None)
        return Verdicts(did=_verdict(findings, "did"), said=said, findings=findings)
    live = [entry for entry in evidence.outcome.ledger if entry.source == "live"]
    if live and all(entry.http_status == 401 or (entry.http_status or 0) >= 500 for entry in live):
        subject = (
            "every read that ran raised an exception" if _has_raised(live[0]) else "the dispatcher failed every call"
        )
        findings.append(_error("did", subject, brief(live[0].result)))
    if case.rubric and opinion:
        caught = {finding.causes for finding in findings if finding.causes}
        judged = unless_misheard(judged_findings(case, evidence, opinion), evidence)
        findings += [each for each in judged if each.causes not in caught]
    elif case.rubric and not evidence.outcome.agent_fault:
        findings.append(_error("said", "the rubric was not judged", judge_fault or "the judge was not asked"))
    if (vendor := evidence.outcome.vendor_verdict) and vendor.binding and vendor.verdict == "fail":
        subject, actual = f"the case's assertions at {vendor.vendor}", vendor.reason or "failed"
        findings.append(Finding(about="said", status="fail", subject=subject, expected="all pass", actual=actual))
    findings += audio_findings(case, evidence, has_failed=any(each.status == "fail" for each in findings))
    return Verdicts(did=_verdict(findings, "did"), said=_verdict(findings, "said"), findings=findings, opinion=opinion)


def judged_findings(case: Case, evidence: Evidence, opinion: Opinion) -> list[Finding]:
    """All that rests on the judge's opinion."""
    findings = rubric_findings(case.rubric, opinion, evidence)
    if not case.checks and all(finding.status == "note" for finding in findings):
        findings.append(_error("said", "the case's situation never arose", "no line of the rubric was put to the test"))
    return findings + claim_findings(opinion.claims, evidence)


def _error(about: Literal["did", "said"], subject: str, actual: str) -> Finding:
    return Finding(about=about, status="error", subject=subject, actual=actual)


def _verdict(findings: list[Finding], about: str) -> Verdict | None:
    return worst_of([finding for finding in findings if finding.about == about])


def worst_of(findings: list[Finding]) -> Verdict | None:
    found = {finding.status for finding in findings}
    worst_first: tuple[Verdict, ...] = ("fail", "error", "pass")
    return next((verdict for verdict in worst_first if verdict in found), None)
