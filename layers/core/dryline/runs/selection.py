"""Which cases a run holds, and by what criteria."""

from collections.abc import Iterator

from dryline.model.case import Case
from dryline.model.catalog import Catalog
from dryline.model.errors import BadInput, NotFound, suggestion
from dryline.model.run import RunRequest
from dryline.model.suite import Criteria, Suite
from dryline.model.team import Team


def suite_of(team: Team, name: str | None) -> Suite:
    if name is not None and name not in team.suites:
        raise NotFound(f"{team.id} has no suite '{name}'. {suggestion(name, team.suites)}")
    return team.suites[name] if name else Suite()


def criteria_of(suite: Suite, request: RunRequest) -> Criteria:
    return Criteria(
        repeat=request.repeat or suite.repeat, pass_rate=suite.pass_rate, max_cost=request.max_cost or suite.max_cost
    )


def select(catalog: Catalog, request: RunRequest) -> list[Case]:
    """The suite's cases, narrowed to those that the request names or tags."""
    suite = suite_of(catalog.team, request.suite)
    cases = _named_or_tagged(catalog, list(catalog.cases.values()), suite.cases, suite.tags)
    cases = _named_or_tagged(catalog, cases, request.cases, request.tags)
    if not cases:
        raise BadInput(f"{catalog.team.id}: no case was selected, and an empty run proves nothing")
    return cases


def broken_suites(catalog: Catalog) -> Iterator[str]:
    for name, suite in catalog.team.suites.items():
        try:
            _named_or_tagged(catalog, list(catalog.cases.values()), suite.cases, suite.tags)
        except NotFound as error:
            yield f"{catalog.place(None, ('suites', name))}: {error}"


def _named_or_tagged(catalog: Catalog, among: list[Case], names: list[str], tags: list[str]) -> list[Case]:
    """A name or tag that fits nothing is refused: a typo must not shrink the run in silence."""
    team, ids = catalog.team.id, {case.id for case in among}
    known_tags = {tag.casefold() for case in among for tag in case.tags}
    within = "" if len(among) == len(catalog.cases) else " in this suite"
    for name in names:
        if name not in ids:
            raise NotFound(f"{team} has no case '{name}'{within}. {suggestion(name, ids)}")
    for tag in tags:
        if tag.casefold() not in known_tags:
            raise NotFound(f"{team} has no case tagged '{tag}'{within}. {suggestion(tag, known_tags)}")
    if not names and not tags:
        return among
    named, tagged = set(names), {tag.casefold() for tag in tags}
    return [case for case in among if case.id in named or any(tag.casefold() in tagged for tag in case.tags)]
