"""What every platform does alike with an agent that has several members."""

from collections.abc import Iterator, Mapping

from dryline.model.case import Case
from dryline.model.config import Agent
from dryline.model.errors import suggestion


def joined_prompt(prompts: Mapping[str, str]) -> str:
    """One text for all members, so that a change to any of them changes the hash."""
    if len(prompts) == 1:
        return next(iter(prompts.values()))
    return "\n\n".join(f"# {name}\n\n{prompt}" for name, prompt in prompts.items())


def member_named(agent: Agent, name: str) -> str | None:
    return next((each for each in agent.members if each.casefold() == name.casefold()), None)


def first_member(case: Case, agent: Agent) -> str:
    return member_named(agent, case.context.start_at or "") or next(iter(agent.members))


def squad_objections(case: Case, agent: Agent) -> Iterator[str]:
    if len(agent.members) < 2 and any(check.handed_off for check in case.checks):
        yield f"config {agent.config} has no squad to hand off within"
        return
    for name in (case.context.start_at, *(check.handed_off for check in case.checks)):
        if isinstance(name, str) and member_named(agent, name) is None:
            yield f"config {agent.config} has no squad member '{name}'. {suggestion(name, agent.members)}"
