"""Trial: the conversation, with the failing spot marked."""

from dryline.formats.http import Response
from dryline.model.errors import Conflict
from dryline.model.run import CaseResult
from dryline.web.operations.results import get_outcome, get_report
from dryline.web.pages.visit import Visit

_NEIGHBOURS = 12


def show(visit: Visit, run: str, trial: str) -> Response:
    evidence = get_outcome(*visit.scope, run, trial)
    case = _result_of(visit, run, evidence.outcome.case)
    rows = case.trials if case else []
    position = next((index for index, row in enumerate(rows) if row.trial == trial), 0)
    return visit.show(
        "trial.html",
        run=run,
        case=case,
        outcome=evidence.outcome,
        verdicts=evidence.verdicts,
        neighbours=rows[max(position - _NEIGHBOURS, 0) : position + _NEIGHBOURS],
    )


def _result_of(visit: Visit, run: str, case: str) -> CaseResult | None:
    try:
        return next((each for each in get_report(*visit.scope, run).result.cases if each.id == case), None)
    except Conflict:  # The run is still going.
        return None
