"""Starting a run: everything that can be refused is refused here, before anything is spent."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from secrets import token_hex

from dryline.authoring.prepare import Prepared, missing_secrets, models_needed, obstacles, prepare
from dryline.authoring.voice import on_test_lines, voice_obstacles
from dryline.deps import Deps
from dryline.model.case import Caller, Case
from dryline.model.catalog import Catalog, refuse_all
from dryline.model.model_spec import ModelSpec
from dryline.model.run import Baseline, Run, RunRequest, Side, Subject
from dryline.model.trial import Mode
from dryline.platforms.callers import dialler_for
from dryline.platforms.callers.hamming import HammingDialler
from dryline.platforms.vendor_api import VendorApi
from dryline.runs.generation import sort_recipes
from dryline.runs.seats import vendor_lines
from dryline.runs.selection import criteria_of, select, suite_of


def new_run_id(now: float) -> str:
    return f"{datetime.fromtimestamp(now, UTC):%Y%m%d-%H%M%S}-{token_hex(4)}"


def plan_run(
    deps: Deps, catalog: Catalog, request: RunRequest, baseline: Baseline | None = None, public_url: str | None = None
) -> tuple[Run, list[Case]]:
    """A run for `Runs.create`, on snapshots of the team and its configs, so that later edits do not reach it."""
    cases, recipes = select(catalog, request)
    criteria = criteria_of(suite_of(catalog.team, request.suite), request)
    sides: dict[Side, Prepared] = {"candidate": prepare(deps, catalog, request.config)}
    if baseline and baseline.config:
        sides["baseline"] = prepare(deps, catalog, baseline.config)
    is_voice = request.mode == "voice"
    if is_voice:
        sides = {side: on_test_lines(deps, catalog, prepared) for side, prepared in sides.items()}
    generated = sort_recipes(deps, catalog, recipes, sides["candidate"])
    cases += generated.ready
    problems = list(obstacles(catalog, sides["candidate"], cases, request.mode))
    if not cases and not generated.order:
        problems += [f"{catalog.team.id}: no recipe applies, and an empty run proves nothing", *generated.skipped]
    expected = [*cases, _like_a_generated_case()] if generated.order else cases
    for prepared in sides.values():
        problems += missing_secrets(deps, prepared, expected, request.mode)
        if is_voice:
            problems += voice_obstacles(deps, catalog, prepared, expected)
        if criteria.max_cost:
            generator = {"generator": catalog.team.models.generator} if generated.needs_the_generator else {}
            problems += _missing_prices(models_needed(prepared, expected, request.mode) | generator)
            if criteria.unreported_cost is None:
                problems += _unreported_costs(prepared, expected, request.mode)
        if prepared.platform.needs_public_url and not public_url:
            problems.append(
                f"config {prepared.agent.config} runs on {prepared.agent.platform}, which must reach Dryline with its "
                "tool calls. Open a tunnel to --port, for example with `ngrok http 8700`, and pass the address that it "
                "prints as --public-url, or use --remote"
            )
    refuse_all(problems)
    if is_voice:
        refuse_all(why for prepared in sides.values() for why in _too_few_lines(deps, prepared, expected))
    now = deps.clock()
    run = Run(
        id=new_run_id(now),
        team=catalog.team.id,
        request=request,
        criteria=criteria,
        subjects={side: _snapshot(deps, prepared) for side, prepared in sides.items()},
        baseline=baseline,
        public_url=public_url,
        created_at=now,
        order=deps.snapshots.put(generated.order) if generated.order else None,
    )
    return run, cases


def _like_a_generated_case() -> Case:
    """Stands in for cases still to be compiled, each of which will need a caller model and a judge."""
    return Case(id="generated", caller=Caller(goal="any"), rubric=["any"])


def _too_few_lines(deps: Deps, prepared: Prepared, cases: Sequence[Case]) -> Iterator[str]:
    """A call that can never have its lines would wait for ever."""
    team = prepared.team
    needs = {need for case in cases for need in vendor_lines(prepared.agent.platform, team, case).items()}
    for vendor, lines in needs:
        if VendorApi(deps, vendor, team.id).concurrency < lines:
            yield f"{vendor.prefix}_CONCURRENCY must be at least {lines}: each end of a test call takes a line"


def _unreported_costs(prepared: Prepared, cases: Sequence[Case], mode: Mode) -> Iterator[str]:
    """A vendor does not tell what it charges for playing the caller, unless the caller is an assistant of ours."""
    for case in cases:
        if mode == "voice":
            dialler = dialler_for(prepared.team, case)
            vendor = dialler.vendor if dialler is HammingDialler else None
        else:
            vendor = prepared.platform.vendor if prepared.platform.plays_caller(case, prepared.agent) else None
        if vendor:
            yield (
                f"a cost ceiling needs a suite with 'unreported_cost', in USD a trial: {vendor.name} does not report "
                "the cost of a conversation in which it plays the caller"
            )


def _missing_prices(models: Mapping[str, ModelSpec]) -> Iterator[str]:
    for role, spec in models.items():
        if spec.price is None:
            yield f"a cost ceiling needs a 'price' for the {role} model, {spec.name}: {{input: USD, output: USD}}"


def _snapshot(deps: Deps, prepared: Prepared) -> Subject:
    return Subject(
        config=prepared.agent.config,
        platform=prepared.agent.platform,
        team_snapshot=deps.snapshots.put(prepared.team),
        agent_snapshot=deps.snapshots.put(prepared.agent),
    )
