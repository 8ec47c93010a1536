"""Starting a run: everything that can be refused is refused here, before anything is spent."""

from collections.abc import Iterator, Mapping, Sequence

from dryline.authoring.load_config import (
    LoadedConfig,
    missing_secrets,
    mode_problems,
    models_needed,
    run_problems,
)
from dryline.authoring.variants import load_variant
from dryline.checks.base import Setup
from dryline.checks.lint import check_objections
from dryline.deps import Deps
from dryline.errors import Outage
from dryline.model.bundle import TeamBundle
from dryline.model.case import Caller, Case
from dryline.model.config import ModelSpec
from dryline.model.run import Baseline, Run, RunRequest, Side, Subject
from dryline.model.suite import Criteria
from dryline.model.trial import Mode
from dryline.model.validation import raise_problems
from dryline.model.variant import Variant
from dryline.platforms.base import platform_named
from dryline.platforms.vendor_api import VendorApi
from dryline.runs.baselines import already_passed, resolve_baseline
from dryline.runs.generation import select_recipes
from dryline.runs.seats import vendor_lines
from dryline.runs.selection import criteria_of, select, suite_of
from dryline.store.records import new_id
from dryline.voice.callers import HammingDialler, dialler_for
from dryline.voice.dialling import on_test_lines, voice_problems


def start_run(
    deps: Deps,
    bundle: TeamBundle,
    request: RunRequest,
    baseline: str | Baseline | None = None,
    public_url: str | None = None,
    variants: Mapping[Side, Variant] | None = None,
    **origin: str | None,
) -> Run:
    """Plan a run, store it and set it going. A trigger gives the run's `id`, `trigger` and `reference` as `origin`."""
    compared = resolve_baseline(deps, bundle.team, baseline, request)
    run, cases = plan_run(deps, bundle, request, compared, public_url, variants)
    if any(platform_named(each.platform).calls_back for each in run.subjects.values()):
        run = run.replace(public_url=deps.expose() or public_url)
    deps.runs.create(run := run.replace(**origin), cases)
    try:
        deps.execute(run.id)
    except Outage:
        if (
            "trigger" not in origin
        ):  # It may have started, and whoever is told that it failed will start another. A trigger retries.
            deps.runs.stop(run.id, "the run could not be started")
        raise
    return run


def plan_run(
    deps: Deps,
    bundle: TeamBundle,
    request: RunRequest,
    baseline: Baseline | None = None,
    public_url: str | None = None,
    variants: Mapping[Side, Variant] | None = None,
) -> tuple[Run, list[Case]]:
    """A run for `Runs.create`, on snapshots of the team and its configs, so that later edits do not reach it."""
    cases, recipes = select(bundle, request)
    criteria = criteria_of(suite_of(bundle.team, request.suite), request)
    variants = variants or {}
    sides: dict[Side, LoadedConfig] = {
        "candidate": load_variant(deps, bundle, request.config, variants.get("candidate"))
    }
    if baseline and baseline.config:
        sides["baseline"] = load_variant(deps, bundle, baseline.config, variants.get("baseline"))
    is_voice = request.mode == "voice"
    if is_voice:
        sides = {side: on_test_lines(deps, bundle, loaded) for side, loaded in sides.items()}
    generated = select_recipes(deps, bundle, recipes, sides["candidate"])
    cases += generated.ready
    other_mode = for_other_modes(cases, sides["candidate"], request.mode) if request.skip_other_modes else set()
    cases = [case for case in cases if case.id not in other_mode]
    problems = list(run_problems(bundle, sides["candidate"], cases, request.mode))
    if not cases and not generated.pending_recipes:
        problems += [f"{bundle.team.id}: no recipe applies, and an empty run proves nothing", *generated.skipped]
    expected = [*cases, like_a_generated_case()] if generated.pending_recipes else cases
    for loaded in sides.values():
        problems += missing_secrets(deps, loaded, expected, request.mode)
        problems += mode_problems(bundle, loaded, cases, request.mode, criteria.audio)
        if is_voice:
            problems += voice_problems(deps, bundle, loaded, expected)
        if criteria.max_cost:
            generator = {"generator": bundle.team.models.generator} if generated.needs_the_generator else {}
            problems += [*ceiling_problems(loaded, expected, request.mode, criteria), *_missing_prices(generator)]
        if loaded.platform.calls_back and not (public_url or loaded.platform.is_on_loopback(loaded.agent)):
            problems.append(
                f"config {loaded.agent.config} runs on {loaded.agent.platform}, which must reach Dryline with its "
                "tool calls. Open a tunnel to --port, for example with `ngrok http 8700`, and pass the address that it "
                "prints as --public-url, or use --remote"
            )
    raise_problems(problems)
    if is_voice:
        raise_problems(why for loaded in sides.values() for why in _too_few_lines(deps, loaded, expected))
    now, subjects = deps.clock(), {side: snapshot_of(deps, loaded) for side, loaded in sides.items()}
    for side in subjects.keys() - variants.keys():
        subjects[side] = subjects[side].replace(identity=bundle.team.identity(subjects[side].config))
    is_all_in_view = not sides["candidate"].platform.runs_unseen_code
    unchanged = (
        already_passed(deps, bundle.team.id, subjects["candidate"], cases, request, criteria)
        if request.changed and is_all_in_view
        else {}
    )
    run = Run(
        id=new_id(now),
        team=bundle.team.id,
        request=request,
        criteria=criteria,
        subjects=subjects,
        unchanged=[*unchanged],
        other_mode=sorted(other_mode),
        baseline=baseline,
        public_url=public_url,
        created_at=now,
        pending_recipes=deps.snapshots.put(generated.pending_recipes) if generated.pending_recipes else None,
    )
    return run, [case for case in cases if case.id not in unchanged]


