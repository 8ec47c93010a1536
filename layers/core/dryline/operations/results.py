"""What a run decided, its evidence, and what changed since another run."""

from base64 import b64encode
from collections.abc import Iterator, Mapping
from difflib import unified_diff
from functools import lru_cache
from itertools import batched, islice
from typing import Annotated

from pydantic import Field

from dryline.authoring.variants import outline_of
from dryline.deps import Deps
from dryline.errors import Conflict, NotFound
from dryline.model.audit import TranscriptLine
from dryline.model.base import Name, Record
from dryline.model.config import Agent
from dryline.model.outcome import RECORDED, Outcome, Verdicts
from dryline.model.run import CaseResult, Gate, Run, RunResult, Subject, TrialRow
from dryline.model.team import Team
from dryline.model.values import brief
from dryline.model.variant import ChangedCase, Changes, Conversations, Edit
from dryline.operations.base import PAGE, Context, Cursor, Limit, Page, operation, page_of, past
from dryline.reports.report import Report
from dryline.reports.wording import explaining_trial, timeline_rows
from dryline.store.recordings import recording_part
from dryline.store.runs import CaseEnding
from dryline.threads import map_concurrently
from dryline.verdicts.edits import Difference

_READERS = 16
_RUNS_SEARCHED = 20
_MOST_CONVERSATIONS, _MOST_LINES = 3, 40


class TrialEvidence(Record):
    outcome: Outcome
    verdicts: Verdicts


class _Results:
    """A cache of results, which never change. Each page of a large one would otherwise read all of it again."""

    def __init__(self, deps: Deps) -> None:
        self._deps = deps
        self.of = lru_cache(maxsize=4)(self._read)
        self.endings = lru_cache(maxsize=4)(self._endings)

    def _read(self, team: str, run: str) -> RunResult:
        self._deps.runs.of_team(team, run)
        if result := self._deps.runs.result(run):
            return result
        raise Conflict(f"run {run} has not finished")

    def _endings(self, run: str) -> dict[str, CaseEnding]:
        if (endings := self._deps.runs.endings(run)) is None:
            raise Conflict(f"run {run} has not finished")
        return endings


@operation(None, role="viewer")
def get_report(ctx: Context, team: str, run: str) -> Report:
    """The whole result, for a caller in this process."""
    return Report.from_store(ctx.deps, ctx.deps.shared(_Results).of(team, run))


@operation("GET /teams/{team}/runs/{run}/result", role="viewer")
def get_result(ctx: Context, team: str, run: str) -> RunResult:
    """The gate, its reasons and the totals. `cases` is empty here, since they are listed a page at a time."""
    return get_report(ctx, team, run).result.replace(cases=[])


@operation("GET /teams/{team}/runs/{run}/cases", role="viewer")
def list_case_results(
    ctx: Context, team: str, run: str, *, cursor: Cursor = None, limit: Limit = PAGE
) -> Page[CaseResult]:
    cases = past(get_report(ctx, team, run).result.cases, cursor, lambda case: case.id)
    return page_of(cases, limit, lambda case: case.id)


@operation("GET /teams/{team}/runs/{run}/outcomes", role="viewer")
def list_outcomes(
    ctx: Context, team: str, run: str, *, cursor: Cursor = None, limit: Limit = PAGE
) -> Page[TrialEvidence]:
    """List a run's trials with their evidence, in the result's order. Any trial's id serves as a cursor."""
    report = get_report(ctx, team, run)
    trials = past([row.trial for case in report.result.cases for row in case.trials], cursor, str)

    def read() -> Iterator[TrialEvidence]:
        for batch in batched(trials[: limit + 1], _READERS, strict=False):
            for outcome, verdicts in map_concurrently(report.evidence, batch, _READERS):
                yield TrialEvidence(outcome=outcome, verdicts=verdicts)

    return page_of(read(), limit, lambda each: each.outcome.id)


@operation("GET /teams/{team}/runs/{run}/outcomes/{trial}", role="viewer")
def get_outcome(ctx: Context, team: str, run: str, trial: str) -> TrialEvidence:
    """Get a trial's evidence and verdicts. It can be read as soon as it is judged, before its run has finished."""
    ctx.deps.runs.of_team(team, run)
    verdicts = ctx.deps.trials.verdicts(trial, run)
    outcome = ctx.deps.trials.outcome(trial) if verdicts else None
    if outcome is None or verdicts is None:
        raise NotFound(f"run {run} has no finished trial '{trial}'")
    return TrialEvidence(outcome=outcome, verdicts=verdicts)


class RecordingPart(Record):
    mu_law: str = Field(description="Base64 of up to 30 s at 8 kHz. The caller's and the agent's samples alternate.")


