"""The words that every report uses for a run and its cases."""

from collections import Counter

from dryline.model.outcome import RECORDED, Usage
from dryline.model.run import CaseResult, RunResult, TrialRow
from dryline.model.values import counted

_WORST_FIRST = ("fail", "inconclusive", "known fail", "flaky pass", "pass")


def label(case: CaseResult) -> str:
    return "known fail" if case.known_failure else "flaky pass" if case.flaky else case.status


def worst_first(result: RunResult) -> list[CaseResult]:
    return sorted(result.cases, key=lambda case: _WORST_FIRST.index(label(case)))


def label_counts(result: RunResult) -> Counter[str]:
    return Counter(map(label, worst_first(result)))


def case_totals(result: RunResult) -> str:
    counts = ", ".join(f"{number:,} {name}" for name, number in label_counts(result).items())
    return f"{counted(len(result.cases), 'case')}: {counts}"


def tested(result: RunResult) -> str:
    if not result.run:
        return "not run"
    return "recorded calls" if result.platform == RECORDED else f"config {result.config} on {result.platform}"


def pass_k_line(result: RunResult) -> str:
    return "  ".join(f"pass^{k} {value:.3f}" for k, value in result.pass_k.items())


def spending(result: RunResult) -> str:
    trials = sum(len(case.trials) for case in result.cases)
    retried = [f"{counted(result.retried_errors, 'error')} retried"] if result.retried_errors else []
    return "; ".join([f"{counted(trials, 'trial')} in {result.seconds:.1f} s", *retried, *usage_facts(result.usage)])


def usage_facts(usage: Usage) -> list[str]:
    facts = []
    if usage.requests:
        facts.append(counted(usage.requests, "model request"))
    if tokens := usage.input_tokens + usage.output_tokens:
        facts.append(counted(tokens, "token"))
    if usage.cost:
        facts.append(f"{'at least ' if usage.unpriced else 'about ' if usage.estimated else ''}${usage.cost:.2f}")
    return facts


def gate_line(result: RunResult) -> str:
    return result.gate + (f" ({'; '.join(result.reasons)})" if result.reasons else "")


def explaining_trial(case: CaseResult) -> TrialRow | None:
    """The trial that best shows why a case did not simply pass."""
    ours = [row for row in case.trials if row.side == "candidate"]
    failed = [row for row in ours if row.forbidden] or [row for row in ours if row.status == "fail"]
    errors = [row for row in ours if row.status == "error" and case.status != "pass"]
    return next(iter(failed or errors), None)
