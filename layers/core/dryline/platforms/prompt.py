"""An agent that is a prompt and tools on an OpenAI-compatible endpoint."""

from dryline.deps import Deps
from dryline.errors import BadInput
from dryline.formats.function_calls import read_function_call
from dryline.formats.messages import openai_messages, timeline_of
from dryline.llm.client import ChatModel
from dryline.model import limits
from dryline.model.base import JsonObject, refuse
from dryline.model.case import Message
from dryline.model.config import Agent, Config
from dryline.model.outcome import Attempt, Handoff
from dryline.model.team import Team
from dryline.model.tools import Tool
from dryline.model.trial import Answer, ToolCall
from dryline.model.values import map_text, object_at, to_json
from dryline.platforms.base import Platform, Settings, all_platforms, platform_of_export
from dryline.platforms.session import Session
from dryline.platforms.variables import filled, filled_prompt, is_unfilled, joined_prompt


class PromptPlatform(Platform):
    """A prompt and tools. With another platform's keys or export, it stands in for that agent."""

    name = "prompt"
    takes_history = True

    def read_settings(self, config: Config) -> Settings:
        vendor = _stands_in_for(config)
        settings = vendor.read_settings(config) if vendor else super().read_settings(config)
        if not config.model:
            refuse([((), "a prompt config needs a 'model'")])
        if config.prompt is None and not (vendor or config.definition):
            refuse([((), "a prompt config needs a 'prompt_file' or a 'prompt'")])
        return settings

    def replaced_keys(self, changed: set[str]) -> set[str]:
        others = [each for each in all_platforms() if each.sources]
        if not any(each.replaced_keys(changed) for each in others):
            return set()
        return {key for each in others for key in each.replaced_keys(set(each.sources))}

    def load(self, deps: Deps, team: Team, name: str) -> Agent:
        config = team.config(name)
        if vendor := _stands_in_for(config):
            agent = vendor.load(deps, team, name)
            return agent.replace(platform="prompt", model=config.model, stand_in=True, definition={})
        if config.definition is not None:
            raise BadInput("its file is not a Vapi assistant or squad, nor an ElevenLabs agent")
        return super().load(deps, team, name)

    def converse(self, session: Session) -> None:
        agent = _Agent(session)
        if session.case.history:
            agent.continue_from(session.case.history)
        else:
            agent.greet()
            session.take_turns(agent.reply)


class _Agent:
    def __init__(self, session: Session) -> None:
        assert session.agent.model is not None
        self._session = session
        self._model = ChatModel(session.deps, session.team.id, session.agent.model, "agent")
        self._prompts = {name: filled_prompt(each.prompt, session) for name, each in session.agent.members.items()}
        session.prompt = joined_prompt(self._prompts)
        self._messages: list[JsonObject] = []
        self._become(session.agent.first_member(session.case.context.start_at))

    def _become(self, name: str) -> None:
        self._member = self._session.agent.members[name]
        self._messages[:1] = [{"role": "system", "content": self._prompts[name]}]
        tools = [_function(each, self._session.team.tool(each)) for each in self._member.tools]
        tools += [_function(each, _handoff_tool(choices)) for each, choices in self._member.handoffs.items()]
        self._tools = {"tools": tools} if tools else {}

    def greet(self) -> None:
        if greeting := filled(self._member.first_message, self._session):
            self._messages.append({"role": "assistant", "content": greeting})
            self._session.agent_said(greeting)

    def continue_from(self, history: list[Message]) -> None:
        messages = openai_messages(history)
        self._messages += messages
        self._session.history = earlier = timeline_of(messages)
        self._session.turn = earlier[-1].turn or 0
        self._step()
        self._session.end("caller", "a single-turn case ends after one step")

    def reply(self, line: str) -> None:
        self._messages.append({"role": "user", "content": line})
        for _ in range(limits.AGENT_STEPS_PER_TURN):
            if not self._step():
                return
        self._session.end("limit", f"the agent called tools {limits.AGENT_STEPS_PER_TURN} times without pausing")

    def _step(self) -> bool:
        """Make one model request and its tool calls. True if the agent has results to go on from."""
        session = self._session
        session.check_time()
        reply = self._model.reply(self._messages, session.meter, **self._tools)
        session.agent_said(reply.text or reply.refusal or "", round(reply.seconds * 1000, 1))
        self._messages.append(reply.message)
        calls = [read_function_call(entry, session.turn) for entry in reply.tool_calls]
        if not calls:
            if reply.cut_off and not reply.text.strip():
                session.end("limit", "the agent's model said nothing: its reply was cut off, filtered or malformed")
            return False
        if len(calls) > limits.CALLS_PER_REQUEST or len(session.journal.entries) + len(calls) > limits.CALLS_PER_TRIAL:
            session.timeline += [Attempt(**dict(call), dispatched=False) for call in calls]
            session.end("limit", "the agent made more tool calls than a trial allows")
            return False
        member = self._member
        calls = [call.replace(args=with_static(call.args, member.static.get(call.tool, {}), session)) for call in calls]
        dispatched = iter(session.dispatch([call for call in calls if call.tool not in member.handoffs]))
        hung_up = False
        for call in calls:
            if call.tool in member.handoffs:
                answer = self._hand_off(call, member.handoff(call.tool, call.args))
            else:
                answer = next(dispatched)
                session.timeline.append(Attempt(**dict(call), result=answer.result))
            self._messages.append({"role": "tool", "tool_call_id": call.id, "content": _shown(answer)})
            hung_up |= answer.ok and session.team.tool(call.tool).kind == "end"
        return not hung_up

    def _hand_off(self, call: ToolCall, to: str | None) -> Answer:
        answer = Answer(result="Handoff initiated.", ok=True) if to else Answer.error("There is no such destination.")
        self._session.timeline.append(Attempt(**dict(call), result=answer.result, dispatched=False))
        if to:
            self._session.timeline.append(Handoff(to=to, turn=self._session.turn))
            self._become(to)
        return answer


def _shown(answer: Answer) -> str:
    return to_json({"error": answer.result}) if answer.is_error and answer.http_status is None else answer.result


def _handoff_tool(choices: dict[str, str]) -> Tool:
    when = " ".join(f"{name}: {condition or 'when it fits'}." for name, condition in choices.items())
    destination = {"destination": {"type": "string", "enum": list(choices)}}
    schema = {"type": "object", "properties": destination, "required": ["destination"]}
    return Tool(description=f"Hands the call to another agent. {when}", parameters=schema)


def _function(name: str, tool: Tool) -> JsonObject:
    parameters = tool.parameters or {"type": "object", "properties": {}}
    return {"type": "function", "function": {"name": name, "description": tool.description, "parameters": parameters}}


def _stands_in_for(config: Config) -> Platform | None:
    if config.definition is not None:
        return platform_of_export(config.definition)
    others = all_platforms() if config.settings else []
    return next((each for each in others if config.settings.keys() & each.sources), None)


def with_static(args: JsonObject, static: JsonObject, session: Session) -> JsonObject:
    """Add what the vendor would. A variable that only a vendor has, such as a call's id, is left out."""
    whole = dict(args)
    for name, value in static.items():
        if isinstance(value, dict):
            whole[name] = with_static(object_at(args, name), value, session)
        elif not (isinstance(value, str) and is_unfilled(value, session)):
            whole[name] = map_text(value, lambda text, key: filled(text, session))
    return whole
