"""Runs that hold no conversation: they judge stored outcomes, or recorded calls, by today's cases.

A `start_` function refuses bad input and stores a new run. `judge_run` then does the work, and may be called twice.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import lru_cache

from dryline.authoring.load_config import for_trials, load_config
from dryline.checks.lint import case_mistakes
from dryline.deps import Deps
from dryline.errors import BadInput, NotFound, Outage, suggestion
from dryline.llm.client import ChatModel
from dryline.model.bundle import TeamBundle
from dryline.model.case import Case
from dryline.model.outcome import RECORDED, Finding, Usage
from dryline.model.run import Run, RunRequest, RunResult, Subject, TrialRow
from dryline.model.suite import Criteria
from dryline.model.team import Team
from dryline.model.validation import raise_problems
from dryline.model.values import digest, to_json
from dryline.platforms.recorded import CallForCase, outcome_of
from dryline.runs.baselines import finished_run
from dryline.runs.selection import select, suite_of
from dryline.runs.teardown import gaps_in, run_result
from dryline.runs.trial import earlier_verdicts, judge, settle
from dryline.store.records import new_id
from dryline.threads import map_concurrently
from dryline.verdicts.gate import Held

_SITUATION = ("caller", "history", "max_turns", "context", "replay", "mocks")
_CHANGED_SITUATION = Finding(
    about="did",
    status="note",
    subject="the case's situation has changed",
    actual="this conversation was held with its earlier caller, context or mocks: run it again to test today's",
)


def start_rejudging(deps: Deps, bundle: TeamBundle, run: str | None = None, concurrency: int = 20) -> Run:
    """Store a run that judges another again. A deleted case is judged as it was, so deleting it hides nothing."""
    today, earlier = bundle.team, finished_run(deps, bundle.team.id, run)
    cases = [
        bundle.cases.get(each.id) or deps.runs.case(earlier.id, each.id) for each in deps.runs.headings(earlier.id)
    ]
    cases += _added_since(bundle, earlier, {*(case.id for case in cases), *earlier.other_mode})
    # The tools stay as the agent had them.
    teams = {
        side: deps.snapshots.get(subject.team_snapshot, Team).replace(
            models=today.models, timezone=today.timezone, region=today.region
        )
        for side, subject in earlier.subjects.items()
    }
    _refuse_mistakes(bundle, teams["candidate"].replace(tools=today.tools | teams["candidate"].tools), cases)
    suite = today.suites.get(earlier.request.suite or "")
    now = deps.clock()
    new = Run(
        id=new_id(now),
        team=today.id,
        request=earlier.request.replace(concurrency=concurrency),
        criteria=earlier.criteria.replace(pass_rate=suite.pass_rate) if suite else earlier.criteria,
        subjects={
            side: each.replace(team_snapshot=deps.snapshots.put(teams[side])) for side, each in earlier.subjects.items()
        },
        baseline=earlier.baseline,
        rejudges=earlier.id,
        created_at=now,
        gaps=gaps_in(deps, earlier),
        other_mode=earlier.other_mode,
    )
    fresh = {"status": "running", "forbidden": False, "error": None, "failed": (), "usage": Usage()}
    return _create(deps, new, cases, [row.replace(**fresh) for row in deps.runs.rows(earlier.id)])


def _added_since(bundle: TeamBundle, run: Run, held: set[str]) -> list[Case]:
    """The cases that the run would hold today and did not. With no trials, they are reported as not run."""
    if run.subjects["candidate"].platform == RECORDED:
        return []
    try:
        cases, recipes = select(bundle, run.request)
    except BadInput:  # It names a case, tag or suite that is gone.
        return []
    cases += [bundle.cases[each.case_id] for each in recipes if each.case_id in bundle.cases]
    return [case for case in cases if case.id not in held]


def start_judging_calls(
    deps: Deps,
    bundle: TeamBundle,
    calls: Iterable[CallForCase],
    request: RunRequest,
    *,
    keep_personal_data: bool = False,
) -> Run:
    """Store a run that judges recorded calls, by the tools of the request's config and the pass rate of its suite."""
    team = bundle.team
    criteria = Criteria(pass_rate=suite_of(team, request.suite).pass_rate)
    from dryline.authoring.review import Reviewer  # The scrubber is slow to load, and no other run needs it.
    from dryline.personal.base import OwnWords

    loaded = load_config(deps, bundle, request.config) if team.configs or request.config else None
    team, reviewer = loaded.team if loaded else for_trials(team), Reviewer(deps, bundle, request.config, loaded)
    named = lru_cache(maxsize=256)(
        lambda case: OwnWords(to_json(bundle.cases[case].model_dump(include={"checks", "rubric"})))
    )
    rows: list[TrialRow] = []
    counts: Counter[str] = Counter()
    copies: Counter[str] = Counter()
    for each in calls:
        if each.case not in bundle.cases:
            raise BadInput(f"{each.where}: {team.id} has no case '{each.case}'. {suggestion(each.case, bundle.cases)}")
        call = reviewer.scrub(each.call, named=named(each.case), only_cards=keep_personal_data).call
        outcome = outcome_of(call, team, each.case, "")
        # Named by its content, so that the same call brings its earlier verdicts along.
        content = digest(outcome.to_json())
        copies[content] += 1
        label = call.id or f"line {each.where.rpartition(':')[2]}"
        trial = digest(f"{content}#{copies[content]}#{label}")[:24]
        outcome = deps.trials.save_outcome(outcome.replace(id=trial, call=label))
        rows.append(TrialRow(case=each.case, index=counts[each.case], trial=outcome.id))
        counts[each.case] += 1
    if not rows:
        raise BadInput("there are no calls to judge, and an empty run proves nothing")
    cases = [bundle.cases[name] for name in bundle.cases if name in counts]
    _refuse_mistakes(bundle, team, cases)
    subject = Subject(config="", platform=RECORDED, team_snapshot=deps.snapshots.put(team), agent_snapshot="")
    now = deps.clock()
    run = Run(
        id=new_id(now),
        team=team.id,
        request=request,
        criteria=criteria,
        subjects={"candidate": subject},
        created_at=now,
    )
    return _create(deps, run, cases, rows)


