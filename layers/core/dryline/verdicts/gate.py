"""The decision on a run, and the trials that it still needs."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from math import comb
from statistics import fmean
from typing import Literal

from dryline.model.run import Baseline, CaseHeading, CaseResult, CheckTally, Gate, Side, Slot, Tally, TrialRow
from dryline.model.suite import Criteria
from dryline.model.values import counted
from dryline.verdicts.baseline import ENOUGH_TO_COMPARE, check_tally, excuse
from dryline.verdicts.thresholds import fixed_trials, standing, standing_in_hindsight, tally

ATTEMPTS = 3
type Held = Literal["live", "stored", "recorded"]
"""Where the trials come from: a run that can hold more, a finished run, or production calls."""
LARGEST_K = 10


@dataclass(frozen=True)
class Decision:
    gate: Gate
    reasons: list[str]
    cases: list[CaseResult]
    pass_k: dict[str, float]
    wanted: list[Slot]
    """The trials to hold next. With none, the decision is final."""


class _Series:
    """One case's trials on one side."""

    def __init__(self, case: str, side: Side, rows: list[TrialRow]) -> None:
        self._case, self._side = case, side
        self.rows = sorted(rows, key=lambda row: (row.index, row.attempt))
        self._latest = {row.index: row for row in self.rows}
        self.judged: list[TrialRow | None] = [None] * (max(self._latest, default=-1) + 1)
        for row in self.rows:
            # Judged again, two attempts in one place can both have verdicts. A pass must not hide a failure.
            before = self.judged[row.index]
            if row.status in ("pass", "fail") and not (before and before.status == "fail"):
                self.judged[row.index] = row
        self.results = [None if row is None else row.status == "pass" for row in self.judged]
        self.tally = tally(self.results)

    def slots_up_to(self, wanted: int) -> Iterator[Slot]:
        for index in range(wanted):
            row = self._latest.get(index)
            if row is None or (row.status == "error" and row.attempt + 1 < ATTEMPTS):
                yield Slot(case=self._case, side=self._side, index=index, attempt=row.attempt + 1 if row else 0)

    @property
    def error(self) -> str | None:
        return next((row.error for row in self._latest.values() if row.error), None)

    @property
    def why_undecided(self) -> str:
        if self.error or not self.rows:
            return self.error or "it was not run"
        return f"{_score(self.tally)}, which is too few to decide"


def _score(score: Tally) -> str:
    return f"{score.passes} of {counted(score.trials, 'trial')} passed"


def decide(
    cases: Sequence[CaseHeading],
    rows: Iterable[TrialRow],
    criteria: Criteria,
    baseline: Baseline | None = None,
    gaps: Sequence[str] = (),
    held: Held = "live",
    *,
    fail_fast: bool = True,
) -> Decision:
    grouped: dict[tuple[str, Side], list[TrialRow]] = defaultdict(list)
    for row in rows:
        grouped[row.case, row.side].append(row)
    series = {case.id: _Series(case.id, "candidate", grouped[case.id, "candidate"]) for case in cases}
    results, wanted, fixed = {}, [], []
    for case in cases:
        ours = series[case.id]
        rule = criteria.replace(repeat=len(ours.results)) if held == "recorded" else criteria
        results[case.id], slots = _on_its_own(case, ours, rule, held)
        wanted += slots
        # A rate from trials that stop on their own results would flatter, and three trials say little.
        if rule.repeat or rule.pass_rate:
            fixed.append(tally(ours.results[: fixed_trials(rule, case.critical)]))
    forbidden = {case.id for case in cases if any(row.forbidden for row in series[case.id].rows)}

    failing = [each for each in results.values() if each.status == "fail"]
    excusable = [each for each in failing if not each.critical and each.id not in forbidden]
    # Comparisons wait for the other cases, since their number sets the threshold of each.
    settled = not wanted
    for each in excusable if baseline else ():
        assert baseline is not None
        theirs = _Series(each.id, "baseline", grouped[each.id, "baseline"])
        results[each.id], slots = _against(baseline, each, series[each.id], theirs, criteria, len(excusable), held)
        wanted += slots if settled else []

    results = {name: _with_retries(each) for name, each in results.items()}
    gate, reasons = _gate(list(results.values()), gaps)
    ends_early = fail_fast and forbidden and not criteria.repeat
    return Decision(gate, reasons, list(results.values()), pass_k(fixed), [] if ends_early else wanted)


