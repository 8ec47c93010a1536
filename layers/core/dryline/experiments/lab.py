"""Holding single trials of changed agents, inside one cost ceiling. Each is a run of its own, which no list shows."""

import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import islice
from statistics import fmean
from threading import Lock
from typing import Literal

from dryline.authoring.load_config import LoadedConfig
from dryline.deps import Deps
from dryline.model.bundle import TeamBundle
from dryline.model.outcome import Usage
from dryline.model.run import Run, RunRequest, RunResult, Side, TrialRow
from dryline.model.variant import Variant
from dryline.platforms.base import platform_named
from dryline.runs.start import snapshot_of, start_run

_RUNS_SEARCHED = 30
_SECONDS_FOR_A_STEP = 420


class Stopped(Exception):
    """No further trial may be held. With no reason, this worker is only short of time, and another can go on."""

    def __init__(self, why: str | None = None) -> None:
        self.why = why


@dataclass
class Lab:
    deps: Deps
    bundle: TeamBundle
    purpose: Literal["blame", "mutate"]
    public_url: str | None
    max_cost: float | None
    trials: int = 0
    usage: Usage = field(default_factory=Usage)

    def __post_init__(self) -> None:
        self._lock = Lock()

    def hold(self, config: str, variant: Variant | None, cases: Sequence[str]) -> list[TrialRow]:
        """One trial of each case. Errors are retried, and a case that has only errors is left out."""
        deps = self.deps
        if deps.stopping.is_set():
            raise Stopped("it was interrupted")
        if deps.seconds_left() < _SECONDS_FOR_A_STEP:
            raise Stopped
        left = self.max_cost and self.max_cost - self.usage.cost
        if left is not None and left <= 0:
            raise Stopped(f"it reached the cost ceiling of ${self.max_cost:g}")
        mode = platform_named(self.bundle.team.config(config).platform).usual_mode
        request = RunRequest(config=config, cases=[*cases], repeat=1, max_cost=left, mode=mode)
        variants: dict[Side, Variant] = {"candidate": variant} if variant else {}
        result = self._result_of(
            start_run(deps, self.bundle, request, None, self.public_url, variants, purpose=self.purpose)
        )
        rows = [row for case in result.cases for row in case.trials]
        with self._lock:
            self.trials, self.usage = self.trials + len(rows), self.usage + result.usage
        judged = [row for row in rows if row.status in ("pass", "fail")]
        if result.gaps and len(judged) < len(cases):
            is_spent = "cost ceiling" in result.gaps[0] and self.max_cost
            raise Stopped(f"it reached the cost ceiling of ${self.max_cost:g}" if is_spent else result.gaps[0])
        if not judged:
            raise Stopped(f"no trial could be judged: {next((row.error for row in rows if row.error), 'none ran')}")
        return judged

    def _result_of(self, run: Run) -> RunResult:
        pause = 0.002
        while self.deps.runs.get(run.id).finished_at is None:
            time.sleep(pause := min(pause * 1.2, 2))
        result = self.deps.runs.result(run.id)
        assert result is not None
        return result

    def stored_trials(self, loaded: LoadedConfig, cases: Collection[str], *, newest: bool = False) -> list[TrialRow]:
        """The judged trials that recent runs, or only each case's `newest`, hold of these cases on this very agent."""
        deps, ours = self.deps, snapshot_of(self.deps, loaded).fingerprint
        versions = {name: self.bundle.cases[name].version for name in cases}
        found: list[TrialRow] = []
        for run in islice(deps.runs.newest_first(self.bundle.team.id), _RUNS_SEARCHED):
            sides = [side for side, each in run.subjects.items() if each.fingerprint == ours]
            is_alike = run.request.mode == loaded.platform.usual_mode and not run.rejudges
            rows = deps.runs.rows(run.id, next(iter(cases)) if len(cases) == 1 else None) if sides and is_alike else []
            found += [
                row
                for row in rows
                if row.side in sides and row.status in ("pass", "fail") and row.version == versions.get(row.case)
            ]
            for row in found if newest else ():
                versions.pop(row.case, None)
            if sides and loaded.platform.runs_unseen_code:
                break  # Its code may have been another before that.
        return found


def cost_a_trial(rows: Sequence[TrialRow]) -> float | None:
    return fmean(row.usage.cost for row in rows) if rows and not any(row.usage.unpriced for row in rows) else None
