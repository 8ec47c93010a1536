"""What a new run takes from an earlier one: a baseline, or the cases to try again."""

from dryline.deps import Deps
from dryline.formats.result_file import Scores
from dryline.model.catalog import Catalog
from dryline.model.errors import BadInput, NotFound, suggestion
from dryline.model.run import Baseline, CheckTally, Run, RunRequest
from dryline.model.team import Team


def finished_run(deps: Deps, team: str, run: str | None = None) -> Run:
    """By default the latest, passing over those that only judged another again."""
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


def baseline_named(deps: Deps, team: Team, name: str, candidate: str | None) -> Baseline:
    """`name` is a config or a run. `candidate` is the config under test, if it is not the default."""
    if name in team.configs:
        if name == team.config_name(candidate):
            raise BadInput(f"config {name} cannot be its own baseline, since that would excuse every failure")
        return Baseline(label=f"config {name}", config=name)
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


def only_failed(deps: Deps, catalog: Catalog, request: RunRequest, scores: Scores) -> RunRequest | None:
    """A request for the cases that did not pass, if there are any.

    What it leaves open is as it was in that run, so that they do not pass on another config or by an easier rule.
    """
    failed = [case.id for case in scores.cases if case.status != "pass"]
    if not failed:
        return None
    try:
        before = deps.runs.of_team(catalog.team.id, scores.run).request
    except NotFound:  # A result file from another machine.
        before = RunRequest()
    return request.but(
        cases=failed,
        config=request.config or scores.config or None,
        suite=request.suite or before.suite,
        repeat=request.repeat or before.repeat,
        mode="voice" if "voice" in (request.mode, before.mode) else "chat",
    )