def still_wanted(case: CaseHeading, rows: list[TrialRow], criteria: Criteria) -> list[Slot]:
    """The trials that a case needs by itself, given the candidate's so far. No other case changes that."""
    series = _Series(case.id, "candidate", rows)
    return list(series.slots_up_to(standing(series.results, criteria, case.critical).wanted))


def _on_its_own(case: CaseHeading, series: _Series, criteria: Criteria, held: Held) -> tuple[CaseResult, list[Slot]]:
    rule = standing if held == "live" else standing_in_hindsight
    now, score = rule(series.results, criteria, case.critical), series.tally
    slots = list(series.slots_up_to(now.wanted))
    status: Gate
    if any(row.forbidden for row in series.rows):
        status, reason = "fail", "it broke a 'never' check"
    elif now.status == "open":
        status, reason = "inconclusive", series.why_undecided
    else:
        status, reason = now.status, _score(score)
    flaky, checks = status == "pass" and score.failures > 0, check_tally(series.judged)
    found = {"tally": score, "flaky": flaky, "version": checks.version, "failed": checks.failed, "trials": series.rows}
    return CaseResult(**dict(case), status=status, reason=reason, **found), slots


def _against(
    baseline: Baseline, case: CaseResult, ours: _Series, theirs: _Series, criteria: Criteria, compared: int, held: Held
) -> tuple[CaseResult, list[Slot]]:
    can_run = baseline.config is not None
    if case.id in baseline.rewritten:
        return case.replace(reason=f"{case.reason}, and it or its tools have changed since {baseline.label}"), []
    score = check_tally(theirs.judged) if can_run else baseline.tallies.get(case.id, CheckTally())
    if not score.trials and not (can_run and held == "live"):
        return case.replace(reason=f"{case.reason}, and {baseline.label} has no result for it"), []
    if not can_run and score.version != case.version:
        return case.replace(reason=f"{case.reason}, and {baseline.label} has no result for this version of it"), []
    found = excuse(ours.judged, score, criteria, compared, can_run=can_run)
    against = f"{case.reason}, against {score.passes} of {score.trials} on {baseline.label}"
    case = case.replace(baseline=Tally(passes=score.passes, failures=score.failures), trials=ours.rows + theirs.rows)
    match found.status:
        case "fail" | "known":
            return case.replace(known_failure=found.status == "known", reason=f"{against}: {found.why}"), []
        case "unknowable":
            advice = f"too few to tell; use a config, or a run of --repeat {ENOUGH_TO_COMPARE}"
            return case.replace(status="inconclusive", reason=f"{against}: {advice}"), []
    slots = [*ours.slots_up_to(found.candidate_wanted), *theirs.slots_up_to(found.baseline_wanted)]
    why = ours.error or theirs.error or "too few trials to compare"
    return case.replace(status="inconclusive", reason=f"{against}: {why}"), slots


def _with_retries(case: CaseResult) -> CaseResult:
    retried = case.retried_errors
    return case.replace(reason=f"{case.reason} ({counted(retried, 'error')} retried)") if retried else case


def _gate(cases: list[CaseResult], gaps: Sequence[str]) -> tuple[Gate, list[str]]:
    failed = sum(case.status == "fail" and not case.known_failure for case in cases)
    undecided = sum(case.status == "inconclusive" for case in cases)
    reasons = [f"{counted(failed, 'case')} failed"] * bool(failed)
    reasons += [f"{counted(undecided, 'case')} could not be decided"] * bool(undecided)
    reasons += [*gaps] if cases or gaps else ["no case was selected"]
    return "fail" if failed else "inconclusive" if reasons else "pass", reasons


def pass_k(tallies: Sequence[Tally]) -> dict[str, float]:
    """pass^k, for each k that every tried case has enough trials for."""
    tried = [tally for tally in tallies if tally.trials]
    largest = min(min((tally.trials for tally in tried), default=0), LARGEST_K)
    return {
        str(k): round(fmean(comb(tally.passes, k) / comb(tally.trials, k) for tally in tried), 6)
        for k in range(1, largest + 1)
    }
