"""Giving one outcome its verdicts."""

from dryline.deps import Deps
from dryline.llm.client import ChatModel, Meter
from dryline.llm.judge import JudgeRequest
from dryline.model.case import Case
from dryline.model.errors import Outage
from dryline.model.outcome import Outcome, Verdicts
from dryline.model.run import TrialRow
from dryline.model.team import Team
from dryline.verdicts.evidence import Evidence
from dryline.verdicts.trial import fault_in, verdicts_of


def judge(deps: Deps, team: Team, case: Case, outcome: Outcome, earlier: Verdicts | None = None) -> Verdicts:
    """A model is asked only about a rubric, and not if `earlier` already holds a usable answer to that question."""
    evidence = Evidence(outcome, team.locale)
    if not case.rubric or fault_in(evidence):
        return verdicts_of(case, evidence, None)
    request = JudgeRequest(case.rubric, evidence, team, ChatModel(deps, team.id, team.models.judge, "judge"))
    meter = Meter()
    known = earlier.opinion if earlier and earlier.opinion_key == request.key and earlier.said != "error" else None
    try:
        if known is None and deps.stopping.is_set():
            raise Outage("the run was interrupted before the judge was asked")
        verdicts = verdicts_of(case, evidence, known or request.ask(meter)).but(opinion_key=request.key)
    except Outage as error:
        verdicts = verdicts_of(case, evidence, None, str(error))
    return verdicts.but(usage=meter.usage)


def settle(deps: Deps, run: str, row: TrialRow, outcome: Outcome, verdicts: Verdicts) -> TrialRow:
    """Store the verdicts, then the row that points to them."""
    deps.trials.save_verdicts(outcome.id, run, verdicts)
    error = next((each.actual for each in verdicts.problems), None) if verdicts.status == "error" else None
    spent = verdicts.usage + outcome.usage if outcome.run == run else verdicts.usage
    row = row.but(status=verdicts.status, forbidden=verdicts.forbidden, error=error, usage=spent)
    deps.runs.settle(run, row)
    return row
