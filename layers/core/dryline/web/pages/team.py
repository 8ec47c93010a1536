"""Teams: how each stands, a team's runs and cases, and starting a run."""

from dryline.errors import DrylineError
from dryline.formats.http import Response
from dryline.model.base import JsonObject
from dryline.model.validation import parsed
from dryline.operations.cases import list_cases
from dryline.operations.runs import StartRun, get_fleet, list_runs, start_run
from dryline.operations.teams import get_team
from dryline.web.pages.request import PageRequest

_RUNS_SHOWN = 15
_CASES_SHOWN = 100
_CHOICES = ("config", "suite", "cases", "baseline", "repeat", "mode", "failed_in")


def show_fleet(page: PageRequest) -> Response:
    return page.show("teams.html", fleet=get_fleet(page.scope[0]))


def settings_of(page: PageRequest) -> JsonObject:
    return {"timezone": "UTC", "configs": {}, "suites": {}, "default_config": ""} | get_team(*page.scope).value


def show_runs(page: PageRequest, refusal: DrylineError | None = None) -> Response:
    return page.show(
        "team.html",
        refusal,
        settings=settings_of(page),
        runs=list_runs(*page.scope, cursor=page.query.get("after"), limit=_RUNS_SHOWN),
        has_cases=bool(list_cases(*page.scope, limit=1).items),
    )


def start(page: PageRequest, **chosen: str) -> Response:
    try:
        request = parsed(StartRun.model_validate, {name: page.typed(name) or None for name in _CHOICES} | chosen)
        return page.go("runs", start_run(*page.scope, request).id)
    except DrylineError as refusal:
        return show_runs(page, refusal)


def show_cases(page: PageRequest) -> Response:
    return page.show("cases.html", cases=list_cases(*page.scope, cursor=page.query.get("after"), limit=_CASES_SHOWN))