def for_other_modes(cases: Sequence[Case], loaded: LoadedConfig, mode: Mode) -> set[str]:
    """The cases to leave out. If that would be all of them it is none, so that the refusal says why."""

    def fits(case: Case, held_by: Mode) -> bool:
        return not any(check_objections(Setup(case, loaded.team, loaded.agent, held_by)))

    found = {case.id for case in cases if not fits(case, mode) and fits(case, "voice")}
    return found if len(found) < len(cases) else set()


def like_a_generated_case() -> Case:
    """Stands in for cases still to be compiled, each of which will need a caller model and a judge."""
    return Case(id="generated", caller=Caller(goal="any"), rubric=["any"])


def _too_few_lines(deps: Deps, loaded: LoadedConfig, cases: Sequence[Case]) -> Iterator[str]:
    """Why a call could never have its lines, for which it would wait for ever."""
    team = loaded.team
    needs = {need for case in cases for need in vendor_lines(loaded.agent.platform, team, case).items()}
    for vendor, lines in needs:
        if VendorApi(deps, vendor, team.id).concurrency < lines:
            yield f"{vendor.prefix}_CONCURRENCY must be at least {lines}: each end of a test call takes a line"


def ceiling_problems(loaded: LoadedConfig, cases: Sequence[Case], mode: Mode, criteria: Criteria) -> Iterator[str]:
    """Why the cost of these cases could not be counted."""
    yield from _missing_prices(models_needed(loaded, cases, mode))
    if criteria.unreported_cost is None:
        yield from _unreported_costs(loaded, cases, mode)


def _unreported_costs(loaded: LoadedConfig, cases: Sequence[Case], mode: Mode) -> Iterator[str]:
    """Why a ceiling cannot hold: a vendor does not tell what it charges for playing the caller."""
    if not loaded.platform.reports_cost:
        yield (
            "a cost ceiling needs a suite with 'unreported_cost', in USD a trial: Dryline cannot see what the agent's "
            "own model costs. To count only the caller and the judge, set it to 0"
        )
    for case in cases:
        if mode == "voice":
            dialler = dialler_for(loaded.team, case)
            vendor = dialler.vendor if dialler is HammingDialler else None
        else:
            vendor = (
                loaded.platform.vendor if mode == "chat" and loaded.platform.plays_caller(case, loaded.agent) else None
            )
        if vendor:
            yield (
                f"a cost ceiling needs a suite with 'unreported_cost', in USD a trial: {vendor.name} does not report "
                "the cost of a conversation in which it plays the caller"
            )


def _missing_prices(models: Mapping[str, ModelSpec]) -> Iterator[str]:
    for role, spec in models.items():
        if spec.price is None:
            yield f"a cost ceiling needs a 'price' for the {role} model, {spec.name}: {{input: USD, output: USD}}"


def snapshot_of(deps: Deps, loaded: LoadedConfig) -> Subject:
    return Subject(
        config=loaded.agent.config,
        platform=loaded.agent.platform,
        team_snapshot=deps.snapshots.put(loaded.team),
        agent_snapshot=deps.snapshots.put(loaded.agent),
    )
