"""The Vapi adapter."""

from collections.abc import Iterator
from contextlib import suppress
from copy import deepcopy
from datetime import UTC, datetime
from typing import Any
from urllib.parse import quote, urlsplit

from pydantic import Field

from dryline.deps import Deps
from dryline.dispatch.forward import Sender
from dryline.dispatch.transport import NoAnswer, Outgoing, exchange
from dryline.errors import BadInput, NotFound, Outage
from dryline.formats.http import Request
from dryline.formats.messages import unwrapped
from dryline.formats.vapi_webhook import REPORT, in_context
from dryline.model.audio import Audio
from dryline.model.base import JsonObject, NonEmptyText
from dryline.model.config import Agent, Config, Member
from dryline.model.recorded import RecordedCall
from dryline.model.team import Team
from dryline.model.tools import Headers, Url
from dryline.model.values import brief, json_or_text, object_at, text_at, to_json
from dryline.platforms.base import CallPage, Platform, Settings
from dryline.platforms.findings import only
from dryline.platforms.session import Session
from dryline.platforms.vapi.api import CHAT, SQUAD, UNOPENED_CALL, VAPI, Stored, calls_between
from dryline.platforms.vapi.audio import call_aloud
from dryline.platforms.vapi.chat import Chat
from dryline.platforms.vapi.phones import VapiPhones
from dryline.platforms.vapi.reading import change_assistant, read_agent
from dryline.platforms.vapi.recorded import is_call, is_transcript, read_call, timings_of
from dryline.platforms.vapi.tools import name_of
from dryline.platforms.vendor_api import VendorApi, segment

_SECONDS = 7.5  # Vapi's own limit.
_ANY_CALLER = "+12025550100"  # Reserved for fiction.


class VapiSettings(Settings):
    assistant_id: NonEmptyText | None = None
    squad_id: NonEmptyText | None = None
    assistant_request_url: Url | None = None
    headers: Headers = Field(default_factory=dict, description="Sent to `assistant_request_url`.")
    phone_number: NonEmptyText | None = Field(
        None, description="The number that `assistant_request_url` is told was called."
    )
    phone_number_id: NonEmptyText | None = None


