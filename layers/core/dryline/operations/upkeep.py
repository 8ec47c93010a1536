"""Edits that keep a team runnable: what `check` would say of a case or a suite, and suites that follow their cases."""

from collections.abc import Iterator, Mapping
from contextlib import suppress

from dryline.authoring.load_config import LoadedConfig
from dryline.authoring.recipes import recipes_named
from dryline.checks.base import Setup
from dryline.checks.lint import case_mistakes, check_objections, impossible_checks, unused_mocks
from dryline.deps import Deps
from dryline.errors import BadInput, Conflict, DrylineError, suggestion
from dryline.model.base import Location
from dryline.model.bundle import TeamBundle
from dryline.model.case import Case
from dryline.model.run import RunRequest
from dryline.model.suite import Suite
from dryline.model.team import Team
from dryline.operations.base import Context, operation
from dryline.operations.teams import LoadedConfigs, change_team
from dryline.runs.selection import select
from dryline.runs.start import ceiling_problems, like_a_generated_case
from dryline.store.case_index import CaseLine
from dryline.store.versions import versioned

type Mistakes = list[tuple[Location, str]]


def _readable_configs(deps: Deps, team: Team) -> Iterator[LoadedConfig]:
    for name in sorted(team.configs, key=lambda name: name != team.live_config):
        with suppress(DrylineError):
            yield deps.shared(LoadedConfigs).of(team, name)


@operation(None, role="editor")
def lint_case(ctx: Context, team: str, case: Case) -> Mistakes:
    """Why a case could not work on the live config. Nothing, if it could on any config."""

    def mistakes(loaded: LoadedConfig) -> Mistakes:
        # As in `check`, what needs a phone call is left to the run.
        setup = Setup(case, loaded.team, loaded.agent, "voice")
        found: Mistakes = [(("context", "start_at"), why) for why in loaded.agent.missing_member(case.context.start_at)]
        found = found or [(("context", "variables"), why) for why in loaded.platform.objections(case, loaded.agent)]
        found += [*case_mistakes(case, loaded.team), *check_objections(setup)]
        return found or [*unused_mocks(case, loaded.team), *impossible_checks(Setup(case, loaded.team, loaded.agent))]

    first: Mistakes = []
    for loaded in _readable_configs(ctx.deps, ctx.deps.teams.get(team)):
        if not (found := mistakes(loaded)):
            return []
        first = first or found
    return first


@operation(None, role="editor")
def lint_suite(ctx: Context, team: str, suite: Suite) -> Mistakes:
    """Why a run of this suite would be refused."""
    deps, settings = ctx.deps, ctx.deps.teams.get(team)
    lines = deps.teams.case_lines(team)
    tags = _tags_of(lines)
    found: Mistakes = [
        (("cases",), f"there is no case '{name}'. {suggestion(name, lines)}")
        for name in suite.cases
        if name not in lines
    ]
    found += [
        (("tags",), f"no case has the tag '{tag}'. {suggestion(tag, tags)}")
        for tag in suite.tags
        if tag.casefold() not in tags
    ]
    try:
        recipes_named(TeamBundle(settings, {}, recipes=lambda: deps.teams.recipes(team)), suite.recipes)
    except BadInput as error:
        found.append((("recipes",), str(error)))
    if suite.max_cost and not found:
        found += [(("max_cost",), why) for why in _cannot_count_cost(deps, team, suite)]
    return found


def _cannot_count_cost(deps: Deps, team: str, suite: Suite) -> list[str]:
    bundle = deps.teams.bundle(team)
    bundle.team = bundle.team.replace(suites={"new": suite})
    if (loaded := next(_readable_configs(deps, deps.teams.get(team)), None)) is None:
        return []
    try:
        cases, recipes = select(bundle, RunRequest(suite="new"))
    except BadInput:  # It has no cases yet.
        cases, recipes = [], []
    mode = loaded.platform.usual_mode
    expected = [*cases, *[like_a_generated_case()] * bool(recipes)]
    return [*dict.fromkeys(ceiling_problems(loaded, expected, mode, suite))]


def _tags_of(lines: Mapping[str, CaseLine]) -> set[str]:
    return {tag.casefold() for line in lines.values() for tag in line.tags}


def suites_after(team: Team, lines: Mapping[str, CaseLine], renamed: Mapping[str, str]) -> dict[str, Suite | None]:
    """The suites that would change if these were the team's cases. None stands for one that would be left empty."""
    tags, changed = _tags_of(lines), dict[str, Suite | None]()
    for name, suite in team.suites.items():
        cases = [renamed.get(case, case) for case in suite.cases]
        after = suite.replace(
            cases=[case for case in cases if case in lines], tags=[tag for tag in suite.tags if tag.casefold() in tags]
        )
        if after != suite:  # With no case, tag or recipe, it would mean every case.
            changed[name] = after if after.cases or after.tags or after.recipes else None
    return changed


@operation(None, role="viewer")
def suites_affected(ctx: Context, team: str, case: str, *, becomes: Case | None = None) -> dict[str, Suite | None]:
    """What deleting a case, or changing it, would do to the suites that can be run now."""
    settings = ctx.deps.teams.as_written(team)
    if not any(suite.cases or suite.tags for suite in settings.suites.values()):
        return {}
    lines = ctx.deps.teams.case_lines(team)
    already = suites_after(settings, lines, {})
    lines.pop(case, None)
    lines |= {becomes.id: CaseLine.of(becomes)} if becomes else {}
    affected = suites_after(settings, lines, {case: becomes.id} if becomes else {})
    return {name: suite for name, suite in affected.items() if name not in already or already[name] != suite}


@operation(None, role="editor")
def mend_suites(ctx: Context, team: str, *, renamed: dict[str, str] | None = None) -> None:
    """Take the cases and tags that are gone out of the suites, where that leaves them something."""
    while True:
        settings = ctx.deps.teams.as_written(team)
        if not any(suite.cases or suite.tags for suite in settings.suites.values()):
            return
        after = suites_after(settings, ctx.deps.teams.case_lines(team), renamed or {})
        with suppress(Conflict):
            if suites := {name: suite.as_written() for name, suite in after.items() if suite}:
                change_team(ctx, team, {"suites": suites}, version=versioned(settings).version)
            return
