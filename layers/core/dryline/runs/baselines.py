"""What a new run takes from an earlier one, or from its `--json` file: a baseline, or the cases to try again."""

from collections.abc import Sequence
from pathlib import Path

from pydantic import Field, ValidationError

from dryline.deps import Deps
from dryline.errors import BadInput, NotFound, suggestion
from dryline.formats.files import read_text
from dryline.model.base import Record
from dryline.model.case import Case
from dryline.model.run import Baseline, CheckTally, Gate, LatestResult, Run, RunRequest, Subject, Tally
from dryline.model.suite import Criteria
from dryline.model.team import Team
from dryline.model.validation import mistakes
from dryline.model.values import dotted
from dryline.verdicts.thresholds import standing

RESULT_BYTES = 1024 * 2**20


class CaseScore(Record):
    id: str
    status: Gate
    tally: Tally
    version: str = ""
    failed: dict[str, int] = Field(default_factory=dict)


class Scores(Record):
    run: str
    team: str
    config: str
    cases: list[CaseScore]

    @property
    def all_passed(self) -> bool:
        return {case.status for case in self.cases} == {"pass"}


class _Several(Record):
    runs: list[Scores] | None = None


def read_result_file(path: Path, team: str) -> Scores:
    text = read_text(path, RESULT_BYTES)
    try:
        runs = _Several.model_validate_json(text).runs or [Scores.model_validate_json(text)]
    except ValidationError as error:
        where, why = mistakes(error)[0]
        detail = ": ".join(filter(None, [dotted(where), why]))
        raise BadInput(f"{path}: this is not a file that --json wrote ({detail})") from None
    if found := next((each for each in runs if each.team == team), None):
        return found
    raise BadInput(f"{path} holds results for {', '.join(each.team for each in runs)}, and none for {team}")


NOTHING_FAILED = "every case that was run passed, so there is nothing to run again"


def finished_run(deps: Deps, team: str, run: str | None = None) -> Run:
    """A finished run of the team: by default the latest, passing over those that only judged another again."""
    if run is None:
        run = next((each.id for each in deps.runs.newest_first(team) if each.finished_at and not each.rejudges), None)
        if run is None:
            raise NotFound(f"{team} has no finished run yet")
    found = deps.runs.of_team(team, run)
    if found.finished_at is None:
        raise BadInput(f"run {run} has not finished. If it was killed, 'dryline sweep' will close it")
    return found


def scores_of(deps: Deps, team: str, run: str | None = None) -> Scores:
    return Scores.model_validate(deps.runs.result(finished_run(deps, team, run).id), from_attributes=True)


def resolve_baseline(deps: Deps, team: Team, given: str | Baseline | None, request: RunRequest) -> Baseline | None:
    """The baseline that a config's name or a run's id stands for. Tallies from a result file are taken as they are."""
    name = given.config if isinstance(given, Baseline) else given
    if name is None:
        return given if isinstance(given, Baseline) else None
    if name in team.configs:
        if name == team.config_name(request.config):
            raise BadInput(f"config {name} cannot be its own baseline, since that would excuse every failure")
        rewritten = given.rewritten if isinstance(given, Baseline) else []
        return Baseline(label=f"config {name}", config=name, rewritten=rewritten)
    try:
        return baseline_of(scores_of(deps, team.id, name))
    except NotFound:
        raise NotFound(
            f"the baseline '{name}' is no config, run or result file of {team.id}. {suggestion(name, team.configs)}"
        ) from None


def baseline_of(scores: Scores) -> Baseline:
    tallies = {
        case.id: CheckTally(**dict(case.tally), version=case.version, failed=case.failed) for case in scores.cases
    }
    return Baseline(label=f"run {scores.run}", run=scores.run, tallies=tallies)


def only_failed(deps: Deps, team: str, request: RunRequest, earlier: str | Scores) -> RunRequest:
    """The request, narrowed to the cases that did not pass in an earlier run.

    What it leaves open is as it was in that run, so that they do not pass on another config or by an easier rule.
    """
    if request.cases or request.tags:
        raise BadInput("--failed chooses the cases itself, so it takes no --case or --tag")
    scores = scores_of(deps, team, earlier) if isinstance(earlier, str) else earlier
    if scores.all_passed:
        raise BadInput(NOTHING_FAILED)
    failed = [case.id for case in scores.cases if case.status != "pass"]  # With none, it never started: all are run.
    try:
        before = deps.runs.of_team(team, scores.run).request
    except NotFound:  # A result file from another machine.
        before = RunRequest()
    return request.replace(
        cases=failed,
        skip_other_modes=request.skip_other_modes and not failed,  # A failure that is left out would seem mended.
        config=request.config or scores.config or None,
        suite=request.suite or before.suite,
        repeat=request.repeat or before.repeat,
        mode=before.mode if request.mode == "chat" else request.mode,
    )


def already_passed(
    deps: Deps, team: str, subject: Subject, cases: Sequence[Case], request: RunRequest, criteria: Criteria
) -> dict[str, LatestResult]:
    """The cases whose latest result is a pass of this very case and agent, on as many trials as are asked for now."""
    latest, held = deps.runs.latest(team, subject.identity), f"{subject.fingerprint} {request.mode}"

    def stands(case: Case, was: LatestResult) -> bool:
        results = [False] * was.failures + [True] * was.passes
        is_same = (was.status, was.version, was.fingerprint) == ("pass", case.version, held)
        return is_same and standing(results, criteria, case.critical).status == "pass"

    return {case.id: latest[case.id] for case in cases if case.id in latest and stands(case, latest[case.id])}
