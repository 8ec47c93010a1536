"""An agent behind an HTTP service of its own, which sends its tool calls to the trial."""

import time
from functools import partial
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import Field, WrapValidator

from dryline.deps import Deps
from dryline.dispatch.transport import NoAnswer, Outgoing, exchange, text_of
from dryline.errors import AgentFault, Outage
from dryline.model.base import JsonObject
from dryline.model.config import Agent, with_references
from dryline.model.outcome import Attempt, Handoff
from dryline.model.team import Team
from dryline.model.tools import Headers, Url
from dryline.model.values import brief, json_or_text, to_json
from dryline.platforms.own_agent import (
    OwnAgent,
    OwnAgentSettings,
    context_of,
    is_transfer,
    read_reply,
    talk_in_messages,
    tool_urls,
    with_checked_address,
)
from dryline.platforms.session import Session, note_ending

# These come from what stands in front of the agent, or say that the config is wrong.
_NOT_THE_AGENT = {401, 403, 404, 405, 408, 429, 502, 503, 504}


class HttpSettings(OwnAgentSettings):
    url: Annotated[Url, WrapValidator(with_references)] = Field(description="Each caller turn is posted here.")
    headers: Headers = Field(default_factory=dict)


class HttpPlatform(OwnAgent):
    name = "http"
    settings = HttpSettings
    calls_back = True

    def load(self, deps: Deps, team: Team, name: str) -> Agent:
        return with_checked_address(deps, team, super().load(deps, team, name))

    def hold(self, session: Session) -> None:
        talk_in_messages(session, partial(_take_turn, session, context_of(session)))


def _take_turn(session: Session, context: JsonObject, messages: list[JsonObject]) -> None:
    journal, started = session.journal, time.perf_counter()
    body = {"conversation": session.id, "messages": messages, "context": context}
    try:
        reply = _post(session, body | tool_urls(session))
    finally:
        journal.catch_up()
        known = sum(isinstance(event, Attempt) for event in session.timeline)
        calls = [
            Attempt(tool=each.tool, args=each.args, id=each.id, turn=session.turn, result=each.result)
            for each in journal.entries[known:]
        ]
        # The reply comes after the calls, but the caller hears it before a transfer takes them away.
        leaving = next((n for n, each in enumerate(calls) if is_transfer(each, session)), len(calls))
        session.timeline += calls
    text, ended, to = read_reply(reply)
    session.agent_said(text, round((time.perf_counter() - started) * 1000, 1), before=len(calls) - leaving)
    session.timeline += [Handoff(to=to, turn=session.turn)] if to else []
    note_ending(session)
    if ended:
        session.end("agent", "the agent hung up")


def _post(session: Session, body: JsonObject) -> object:
    secrets, team, settings = session.deps.secrets, session.team.id, session.agent.definition
    # A connection that idles while the caller thinks can close just as it is used, which would look like a crash.
    headers = {"content-type": "application/json", "connection": "close"}
    headers |= secrets.expand_all(team, settings["headers"])
    request = Outgoing("POST", secrets.expand_url(team, settings["url"]), headers, to_json(body).encode())
    agent = f"the agent at {urlsplit(settings['url']).netloc or settings['url']}"
    try:
        reply = exchange(session.deps, request, settings["timeout_seconds"])
    except NoAnswer as error:
        raise (AgentFault if error.maybe_received else Outage)(f"{agent} {error}") from None
    text = secrets.hide(text_of(reply), team)
    if reply.status >= 300:
        fault = Outage if reply.status in _NOT_THE_AGENT or reply.status < 400 else AgentFault
        raise fault(f"{agent} answered HTTP {reply.status}: {brief(text, 300)}")
    return json_or_text(text)
