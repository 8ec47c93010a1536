"""Trial: the conversation, with the failing spot marked."""

from dryline.errors import Conflict
from dryline.formats.http import Response
from dryline.model.run import CaseResult
from dryline.operations.results import get_outcome, get_report
from dryline.web.pages.request import PageRequest

_NEIGHBOURS = 12


def show(page: PageRequest, run: str, trial: str) -> Response:
    evidence = get_outcome(*page.scope, run, trial)
    case = _result_of(page, run, evidence.outcome.case)
    rows = case.trials if case else []
    position = next((index for index, row in enumerate(rows) if row.trial == trial), 0)
    return page.show(
        "trial.html",
        run=run,
        case=case,
        outcome=evidence.outcome,
        verdicts=evidence.verdicts,
        neighbours=rows[max(position - _NEIGHBOURS, 0) : position + _NEIGHBOURS],
    )


def _result_of(page: PageRequest, run: str, case: str) -> CaseResult | None:
    try:
        return next((each for each in get_report(*page.scope, run).result.cases if each.id == case), None)
    except Conflict:  # The run is still going.
        return None
