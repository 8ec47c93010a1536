"""Team: its runs, starting one, and its cases."""

from dryline.formats.http import Response
from dryline.model.base import JsonObject
from dryline.model.errors import DrylineError
from dryline.web.mistakes import parsed
from dryline.web.operations.cases import list_cases
from dryline.web.operations.runs import StartRun, list_runs, start_run
from dryline.web.operations.teams import get_team
from dryline.web.pages.visit import Visit

_RUNS_SHOWN = 15
_CASES_SHOWN = 100
_CHOICES = ("config", "suite", "cases", "baseline", "repeat", "mode", "failed_in")


def settings_of(visit: Visit) -> JsonObject:
    return {"timezone": "UTC", "configs": {}, "suites": {}, "default_config": ""} | get_team(*visit.scope).value


def show_runs(visit: Visit, refusal: DrylineError | None = None) -> Response:
    return visit.show(
        "team.html",
        refusal,
        settings=settings_of(visit),
        runs=list_runs(*visit.scope, cursor=visit.query.get("after"), limit=_RUNS_SHOWN),
        has_cases=bool(list_cases(*visit.scope, limit=1).items),
    )


def start(visit: Visit, **chosen: str) -> Response:
    try:
        request = parsed(StartRun.model_validate, {name: visit.typed(name) or None for name in _CHOICES} | chosen)
        return visit.go("runs", start_run(*visit.scope, request, visit.public_url).id)
    except DrylineError as refusal:
        return show_runs(visit, refusal)


def show_cases(visit: Visit) -> Response:
    return visit.show("cases.html", cases=list_cases(*visit.scope, cursor=visit.query.get("after"), limit=_CASES_SHOWN))
