"""From findings to a trial's two verdicts."""

from typing import Literal

from dryline.model.case import Case
from dryline.model.outcome import Finding, Opinion, Verdict, Verdicts
from dryline.model.values import brief
from dryline.verdicts.claims import claim_findings
from dryline.verdicts.did import did_findings
from dryline.verdicts.evidence import Evidence
from dryline.verdicts.said import rubric_findings


def fault_in(evidence: Evidence) -> str | None:
    """Why this trial says nothing about the agent, if it does not."""
    outcome = evidence.outcome
    if outcome.error:
        return outcome.error
    if lost := next((entry for entry in outcome.ledger if entry.outage or entry.unknown), None):
        return f"{lost.tool}: {lost.result}"
    # A greeting is part of the config, so it does not show that the agent was there.
    greeting_turn = 0 if outcome.config else -1
    if not evidence.calls and not any(s.text.strip() and s.turn > greeting_turn for _, s in evidence.agent_speech):
        return "the agent neither answered nor called a tool"
    return None


def verdicts_of(case: Case, evidence: Evidence, opinion: Opinion | None, judge_fault: str | None = None) -> Verdicts:
    findings = did_findings(case, evidence)
    if fault := fault_in(evidence):
        # A forbidden call that was made before the fault was still made.
        findings = [finding for finding in findings if finding.forbidden]
        findings.append(_error("did" if case.checks else "said", "the trial could not be completed", fault))
        return Verdicts(did=_verdict(findings, "did"), said="error" if case.rubric else None, findings=findings)
    live = [entry for entry in evidence.outcome.ledger if entry.source == "live"]
    if live and all(entry.http_status == 401 or (entry.http_status or 0) >= 500 for entry in live):
        findings.append(_error("did", "the dispatcher failed every call", brief(live[0].result)))
    if case.rubric and opinion:
        findings += rubric_findings(case.rubric, opinion, evidence) + claim_findings(opinion.claims, evidence)
    elif case.rubric:
        findings.append(_error("said", "the rubric was not judged", judge_fault or "the judge was not asked"))
    if (vendor := evidence.outcome.vendor_verdict) and vendor.binding and vendor.verdict == "fail":
        subject, actual = f"the case's assertions at {vendor.vendor}", vendor.reason or "failed"
        findings.append(Finding(about="said", status="fail", subject=subject, expected="all pass", actual=actual))
    return Verdicts(did=_verdict(findings, "did"), said=_verdict(findings, "said"), findings=findings, opinion=opinion)


def _error(about: Literal["did", "said"], subject: str, actual: str) -> Finding:
    return Finding(about=about, status="error", subject=subject, actual=actual)


def _verdict(findings: list[Finding], about: str) -> Verdict | None:
    found = {finding.status for finding in findings if finding.about == about}
    worst_first: tuple[Verdict, ...] = ("fail", "error", "pass")
    return next((verdict for verdict in worst_first if verdict in found), None)
