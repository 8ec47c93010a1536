"""A finished run, with its evidence fetched one trial at a time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Self

from pydantic import PrivateAttr

from dryline.deps import Deps
from dryline.errors import NotFound, Outage
from dryline.model.base import JsonObject
from dryline.model.outcome import Finding, Outcome, Verdict, Verdicts
from dryline.model.run import CaseResult, CaseSummary, Gate, RunResult, TrialRow
from dryline.model.trial import Entry
from dryline.model.values import json_or_text
from dryline.model.variant import Changes
from dryline.reports.text import ReadEvidence, as_plain_text, summary_lines
from dryline.reports.wording import gate_line, worst_gate
from dryline.store.recordings import parts_in, recording_part


class CallReport(Entry):
    """A tool call that reached dispatch."""

    result: Any
    """What the agent was given: as data if it is JSON."""


class TrialReport(Outcome):
    """A conversation with its verdicts."""

    status: Verdict
    did: Verdict | None
    said: Verdict | None
    findings: list[Finding]
    calls: list[CallReport]
    index: int
    attempt: int


class CaseReport(CaseSummary):
    """A case's result. Its trials are read when they are first asked for."""

    retried_errors: int
    baseline_trials: list[str]
    _rows: list[TrialRow] = PrivateAttr()
    _evidence: ReadEvidence = PrivateAttr()

    @classmethod
    def of(cls, case: CaseResult, evidence: ReadEvidence) -> Self:
        theirs = [row.trial for row in case.trials if row.side == "baseline"]
        report = cls(**dict(case), retried_errors=case.retried_errors, baseline_trials=theirs)
        report._rows, report._evidence = [row for row in case.trials if row.side == "candidate"], evidence
        return report

    @cached_property
    def trials(self) -> list[TrialReport]:
        def trial(row: TrialRow, outcome: Outcome, verdicts: Verdicts) -> TrialReport:
            view = dict(outcome) | trial_view(outcome, verdicts) | {"index": row.index, "attempt": row.attempt}
            return TrialReport.model_validate(view)

        return [trial(row, *self._evidence(row.trial)) for row in self._rows]


@dataclass(frozen=True, repr=False)
class Report:
    """One team's run, with the names that `--json` has. `str(report)` is what `dryline run` prints."""

    result: RunResult
    evidence: ReadEvidence
    recording_part: Callable[[str, int], bytes] = lambda trial, number: b""
    changes: Callable[[], Changes] = Changes
    """What differs from the run's baseline."""

    @classmethod
    def not_run(cls, team: str, why: str) -> Self:
        """The report of a team that has no result. Its `run` is empty, and its gate inconclusive."""
        nothing = {"run": "", "config": "", "platform": "", "pass_k": {}, "cases": [], "usage": {}, "seconds": 0}
        result = RunResult.model_validate(nothing | {"team": team, "gate": "inconclusive", "reasons": [why]})
        return cls(result, dict[str, tuple[Outcome, Verdicts]]().__getitem__)

    @classmethod
    def from_store(cls, deps: Deps, result: RunResult) -> "Report":
        def evidence(trial: str) -> tuple[Outcome, Verdicts]:
            outcome, verdicts = deps.trials.outcome(trial), deps.trials.verdicts(trial, result.run)
            if outcome is None or verdicts is None:
                raise Outage(f"the store has lost trial {trial} of run {result.run}")
            return outcome, verdicts

        return cls(result, evidence, partial(recording_part, deps.records))

    @property
    def gate(self) -> Gate:
        return self.result.gate

    @cached_property
    def cases(self) -> list[CaseReport]:
        return [CaseReport.of(case, self.evidence) for case in self.result.cases]

    def __getattr__(self, name: str) -> Any:
        """The result's other fields, such as `run`, `team`, `reasons` and `usage`."""
        if name not in {*RunResult.model_fields, "retried_errors"}:
            raise AttributeError(f"a report has no '{name}'")
        return getattr(self.result, name)

    def recording(self, trial: str) -> bytes:
        """An `--audio` trial as a WAV file, with the caller on the left and the agent on the right."""
        from dryline.audio.samples import wav_of

        audio = self.evidence(trial)[0].audio
        if not (audio and audio.recorded_ms):
            raise NotFound(f"trial {trial} has no recording")
        return wav_of((self.recording_part(trial, number) for number in parts_in(audio.recorded_ms)), channels=2)

    def assert_passed(self) -> None:
        """Raise `AssertionError`, with the summary, unless the gate passed."""
        __tracebackhide__ = True
        if self.gate != "pass":
            raise AssertionError(str(self))

    def __str__(self) -> str:
        return as_plain_text(summary_lines(self.result, self.evidence))

    def __repr__(self) -> str:
        return f"<Report of {self.result.team}: {gate_line(self.result)}>"


def overall_gate(reports: Sequence[Report]) -> Gate:
    return worst_gate(report.result.gate for report in reports)


def call_view(entry: Entry) -> JsonObject:
    return entry.model_dump(mode="json", exclude_none=True) | {"result": json_or_text(entry.result)}


def trial_view(outcome: Outcome, verdicts: Verdicts) -> JsonObject:
    return {
        "id": outcome.id,
        "status": verdicts.status,
        "did": verdicts.did,
        "said": verdicts.said,
        "findings": verdicts.findings,
        "calls": [call_view(entry) for entry in outcome.ledger],
        **outcome.model_dump(mode="json", exclude={"format", "id", "team", "case", "run", "ledger", "prompt"}),
    }
