"""The Vapi adapter."""

from dryline.deps import Deps
from dryline.intercept.forward import Sender
from dryline.model.base import JsonObject
from dryline.model.config import Agent, Config
from dryline.model.team import Team
from dryline.platforms.base import Platform, Session
from dryline.platforms.dialogue import take_turns
from dryline.platforms.vapi.api import CHAT, SQUAD, VAPI, Stored
from dryline.platforms.vapi.assistant_request import request_assistant
from dryline.platforms.vapi.chat import Chat
from dryline.platforms.vapi.phones import VapiPhones
from dryline.platforms.vapi.reading import read_agent
from dryline.platforms.vendor_api import VendorApi


class VapiPlatform(Platform):
    vendor = VAPI
    scratch_kinds = (CHAT,)
    phone_scratch_kinds = (SQUAD,)

    def load(self, deps: Deps, team: Team, name: str) -> Agent:
        config = team.config(name)
        if config.assistant_request_url:
            return _requested(deps, name, config, Sender(team, trial="config"))
        choice = config.definition or {"assistantId": config.assistant_id, "squadId": config.squad_id}
        if "members" in choice or "model" in choice:
            choice = {"squad" if "members" in choice else "assistant": choice}
        return read_agent(deps, team.id, name, config, choice)

    def fetch_call(self, deps: Deps, team: Team, call_id: str) -> JsonObject:
        return Stored(deps, team.id).get("call", call_id)

    def phones(self, deps: Deps, team: str) -> VapiPhones:
        return VapiPhones(VendorApi(deps, VAPI, team))

    def refresh(self, session: Session) -> None:
        if asked := session.agent.definition.get("request"):
            # Production compiles the prompt for each caller, so each trial asks again.
            sender = Sender.of_trial(session.journal.trial, session.team)
            session.agent = _requested(session.deps, session.agent.config, Config.model_validate(asked), sender)

    def converse(self, session: Session) -> None:
        api = VendorApi(session.deps, VAPI, session.team.id)
        self.refresh(session)
        chat = Chat(session, api)
        if session.case.history:
            chat.continue_from(session.case.history)
        else:
            chat.greet()
            take_turns(session, chat.reply)

    def probe(self, agent: Agent, prompts: dict[str, str], tool: JsonObject) -> JsonObject:
        model = next(iter(agent.definition["assistants"].values()))["model"]
        first, second = prompts

        def member(name: str, *tools: JsonObject) -> JsonObject:
            messages = [{"role": "system", "content": prompts[name]}]
            own = {"provider": model["provider"], "model": model.get("model"), "messages": messages, "tools": [*tools]}
            return {"assistant": {"name": name, "model": own}}

        function = {"type": "function", "function": tool}
        handoff = {"type": "handoff", "destinations": [{"type": "assistant", "assistantName": second}]}
        members = [member(first, function, handoff), member(second, function, {"type": "transferCall"})]
        return {"definition": {"members": members}}


def _requested(deps: Deps, name: str, config: Config, sender: Sender) -> Agent:
    agent = read_agent(deps, sender.team.id, name, config, request_assistant(deps, config, sender))
    return agent.but(definition=agent.definition | {"request": config.as_written()})
