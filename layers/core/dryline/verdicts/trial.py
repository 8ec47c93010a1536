"""From findings to a trial's two verdicts."""

from typing import Literal

from dryline.checks.evidence import Evidence
from dryline.model.case import Case
from dryline.model.outcome import Finding, Opinion, Verdict, Verdicts
from dryline.model.values import brief
from dryline.verdicts.claims import claim_findings
from dryline.verdicts.did import did_findings
from dryline.verdicts.false_claims import false_claims
from dryline.verdicts.rubric import rubric_findings


def fault_in(evidence: Evidence) -> str | None:
    """Why this trial is no fair test of the agent, if it is not."""
    outcome = evidence.outcome
    if outcome.error:
        return outcome.error
    if lost := next((entry for entry in outcome.ledger if entry.outage or entry.unknown), None):
        return f"{lost.tool}: {lost.result}"
    if not evidence.has_agent and not evidence.has_caller:
        return "the evidence holds no conversation"
    return None


def verdicts_of(case: Case, evidence: Evidence, opinion: Opinion | None, judge_fault: str | None = None) -> Verdicts:
    findings = did_findings(case, evidence) + false_claims(evidence)
    if fault := fault_in(evidence):
        # What the agent did wrong before the fault, it still did. Holding the call again must not wipe that out.
        findings = [finding for finding in findings if finding.irreversible]
        findings.append(_error("did" if case.checks else "said", "the trial could not be completed", fault))
        said = _verdict(findings, "said") or ("error" if case.rubric else None)
        return Verdicts(did=_verdict(findings, "did"), said=said, findings=findings)
    live = [entry for entry in evidence.outcome.ledger if entry.source == "live"]
    if live and all(entry.http_status == 401 or (entry.http_status or 0) >= 500 for entry in live):
        findings.append(_error("did", "the dispatcher failed every call", brief(live[0].result)))
    if case.rubric and opinion:
        caught = {finding.causes for finding in findings if finding.causes}
        findings += [each for each in judged_findings(case, evidence, opinion) if each.causes not in caught]
    elif case.rubric:
        findings.append(_error("said", "the rubric was not judged", judge_fault or "the judge was not asked"))
    if (vendor := evidence.outcome.vendor_verdict) and vendor.binding and vendor.verdict == "fail":
        subject, actual = f"the case's assertions at {vendor.vendor}", vendor.reason or "failed"
        findings.append(Finding(about="said", status="fail", subject=subject, expected="all pass", actual=actual))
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
