"""Starting a run: everything that can be refused is refused here, before anything is spent."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from secrets import token_hex

from dryline.authoring.prepare import Prepared, missing_secrets, models_needed, obstacles, prepare
from dryline.deps import Deps
from dryline.model.case import Case
from dryline.model.catalog import Catalog, refuse_all
from dryline.model.run import Baseline, Run, RunRequest, Side, Subject
from dryline.runs.selection import criteria_of, select, suite_of


def new_run_id(now: float) -> str:
    return f"{datetime.fromtimestamp(now, UTC):%Y%m%d-%H%M%S}-{token_hex(4)}"


def plan_run(
    deps: Deps, catalog: Catalog, request: RunRequest, baseline: Baseline | None = None, public_url: str | None = None
) -> tuple[Run, list[Case]]:
    """A run for `Runs.create`, on snapshots of the team and its configs, so that later edits do not reach it."""
    cases = select(catalog, request)
    criteria = criteria_of(suite_of(catalog.team, request.suite), request)
    sides: dict[Side, Prepared] = {"candidate": prepare(deps, catalog, request.config)}
    if baseline and baseline.config:
        sides["baseline"] = prepare(deps, catalog, baseline.config)
    problems = list(obstacles(catalog, sides["candidate"], cases, request.mode))
    for prepared in sides.values():
        problems += missing_secrets(deps, prepared, cases)
        if criteria.max_cost:
            problems += _missing_prices(prepared, cases)
    refuse_all(problems)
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
    )
    return run, cases


def _missing_prices(prepared: Prepared, cases: Sequence[Case]) -> Iterator[str]:
    for role, spec in models_needed(prepared, cases).items():
        if spec.price is None:
            yield f"a cost ceiling needs a 'price' for the {role} model, {spec.name}: {{input: USD, output: USD}}"


def _snapshot(deps: Deps, prepared: Prepared) -> Subject:
    return Subject(
        config=prepared.agent.config,
        platform=prepared.agent.platform,
        team_snapshot=deps.snapshots.put(prepared.team),
        agent_snapshot=deps.snapshots.put(prepared.agent),
    )
