"""Which cases a run holds, and by what criteria."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from dryline.authoring.recipes import recipes_named, recipes_of
from dryline.errors import BadInput, NotFound, suggestion
from dryline.model.bundle import TeamBundle
from dryline.model.case import Case
from dryline.model.recipe import Recipe, case_id_of
from dryline.model.run import RunRequest
from dryline.model.suite import Criteria, Suite
from dryline.model.team import Team

type TagsById = Mapping[str, Sequence[str]]


class Selection(NamedTuple):
    cases: list[Case]
    """To be run as they stand."""
    recipes: list[Recipe]
    """Their cases may be missing or out of date."""


def suite_of(team: Team, name: str | None) -> Suite:
    if name is not None and name not in team.suites:
        raise NotFound(f"{team.id} has no suite '{name}'. {suggestion(name, team.suites)}")
    return team.suites[name] if name else Suite()


def criteria_of(suite: Suite, request: RunRequest) -> Criteria:
    return Criteria(
        repeat=request.repeat or suite.repeat,
        pass_rate=suite.pass_rate,
        max_cost=request.max_cost or suite.max_cost,
        unreported_cost=suite.unreported_cost,
        audio=suite.audio,
    )


def select(bundle: TeamBundle, request: RunRequest) -> Selection:
    """The suite's cases, narrowed to those that the request names or tags."""
    among, recipes = _in_suite(bundle, suite_of(bundle.team, request.suite))
    ids = _named_or_tagged(bundle, among, request.cases, request.tags)
    if not ids:
        hint = "" if bundle.cases else ". Write a case, or have `dryline generate` write a suite"
        raise BadInput(f"{bundle.team.id}: no case was selected, and an empty run proves nothing{hint}")
    # However it was selected, a generated case must not go on expecting last month's fee.
    known = cache(lambda: recipes_of(bundle))
    for case in (bundle.cases[name] for name in ids if name not in recipes):
        made_by = case.origin.recipe if case.origin else ""
        if case.id == case_id_of(made_by) and not bundle.edited(case) and (found := known().get(made_by)):
            recipes[case.id] = found
    return Selection(
        [bundle.cases[name] for name in ids if name not in recipes], [recipes[name] for name in ids if name in recipes]
    )


def broken_suites(bundle: TeamBundle) -> Iterator[str]:
    for name, suite in bundle.team.suites.items():
        try:
            _in_suite(bundle, suite)
        except NotFound as error:
            yield f"{bundle.place(None, ('suites', name))}: {error}"


def _in_suite(bundle: TeamBundle, suite: Suite) -> tuple[TagsById, dict[str, Recipe]]:
    """The suite's cases, whether or not they exist yet, and the recipe behind each that it asks for by recipe."""
    written = {case.id: case.tags for case in bundle.cases.values()}
    recipes = {each.case_id: each for each in recipes_named(bundle, suite.recipes)} if suite.recipes else {}
    only_recipes = recipes and not suite.cases and not suite.tags
    ids = [] if only_recipes else _named_or_tagged(bundle, written, suite.cases, suite.tags)
    among = {name: written[name] for name in ids}
    return among | {name: written.get(name, recipe.case_tags) for name, recipe in recipes.items()}, recipes


def _named_or_tagged(bundle: TeamBundle, among: TagsById, names: list[str], tags: list[str]) -> list[str]:
    """The cases with these ids or tags. One that fits nothing is refused: a typo must not shrink the run."""
    team = bundle.team.id
    known_tags = {tag.casefold() for each in among.values() for tag in each}
    within = "" if among.keys() == bundle.cases.keys() else " in this suite"
    for name in names:
        if name not in among:
            raise NotFound(f"{team} has no case '{name}'{within}. {suggestion(name, among)}")
    for tag in tags:
        if tag.casefold() not in known_tags:
            raise NotFound(f"{team} has no case tagged '{tag}'{within}. {suggestion(tag, known_tags)}")
    if not names and not tags:
        return list(among)
    named, tagged = set(names), {tag.casefold() for tag in tags}
    return [name for name, own in among.items() if name in named or any(tag.casefold() in tagged for tag in own)]
