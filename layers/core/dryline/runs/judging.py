"""Giving one outcome its verdicts."""

from collections.abc import Iterable, Iterator

from dryline.deps import Deps
from dryline.llm.client import ChatModel, Meter
from dryline.llm.judge import JudgeRequest
from dryline.model.case import Case
from dryline.model.errors import Outage
from dryline.model.outcome import Outcome, Verdicts
from dryline.model.run import TrialRow
from dryline.model.team import Team
from dryline.store.journal import partition
from dryline.verdicts.evidence import Evidence
from dryline.verdicts.trial import fault_in, verdicts_of


def judge(
    deps: Deps, team: Team, case: Case, outcome: Outcome, earlier: Iterable[Verdicts] = (), *, may_ask: bool = True
) -> Verdicts:
    """A model is asked only about a rubric, and not if `earlier` already holds a usable answer to that question."""
    evidence = Evidence(outcome, team)
    if not case.rubric or fault_in(evidence):
        return verdicts_of(case, evidence, None)
    request, meter = JudgeRequest(case, evidence), Meter()
    opinion = next((each.opinion for each in earlier if each.opinion_key == request.key and each.said != "error"), None)
    try:
        if opinion is None and deps.stopping.is_set():
            raise Outage("the run was interrupted before the judge was asked")
        if opinion is None and may_ask:
            opinion = request.ask(ChatModel(deps, team.id, team.models.judge, "judge"), meter)
        verdicts = verdicts_of(case, evidence, opinion).but(opinion_key=request.key)
    except Outage as error:
        verdicts = verdicts_of(case, evidence, None, str(error))
    return verdicts.but(usage=meter.usage)


def earlier_verdicts(deps: Deps, trial: str) -> Iterator[Verdicts]:
    """From every run that has judged this trial. Nothing is read until it is iterated."""
    for item in deps.records.query(partition(trial), "verdicts#"):
        yield Verdicts.model_validate_json(item.body)


def settle(deps: Deps, run: str, row: TrialRow, case: Case, outcome: Outcome, verdicts: Verdicts) -> TrialRow:
    """Store the verdicts, then the row that points to them."""
    deps.trials.save_verdicts(outcome.id, run, verdicts)
    problems = verdicts.problems
    failures = [each for each in problems if each.status == "fail"]
    row = row.but(
        status=verdicts.status,
        did=verdicts.did,
        said=verdicts.said,
        forbidden=verdicts.forbidden,
        error=next((each.actual for each in problems if each.status == "error"), None),
        failed=tuple(dict.fromkeys(cause for each in failures for cause in each.causes or (each.subject,))),
        version=case.version,
        usage=verdicts.usage + outcome.usage if outcome.run == run else verdicts.usage,
    )
    deps.runs.settle(run, row)
    return row