@operation("GET /teams/{team}/runs/{run}/outcomes/{trial}/recording", role="viewer")
def get_recording(
    ctx: Context, team: str, run: str, trial: str, *, part: Annotated[int, Field(ge=0)] = 0
) -> RecordingPart:
    """Get a part of an audio trial's recording. The outcome's `audio.recorded_ms` says how long the whole is."""
    get_outcome(ctx, team, run, trial)
    return RecordingPart(mu_law=b64encode(recording_part(ctx.deps.records, trial, part)).decode())


@operation("GET /teams/{team}/runs/{run}/changes", role="viewer")
def get_changes(ctx: Context, team: str, run: str, *, against: Name | None = None) -> Changes:
    """Compare with another run: by default this run's baseline, or else the last run of the same cases."""
    this, cases = ctx.deps.runs.of_team(team, run), get_report(ctx, team, run).result.cases
    before: dict[str, Gate]
    earlier: Mapping[str, CaseEnding | CaseResult]
    if against is None and "baseline" in this.subjects:
        other, subject, earlier = None, this.subjects["baseline"], {case.id: case for case in cases}
        before = {case.id: status for case in cases if (status := _baseline_status(case))}
    elif other := ctx.deps.runs.of_team(team, against) if against else _natural_comparison(ctx.deps, this):
        subject, earlier = other.subjects["candidate"], ctx.deps.shared(_Results).endings(other.id)
        before = {case.id: case.status for case in earlier.values()}
    else:
        return Changes()
    shared = [case for case in cases if case.id in before]
    differing = [case for case in shared if before[case.id] != case.status]
    changed = [
        ChangedCase(id=case.id, title=case.title, critical=case.critical, before=before[case.id], after=case.status)
        for case in differing
    ]
    return Changes(
        run=other.id if other else None,
        config=subject.config,
        compared=len(shared),
        cases=sorted(changed, key=lambda case: case.after),
        prompt_diff=_prompt_diff(ctx.deps, subject, this.subjects["candidate"]),
        edits=_edits(ctx.deps, subject, this.subjects["candidate"]),
        added=[case.id for case in cases if case.id not in earlier],
        rewritten=[case.id for case in shared if case.version and earlier[case.id].version not in ("", case.version)],
        conversations=[
            _before_and_after(ctx.deps, this, other, case)
            for case in islice(
                (each for each in differing if (before[each.id], each.status) == ("pass", "fail")), _MOST_CONVERSATIONS
            )
        ],
    )


def _before_and_after(deps: Deps, this: Run, other: Run | None, case: CaseResult) -> Conversations:
    def lines(run: Run, row: TrialRow | None) -> list[TranscriptLine]:
        outcome, verdicts = (
            (deps.trials.outcome(row.trial), deps.trials.verdicts(row.trial, run.id)) if row else (None, None)
        )
        rows = timeline_rows(outcome, verdicts.problems) if outcome and verdicts else []
        return [
            TranscriptLine(who=each.who, text=brief(each.text, 300), turn=each.turn, marked=bool(each.problems))
            for each in rows[-_MOST_LINES:]
        ]

    side, trials = ("candidate", deps.runs.rows(other.id, case.id)) if other else ("baseline", case.trials)
    passed = next((row for row in trials if (row.side, row.status) == (side, "pass")), None)
    return Conversations(case=case.id, before=lines(other or this, passed), after=lines(this, explaining_trial(case)))


def _edits(deps: Deps, before: Subject, after: Subject) -> list[Edit]:
    if RECORDED in (before.platform, after.platform):
        return []
    old, new = (
        outline_of(deps.snapshots.get(each.agent_snapshot, Agent), deps.snapshots.get(each.team_snapshot, Team))
        for each in (before, after)
    )
    return Difference(old.replace(prompts={}), new).edits


def _baseline_status(case: CaseResult) -> Gate | None:
    if case.baseline is None or not case.baseline.trials:
        return None
    return "fail" if case.known_failure or case.baseline.failures >= case.baseline.passes else "pass"


def _natural_comparison(deps: Deps, run: Run) -> Run | None:
    if named := run.rejudges or (run.baseline and run.baseline.run):
        try:
            return deps.runs.of_team(run.team, named)
        except NotFound:  # It has expired, or its tallies came from another machine.
            return None
    earlier = islice(deps.runs.newest_first(run.team, run, _RUNS_SEARCHED), _RUNS_SEARCHED)
    finished = (
        each for each in earlier if each.gate and set(each.counts) - {"inconclusive"}
    )  # An outage shows nothing.
    return min(finished, key=lambda each: _selection(each) != _selection(run), default=None)


def _selection(run: Run) -> tuple[object, ...]:
    return run.request.suite, run.request.cases, run.request.tags


def _prompt_diff(deps: Deps, before: Subject, after: Subject) -> list[str] | None:
    if RECORDED in (before.platform, after.platform):
        return None
    old, new = (deps.snapshots.get(each.agent_snapshot, Agent).prompt.splitlines() for each in (before, after))
    return list(unified_diff(old, new, lineterm="", n=2))[2:]
