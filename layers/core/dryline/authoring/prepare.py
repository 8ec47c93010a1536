"""Resolving a config, and finding what would stop cases from running on it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from dryline.deps import Deps
from dryline.llm.client import ChatModel
from dryline.model.case import Case
from dryline.model.catalog import Catalog, refuse_all, validated
from dryline.model.config import Agent
from dryline.model.errors import BadInput
from dryline.model.model_spec import ModelSpec
from dryline.model.team import Team
from dryline.model.trial import Mode
from dryline.platforms.base import Platform
from dryline.platforms.registry import platform_named
from dryline.platforms.vendor_api import VendorApi


@dataclass(frozen=True)
class Prepared:
    platform: Platform
    agent: Agent
    team: Team
    """With the config's tools, and without its configs: all that a trial needs to know of the team."""


def prepare(deps: Deps, catalog: Catalog, config: str | None) -> Prepared:
    name = catalog.team.config_name(config)
    platform = platform_named(catalog.team.config(name).platform)
    try:
        agent = platform.load(deps, catalog.team, name)
    except BadInput as error:
        place = catalog.place(None, ("configs", name))
        raise BadInput("\n".join(f"{place}: {line}" for line in str(error).splitlines())) from None
    refuse_all(f"{catalog.place(None, where)}: {why}" for where, why in catalog.team.sandboxes_among(agent.tools))
    team = validated(Team, catalog.team.with_tools(agent.tools), lambda where: catalog.place(None, where))
    return Prepared(platform, agent, for_trials(team))


def for_trials(team: Team) -> Team:
    return team.but(configs={}, default_config=None, suites={}, schedules=[])


def obstacles(catalog: Catalog, prepared: Prepared, cases: Sequence[Case], mode: Mode) -> Iterator[str]:
    for where, why in prepared.team.mistakes_in_defaults():
        yield f"{catalog.place(None, where)}: {why}"
    for case in cases:
        for where, why in prepared.team.mistakes_in(case):
            yield f"{catalog.place(case.id, where)}: {why}"
        for why in prepared.platform.objections(case, prepared.agent):
            yield f"{catalog.place(case.id, ())}: {why}"
        for index, check in enumerate(case.checks):
            if check.post_call and mode == "chat":
                place = catalog.place(case.id, ("checks", index))
                yield f"{place}: only a --voice run has post-call fields. Choose other cases with --tag or --suite"


def models_needed(prepared: Prepared, cases: Sequence[Case], mode: Mode) -> dict[str, ModelSpec]:
    needed = {"agent": prepared.agent.model} if prepared.agent.model else {}
    improvised = (case for case in cases if case.caller and case.caller.goal)
    if mode == "chat" and not all(prepared.platform.plays_caller(case, prepared.agent) for case in improvised):
        needed["caller"] = prepared.team.models.caller
    if any(case.rubric for case in cases):
        needed["judge"] = prepared.team.models.judge
    return needed


def missing_secrets(deps: Deps, prepared: Prepared, cases: Sequence[Case], mode: Mode = "chat") -> Iterator[str]:
    team = prepared.team
    if prepared.platform.vendor:
        try:
            VendorApi(deps, prepared.platform.vendor, team.id)
        except BadInput as error:
            yield str(error)
    for role, spec in models_needed(prepared, cases, mode).items():
        try:
            ChatModel(deps, team.id, spec, role)
        except BadInput as error:
            yield str(error)
    for name, tool in team.tools.items():
        target = team.sandbox(name) or (team.production(name) if tool.kind == "read" else None)
        try:
            deps.secrets.expand_all(team.id, target.headers if target else {})
        except BadInput as error:
            yield str(error)