def _refuse_mistakes(bundle: TeamBundle, team: Team, cases: Sequence[Case]) -> None:
    current = (case for case in cases if case.id in bundle.cases)
    raise_problems(
        f"{bundle.place(case.id, where)}: {why}" for case in current for where, why in case_mistakes(case, team)
    )


def _refuse_missing_key(deps: Deps, run: Run, cases: Sequence[Case], rows: Sequence[TrialRow]) -> None:
    """Refuse a run that would ask the judge, if the judge's key is missing."""
    teams = {side: deps.snapshots.get(each.team_snapshot, Team) for side, each in run.subjects.items()}
    try:
        ChatModel(deps, run.team, teams["candidate"].models.judge, "judge")
    except BadInput:
        with_rubric, retried = {case.id: case for case in cases if case.rubric}, _retried(rows)
        for row in rows:
            may_ask = row.case in with_rubric and (row.case, row.side, row.index, row.attempt) not in retried
            if may_ask and (outcome := deps.trials.outcome(row.trial)):
                # With no key this costs nothing, and raises the same error at the first opinion that it lacks.
                judge(deps, teams[row.side], with_rubric[row.case], outcome, earlier_verdicts(deps, row.trial))


def _retried(rows: Sequence[TrialRow]) -> set[tuple[str, str, int, int]]:
    return {(row.case, row.side, row.index, row.attempt - 1) for row in rows if row.attempt}


def _create(deps: Deps, run: Run, cases: Sequence[Case], rows: Sequence[TrialRow]) -> Run:
    _refuse_missing_key(deps, run, cases, rows)
    map_concurrently(lambda row: deps.runs.claim(run.id, row), rows, run.request.concurrency)
    run = run.replace(planned=len(rows))
    deps.runs.create(run, cases)
    return run


def judge_run(deps: Deps, run_id: str) -> RunResult:
    with deps.alive(run_id):
        run, rows = deps.runs.get(run_id), deps.runs.rows(run_id)
        deps.publish("wave-planned", {"run": run.id, "trials": len(rows)})
        rows = map_concurrently(_Judging(deps, run, rows).settled, rows, run.request.concurrency)
        rows = [row for row in rows if row.status != "running"]  # It was cancelled before their turn.
        held: Held = "recorded" if run.subjects["candidate"].platform == RECORDED else "stored"
        result = deps.runs.finish(run_result(deps, run, rows, held), deps.clock())
        deps.runs.cleaned_up(run.id)
    return result


class _Judging:
    def __init__(self, deps: Deps, run: Run, rows: Sequence[TrialRow]) -> None:
        self._deps = deps
        self._run = run
        self._case = lru_cache(maxsize=256)(deps.runs.case)  # Rows come in the order of their cases.
        self._retried = _retried(rows)

    def settled(self, row: TrialRow) -> TrialRow:
        deps, run = self._deps, self._run
        if row.status != "running" or deps.runs.stopped(run.id):
            return row
        outcome = deps.trials.outcome(row.trial)
        if outcome is None:
            raise Outage(f"the store has lost trial {row.trial}")
        team, case = deps.snapshots.get(run.subjects[row.side].team_snapshot, Team), self._case(run.id, row.case)
        # An attempt that another replaced is worth its checks, but no request.
        may_ask = (row.case, row.side, row.index, row.attempt) not in self._retried
        held_for = case
        with suppress(NotFound):  # The run that held it may have expired.
            held_for = self._case(outcome.run, row.case) if outcome.run else case
        as_held = case.replace(**{part: getattr(held_for, part) for part in _SITUATION})
        verdicts = judge(deps, team, as_held, outcome, earlier_verdicts(deps, row.trial), may_ask=may_ask)
        if as_held != case:
            verdicts = verdicts.replace(findings=[*verdicts.findings, _CHANGED_SITUATION])
        row = settle(deps, run.id, row, as_held, outcome, verdicts)
        deps.publish("trial-finished", {"run": run.id, "case": row.case, "status": row.status})
        return row
