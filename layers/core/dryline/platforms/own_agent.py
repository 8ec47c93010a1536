"""What the platforms for a team's own agent share: the context that it is given, its replies and its failures."""

import re
from abc import abstractmethod
from collections.abc import Callable, Iterator
from traceback import extract_tb
from typing import Any, ClassVar, NamedTuple

from pydantic import Field

from dryline.deps import Deps
from dryline.dispatch.trials import lost_call
from dryline.errors import AgentFault, DrylineError, Outage
from dryline.formats.messages import openai_messages, timeline_of
from dryline.model import limits
from dryline.model.base import JsonObject, refuse
from dryline.model.case import Case
from dryline.model.config import Agent, Config
from dryline.model.outcome import Attempt, Event, Usage
from dryline.model.team import Team
from dryline.model.tools import endpoint
from dryline.model.values import brief
from dryline.platforms.base import Platform, Settings
from dryline.platforms.session import Session, note_ending
from dryline.platforms.variables import caller_of, filled, filled_prompt, moment_of, unfilled_variables, variables_of

_SERVICE_DOWN = re.compile(
    r"Connect|Disconnect|RemoteProtocol|^ReadError|RateLimit|Authentication|APITimeout|ReadTimeout"
)
_NOT_THEIRS = re.compile(r"site-packages|[/\\]dryline[/\\](?:guard|threads|platforms)|[/\\]lib[/\\]python|^<")


class OwnAgentSettings(Settings):
    timeout_seconds: float = Field(60, gt=0, le=300, description="How long the agent may take over one turn.")


class OwnAgent(Platform):
    """An agent that the team runs itself, with its own model."""

    takes_history = True
    reports_cost = False
    runs_unseen_code = True
    cannot_apply: ClassVar[tuple[str, ...]] = ("model", "tools", "member", "definition")

    def read_settings(self, config: Config) -> Settings:
        why = f"this does not apply to {self.name}, where the agent's own code decides it"
        refuse([((key,), why) for key in self.cannot_apply if getattr(config, key) is not None])
        return super().read_settings(config)

    def load(self, deps: Deps, team: Team, name: str) -> Agent:
        agent = super().load(deps, team, name)
        definition = agent.definition | {"prompt": team.config(name).prompt}
        return agent.replace(definition=definition, has_unknown_members=True)

    def objections(self, case: Case, agent: Agent) -> Iterator[str]:
        if case.history and not self.takes_history:
            yield f"{self.name} cannot start from a 'history'. Give the case a 'caller'"
        if case.context.start_at:
            yield f"{self.name} cannot 'start_at' a member. Give that agent a config of its own"
        if (
            agent.definition["prompt"] is not None or agent.first_message
        ):  # Braces in its own prompt are its own affair.
            yield from unfilled_variables(case, agent)

    def is_on_loopback(self, agent: Agent) -> bool:
        return bool(agent.definition.get("on_loopback"))

    def converse(self, session: Session) -> None:
        session.meter.add(Usage(unpriced=1))
        try:
            self.hold(session)
        except AgentFault:
            self._require_every_call(session)  # It may have broken down over our error.
            raise
        self._require_every_call(session)

    def _require_every_call(self, session: Session) -> None:
        if self.calls_back and (why := lost_call(session.deps, session.journal)):
            raise Outage(why)

    @abstractmethod
    def hold(self, session: Session) -> None:
        """Hold the conversation."""


def with_checked_address(deps: Deps, team: Team, agent: Agent) -> Agent:
    """An agent that has a `url` and `headers`, once their secrets are known to be set."""
    url = deps.secrets.expand_url(team.id, agent.definition["url"])
    deps.secrets.expand_all(team.id, agent.definition["headers"])
    return agent.replace(definition=agent.definition | {"on_loopback": endpoint(url)[0] == "localhost"})


def tool_urls(session: Session) -> dict[str, str]:
    return {"tools_url": f"{session.url}/tools", "mcp_url": f"{session.url}/mcp"}


def context_of(session: Session) -> JsonObject:
    """What the agent is told of the call. It has a `prompt` only if the config gives one."""
    context = {
        "calling_from": caller_of(session) or None,
        "as_of": moment_of(session).isoformat(timespec="seconds"),
        "variables": variables_of(session),
    }
    if (prompt := session.agent.definition["prompt"]) is None:
        return context
    session.prompt = filled_prompt(prompt, session)
    return context | {"prompt": session.prompt}


def talk_in_messages(session: Session, answer: Callable[[list[JsonObject]], None]) -> None:
    """Talk to an agent that is given all the messages so far. `answer` adds what it does to the session."""
    if session.case.history:
        messages = openai_messages(session.case.history)
        session.history = earlier = timeline_of(messages)
        session.turn = earlier[-1].turn or 0
        answer(messages)
        note_ending(session)
        session.end("caller", "a single-turn case ends after one turn")
        return
    session.agent_said(filled(session.agent.first_message, session))
    roles = {"caller": "user", "agent": "assistant"}
    session.take_turns(lambda _: answer([{"role": roles[each.role], "content": each.text} for each in session.speech]))


class Reply(NamedTuple):
    text: str
    ended: bool
    handed_off: str | None


def read_reply(reply: Any) -> Reply:
    """What the agent said, whether it hung up, and any agent that it gave the call to."""
    if isinstance(reply, dict) and "text" in reply:
        match reply["text"] or "", reply.get("ended") or False, reply.get("handed_off") or None:
            case str(text), _, _ if len(text) > limits.SPOKEN_CHARACTERS:
                raise AgentFault(f"the agent said more than {limits.SPOKEN_CHARACTERS:,} characters in one turn")
            case str(text), bool(ended), str() | None as to:
                return Reply(text, ended, to)
    raise AgentFault(f'the agent answered {brief(repr(reply))}, and not like {{"text": "…", "ended": false}}')


def fault_of(error: BaseException) -> DrylineError:
    """An exception from the agent's code, as its own fault or as an outage of a service that it needs."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, DrylineError):
        return error
    causes = [error]
    while (cause := causes[-1].__cause__) and cause not in causes:
        causes.append(cause)
    if any(map(_is_an_outage, causes)):
        return Outage(f"a service that the agent needs failed: {described(error)}")
    return AgentFault(f"the agent crashed: {described(error)}")


def _is_an_outage(error: BaseException) -> bool:
    status = getattr(error, "status_code", None) or getattr(getattr(error, "response", None), "status_code", None)
    is_unwell = isinstance(status, int) and (status in (401, 403, 408, 429) or status >= 500)
    return is_unwell or isinstance(error, ConnectionError) or bool(_SERVICE_DOWN.search(type(error).__name__))


def described(error: BaseException) -> str:
    """An exception in a line, with the last place in the user's own code that it passed through."""
    theirs = [frame for frame in extract_tb(error.__traceback__) if not _NOT_THEIRS.search(frame.filename)]
    place = f" (at {theirs[-1].filename}:{theirs[-1].lineno})" if theirs else ""
    return (
        f"{type(error).__name__}: {brief(str(error).encode(errors='replace').decode(), 300)}".removesuffix(": ") + place
    )


def is_transfer(event: Event, session: Session) -> bool:
    return isinstance(event, Attempt) and session.team.tool(event.tool).kind == "transfer"
