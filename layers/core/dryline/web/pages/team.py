"""Teams: how each stands, a team's runs, and starting a run."""

from dryline.errors import BadInput, DrylineError
from dryline.formats.http import Response
from dryline.model.base import JsonObject
from dryline.model.team import LONGEST_TITLE
from dryline.model.validation import parsed
from dryline.operations.access import require
from dryline.operations.runs import StartRun, list_runs, start_run
from dryline.operations.status import get_fleet, get_status
from dryline.operations.teams import change_team, get_team
from dryline.web.pages.request import PageRequest

_RUNS_SHOWN = 15
_CHOICES = ("config", "suite", "baseline", "repeat", "mode", "failed_in")


def show_fleet(page: PageRequest) -> Response:
    return page.show("teams.html", fleet=get_fleet(page.scope[0]))


def settings_of(page: PageRequest) -> JsonObject:
    settings: JsonObject = {"timezone": "UTC", "configs": {}, "suites": {}, "tools": {}}
    return settings | get_team(*page.scope).value | {"default_config": page.written.live_config or ""}


def show_runs(page: PageRequest, refusal: DrylineError | None = None) -> Response:
    return page.show(
        "team.html",
        refusal,
        settings=settings_of(page),
        runs=list_runs(*page.scope, cursor=page.query.get("after"), limit=_RUNS_SHOWN),
        standing=get_status(*page.scope),
    )


def checked_title(page: PageRequest, title: str) -> str:
    if not 0 < len(title) <= LONGEST_TITLE:
        raise BadInput(f"give the business’s name, in at most {LONGEST_TITLE} characters")
    others = (team.title or team.id for team in page.deps.teams.after() if team.id != page.team)
    if title.casefold() in map(str.casefold, others):
        raise BadInput(f"there is already a team called {title}")
    return title


def retitle(page: PageRequest) -> Response:
    require(page.key, "admin")
    title = checked_title(page, page.typed("title"))
    change_team(*page.scope, {"title": title}, version=get_team(*page.scope).version)
    return page.go(done="renamed")


def started(page: PageRequest, **chosen: object) -> Response:
    typed = {name: page.typed(name) or None for name in _CHOICES}
    request = parsed(StartRun.model_validate, typed | {"skip_other_modes": True} | chosen)
    return page.go("runs", start_run(*page.scope, request).id)


def start(page: PageRequest, **chosen: object) -> Response:
    try:
        return started(page, **chosen)
    except DrylineError as refusal:
        return show_runs(page, refusal)
