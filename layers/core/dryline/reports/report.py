"""A finished run, with its evidence fetched one trial at a time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from dryline.deps import Deps
from dryline.model.errors import Outage
from dryline.model.outcome import Outcome, Verdicts
from dryline.model.run import CaseResult, Gate, RunResult, TrialRow


@dataclass(frozen=True)
class Report:
    result: RunResult
    evidence: Callable[[str], tuple[Outcome, Verdicts]]
    """By trial id."""

    @classmethod
    def from_store(cls, deps: Deps, result: RunResult) -> "Report":
        def evidence(trial: str) -> tuple[Outcome, Verdicts]:
            outcome, verdicts = deps.trials.outcome(trial), deps.trials.verdicts(trial, result.run)
            if outcome is None or verdicts is None:
                raise Outage(f"the store has lost trial {trial} of run {result.run}")
            return outcome, verdicts

        return cls(result, evidence)


def telling_trial(case: CaseResult) -> TrialRow | None:
    """The trial that best shows why a case did not simply pass."""
    ours = [row for row in case.trials if row.side == "candidate"]
    failed = [row for row in ours if row.forbidden] or [row for row in ours if row.status == "fail"]
    errors = [row for row in ours if row.status == "error" and case.status != "pass"]
    return next(iter(failed or errors), None)


def overall_gate(reports: Sequence[Report]) -> Gate:
    gates = {report.result.gate for report in reports}
    return "fail" if "fail" in gates else "pass" if gates == {"pass"} else "inconclusive"