class VapiPlatform(Platform):
    name = "vapi"
    calls_back = takes_history = takes_audio = True
    settings = VapiSettings
    sources = ("assistant_id", "squad_id", "assistant_request_url", "definition")
    vendor = VAPI
    scratch_kinds = (CHAT,)
    phone_scratch_kinds = (UNOPENED_CALL, SQUAD)
    agent_keys = ("assistantId", "squadId")
    keeps_member_names = True

    def load(self, deps: Deps, team: Team, name: str) -> Agent:
        config = team.config(name)
        settings = VapiSettings.model_validate(config.settings)
        if settings.assistant_request_url:
            return _requested(deps, name, config, Sender(team, trial="config"))
        choice = config.definition or {"assistantId": settings.assistant_id, "squadId": settings.squad_id}
        if "members" in choice or "model" in choice:
            choice = {"squad" if "members" in choice else "assistant": choice}
        return read_agent(deps, team, name, config, choice)

    def with_members(self, agent: Agent, members: dict[str, Member]) -> Agent:
        if "request" in agent.definition:
            raise BadInput(f"config {agent.config} gets its assistant anew for each call, so it cannot be varied")
        assistants = deepcopy(agent.definition["assistants"])
        for name, member in members.items():
            was, model = agent.members[name], assistants[name]["model"]
            greeting = None if member.first_message == was.first_message else member.first_message
            change_assistant(assistants[name], Config(prompt=member.prompt, first_message=greeting))
            model["tools"] = [each for each in model["tools"] if name_of(each) not in {*was.tools} - {*member.tools}]
        return super().with_members(agent.replace(definition=agent.definition | {"assistants": assistants}), members)

    def is_export(self, export: JsonObject) -> bool:
        return bool(export.keys() & {"model", "members", "assistant", "squad"})

    def config_for_id(self, deps: Deps, team: str, agent_id: str) -> JsonObject | None:
        api = VendorApi(deps, VAPI, team)
        for kind in ("assistant", "squad"):
            with suppress(NotFound):
                api.get(f"/{kind}/{segment(agent_id)}")
                return {f"{kind}_id": agent_id}
        return None

    def read_call(self, data: Any) -> RecordedCall | None:
        if isinstance(data, list):
            return read_call({"messages": data}) if is_transcript(data) else None
        message = object_at(data, "message")
        if message and (kind := text_at(data, "type") or text_at(message, "type")) and kind != REPORT:
            raise BadInput(f"this Vapi message is a {brief(kind, 60)}. Only an {REPORT} holds a whole call")
        call = unwrapped(data)
        return read_call(call) if is_call(call) else None

    def timings(self, data: Any) -> Audio | None:
        return timings_of({"messages": data} if isinstance(data, list) else unwrapped(data))

    def signature(self, request: Request) -> tuple[str, list[str]]:
        return request.headers.get("x-timestamp", ""), [request.headers.get("x-signature", "")]

    def reported_call(self, message: JsonObject) -> str | None:
        is_report = text_at(message, "message", "type") == REPORT
        return text_at(message, "message", "call", "id") or "" if is_report else None

    def fetch_call(self, deps: Deps, team: Team, call_id: str) -> JsonObject:
        return Stored(deps, team.id).get("call", call_id)

    def agent_id(self, config: Config) -> str | None:
        settings = VapiSettings.model_validate(config.settings)
        return (
            settings.assistant_id or settings.squad_id or settings.phone_number_id or text_at(config.definition, "id")
        )

    def list_calls(self, deps: Deps, team: Team, config: Config, since: float, until: float) -> Iterator[CallPage]:
        settings, agent = VapiSettings.model_validate(config.settings), self.agent_id(config)
        if agent is None:
            raise BadInput(
                "give the config an assistant_id, squad_id or phone_number_id, to tell its calls from others"
            )
        is_squad = agent == settings.squad_id or "members" in (config.definition or {})
        key = "phoneNumberId" if agent == settings.phone_number_id else "squadId" if is_squad else "assistantId"
        return calls_between(VendorApi(deps, VAPI, team.id), key, agent, since, until)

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
            session.take_turns(chat.reply)

    def converse_aloud(self, session: Session) -> None:
        self.refresh(session)
        call_aloud(session, VendorApi(session.deps, VAPI, session.team.id))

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
    agent = read_agent(
        deps,
        sender.team,
        name,
        config,
        request_assistant(deps, VapiSettings.model_validate(config.settings), sender),
    )
    return agent.replace(definition=agent.definition | {"request": config.as_written()})


def request_assistant(deps: Deps, settings: VapiSettings, sender: Sender) -> JsonObject:
    assert settings.assistant_request_url is not None
    called = only({"id": settings.phone_number_id, "number": settings.phone_number}, ("id", "number"))
    call = {"id": sender.trial, "type": "inboundPhoneCall", "status": "ringing"}
    call |= {"phoneNumberId": settings.phone_number_id} if settings.phone_number_id else {}
    message = {"type": "assistant-request", "call": call} | ({"phoneNumber": called} if called else {})
    body = in_context(message, sender.caller or _ANY_CALLER, sender.as_of or datetime.fromtimestamp(deps.clock(), UTC))
    own = {name.lower(): value for name, value in deps.secrets.expand_all(sender.team.id, settings.headers).items()}
    marks = {
        "content-type": "application/json",
        "x-team-id": own.get("x-team-id") or quote(sender.team.id),
        "x-dryline-trial": sender.trial,
        "x-dryline-calling-from": sender.caller,
        "x-dryline-as-of": sender.as_of.isoformat() if sender.as_of else None,
    }
    url = deps.secrets.expand_url(sender.team.id, settings.assistant_request_url)
    request = Outgoing("POST", url, own | only(marks, marks), to_json(body).encode())
    server = f"the assistant-request server at {urlsplit(settings.assistant_request_url).netloc}"
    try:
        reply = exchange(deps, request, _SECONDS)
    except NoAnswer as error:
        raise Outage(f"{server} {error}") from None
    text = reply.body.decode(errors="replace")
    if reply.status >= 300:
        failure = Outage if reply.status >= 500 or reply.status == 429 else BadInput
        raise failure(f"{server} answered HTTP {reply.status}: {brief(deps.secrets.hide(text))}")
    choice = object_at(json_or_text(text))
    if not any(choice.get(key) for key in ("assistant", "assistantId", "squad", "squadId")):
        said = deps.secrets.hide(str(choice.get("error") or ", ".join(choice) or text))
        raise BadInput(f"{server} gave no assistant or squad, but: {brief(said)}")
    return choice
