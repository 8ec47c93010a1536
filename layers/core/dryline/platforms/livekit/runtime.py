"""Running a LiveKit agent by text, from a function that makes it or from its own job entrypoint, with no room."""

import asyncio
import inspect
import logging
import re
import sys
from collections import Counter
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from contextvars import ContextVar
from functools import cache
from importlib import import_module
from types import SimpleNamespace
from typing import Any

from livekit import rtc
from livekit.agents import (
    Agent,
    AgentServer,
    AgentSession,
    BackgroundAudioPlayer,
    JobContext,
    PlayHandle,
    RunResult,
    __version__,
    llm,
    testing,
    utils,
)
from livekit.agents.llm.utils import build_legacy_openai_schema

from dryline.errors import BadInput
from dryline.formats.function_calls import read_call
from dryline.model.base import JsonObject
from dryline.model.values import to_json
from dryline.platforms.conversation import Conversation
from dryline.platforms.entry import things_beside
from dryline.platforms.in_process import Found, Runtime, call_entry, required_parameters
from dryline.platforms.livekit import guard

_SECONDS_FOR_A_GREETING = 2
_SECONDS_TO_REPLY = 0.1
_CALL: ContextVar["_Call | None"] = ContextVar("dryline_call", default=None)
_start = AgentSession.start
_text_only = vars(AgentSession)["_text_only"]


class _Call:
    """One job, whose entry starts one session."""

    def __init__(self, conversation: Conversation, *, only_reading: bool = False) -> None:
        self.conversation, self._only_reading = conversation, only_reading
        self.started: asyncio.Future[tuple[AgentSession[Any], Agent]] = asyncio.Future()
        self.closed = asyncio.Event()
        self._session: AgentSession[Any] | None = None

    @asynccontextmanager
    async def entered(self, entry: Any) -> AsyncIterator[tuple[AgentSession[Any], Agent]]:
        """Run the entry up to its session's start."""
        _CALL.set(self)
        guard.SEEN.set(Counter())
        guard.RUNNING.set({})
        async with utils.http_context.open():
            self.task = asyncio.create_task(self._enter(entry))
            try:
                await asyncio.wait(
                    list[asyncio.Future[Any]]([self.task, self.started]), return_when=asyncio.FIRST_COMPLETED
                )
                if not self.started.done():
                    self.task.result()
                    raise BadInput("it neither returned a LiveKit Agent nor started an AgentSession")
                self.task.add_done_callback(self._note_crash)
                yield self.started.result()
            finally:
                self.task.cancel()
                if self._session:
                    await self._session.aclose()

    def _note_crash(self, task: asyncio.Task[None]) -> None:
        if not task.cancelled() and (error := task.exception()):
            self.conversation.fail(error)

    async def _enter(self, entry: Any) -> None:
        server = entry if isinstance(entry, AgentServer) else None
        entry = vars(server)["_entrypoint_fnc"] if server else entry
        context = self.conversation.context
        if isinstance(entry, type) or not required_parameters(entry):
            agent = await call_entry(entry, context=context)
            if isinstance(agent, Agent):
                await AgentSession[Any](vad=None, turn_handling={"turn_detection": None}).start(agent)
            return
        with testing.fake_job_context(job_metadata=to_json(context["variables"])) as job:
            _keep_from_the_network(job, context["calling_from"], self.closed)
            job.proc.userdata.update(_prewarmed(entry))
            await entry(job)

    async def start(self, session: AgentSession[Any], agent: Agent) -> None:
        if self._session:
            raise BadInput("the agent starts a second AgentSession, which a test cannot hold")
        if not (agent.llm or session.llm):
            raise BadInput("the Agent has no llm. Give it one, or name the entrypoint that makes its AgentSession")
        if self._only_reading:
            self.started.set_result((session, agent))
            await asyncio.Event().wait()
        if (prompt := self.conversation.prompt_for(str(agent.instructions))) != str(agent.instructions):
            await agent.update_instructions(prompt)
        session.on("conversation_item_added", self._note_item)
        session.on("function_tools_executed", self._note_calls)
        session.on(
            "error", lambda event: None if event.error.recoverable else self.conversation.fail(event.error.error)
        )
        session.on("close", lambda event: self.closed.set())
        self._session = session
        await _start(session, agent, capture_run=True, record=False)  # It returns once `on_enter` has had its say.
        self.started.set_result((session, agent))

    def _note_item(self, event: Any) -> None:
        item = event.item
        if item.type == "message" and item.role == "assistant":
            self.conversation.said(item.text_content or "", item.created_at)
        elif item.type == "agent_handoff" and item.old_agent_id and self._session:
            self.conversation.handed_off(_name_of(self._session.current_agent))

    def _note_calls(self, event: Any) -> None:
        seen = guard.SEEN.get()
        for call, output in event.zipped():
            if seen[call.name] > 0:
                seen[call.name] -= 1
            elif output.is_error:
                self.conversation.turned_away(read_call(call.name, call.arguments, None, None), output.output)

    async def hear(self, session: AgentSession[Any], line: str) -> None:
        """As `session.run`, with the hook that LiveKit calls only for speech."""
        agent, message = session.current_agent, llm.ChatMessage(role="user", content=[line])
        if type(agent).on_user_turn_completed is Agent.on_user_turn_completed:
            await session.run(user_input=line)
            return
        context = agent.chat_ctx.copy()
        with suppress(llm.StopResponse):
            await agent.on_user_turn_completed(context, new_message=message)
            session._global_run_state = run = RunResult[Any](user_input=line, output_type=None, session=session)
            session.generate_reply(user_input=message, chat_ctx=context)
            await run

    async def until_idle(self, session: AgentSession[Any], turn: Any) -> None:
        async def idle() -> None:
            await turn
            with suppress(RuntimeError):  # It is closing, or has closed.
                await session.wait_for_idle()
                while tools := guard.going_on():
                    await asyncio.wait(tools)
                    await asyncio.sleep(_SECONDS_TO_REPLY)
                    await session.wait_for_idle()
                return
            await self.closed.wait()

        waits = [asyncio.create_task(idle()), asyncio.create_task(self.closed.wait())]
        try:
            for done in (await asyncio.wait(waits, return_when=asyncio.FIRST_COMPLETED))[0]:
                done.result()
        finally:
            for each in waits:
                each.cancel()


def _name_of(agent: Agent) -> str:
    """Its class's name, unless it was given an id."""
    by_default = ("default_agent", utils.misc.camel_to_snake_case(type(agent).__name__))
    return type(agent).__name__ if agent.id in by_default else agent.id


def _keep_from_the_network(job: JobContext, caller: str | None, closed: asyncio.Event) -> None:
    """The job has a caller but no room, and its API client, which could dial, refuses everything."""

    class NoApi:
        def __getattr__(self, name: str) -> Any:
            raise BadInput(f"the agent used LiveKit's {name} API, which a test keeps it from")

    async def wait_for_participant(**options: Any) -> Any:
        kind, attributes = rtc.ParticipantKind.PARTICIPANT_KIND_SIP, {"sip.phoneNumber": caller or ""}
        return SimpleNamespace(identity=f"sip_{caller}", name="", metadata="", kind=kind, attributes=attributes)

    class Nobody:
        """What the agent tells or asks of the room goes nowhere."""

        identity, name, metadata, attributes = "agent", "", "", dict[str, str]()

        def __getattr__(self, name: str) -> Any:
            is_async = inspect.iscoroutinefunction(getattr(rtc.LocalParticipant, name))
            return lambda *args, **named: asyncio.sleep(0) if is_async else lambda function: function

    vars(job.room)["_local_participant"] = Nobody()
    vars(job).update(api=NoApi(), wait_for_participant=wait_for_participant, shutdown=lambda *_, **__: closed.set())


def _prewarmed(entry: Any) -> JsonObject:
    module = vars(sys.modules.get(entry.__module__) or inspect.getmodule(entry))
    setups = [each.setup_fnc for each in module.values() if isinstance(each, AgentServer)] + [module.get("prewarm")]
    return _set_up(setup) if (setup := next(filter(None, setups), None)) else {}


@cache
def _set_up(setup: Callable[[Any], Any]) -> JsonObject:
    """What a worker's setup leaves for its jobs. It loads models, so it is run once."""
    setup(process := SimpleNamespace(userdata={}))
    return dict(process.userdata)


class _Crashes(logging.Handler):
    """LiveKit only logs an exception from a hook such as `on_enter`. Having a handler also keeps its log quiet."""

    def emit(self, record: logging.LogRecord) -> None:
        call, error = _CALL.get(), record.exc_info[1] if record.exc_info else None
        if call and error and not re.search("executing (AI function|tool)|parsing arguments", str(record.msg)):
            call.conversation.fail(error)


class _LiveKit(Runtime):
    version = f"livekit-agents {__version__}"

    def __init__(self) -> None:
        async def start(session: AgentSession[Any], agent: Agent, **options: Any) -> Any:
            call = _CALL.get()
            return await (call.start(session, agent) if call else _start(session, agent, **options))

        start_player, play = BackgroundAudioPlayer.start, BackgroundAudioPlayer.play

        async def never_heard(player: BackgroundAudioPlayer, **options: Any) -> None:
            if not _CALL.get():
                await start_player(player, **options)

        def silently(player: BackgroundAudioPlayer, *args: Any, **named: Any) -> PlayHandle:
            if not _CALL.get():
                return play(player, *args, **named)
            (played := PlayHandle())._mark_playout_done()
            return played

        BackgroundAudioPlayer.play = silently  # type: ignore[method-assign,assignment]
        BackgroundAudioPlayer.start = never_heard  # type: ignore[method-assign,assignment]
        guard.install()
        AgentSession.start = start  # type: ignore[method-assign,assignment]
        # As in LiveKit's own simulations by text, no speech service is then used.
        AgentSession._text_only = property(lambda each: bool(_CALL.get()) or _text_only.fget(each))  # type: ignore[method-assign,assignment]
        logging.getLogger("livekit").addHandler(_Crashes(logging.ERROR))

    async def converse(self, entry: Any, conversation: Conversation) -> None:
        call = _Call(conversation)
        async with call.entered(entry) as (session, _):
            # An entrypoint may greet the caller after the start, and need never return.
            await call.until_idle(session, asyncio.wait([call.task], timeout=_SECONDS_FOR_A_GREETING))
            if call.closed.is_set():
                return
            async for line in conversation.lines():
                await call.until_idle(session, call.hear(session, line))
                if call.closed.is_set():
                    return

    async def read(self, entry: Any, conversation: Conversation) -> Found:
        async with _Call(conversation, only_reading=True).entered(entry) as (session, agent), AsyncExitStack() as stack:
            found, given = Found(prompt=str(agent.instructions)), [*agent.tools, *session.tools]
            for server in agent.mcp_servers or session.mcp_servers or ():
                given.append(import_module("livekit.agents.llm.mcp").MCPToolset(id="mcp", mcp_server=server))
            for toolset in (each for each in given if isinstance(each, llm.Toolset)):
                stack.push_async_callback(toolset.aclose)
                await toolset.setup()
            source = vars(entry)["_entrypoint_fnc"] if isinstance(entry, AgentServer) else entry
            for tool in _flattened([*given, *things_beside(source)]):
                _add(found, tool)
            found.later_tools = found.tools.keys() - {tool.id for tool in _flattened(given)}
            return found

    def canary(self, body: Callable[[], None]) -> tuple[Any, list[str]]:
        return guard.canary(body)


def _flattened(things: Iterable[Any]) -> Iterable[llm.Tool]:
    for thing in things:
        if isinstance(thing, llm.Toolset):
            yield from _flattened([*thing.tools, *vars(thing).get("_tools", ())])  # A proxy lists only its own two.
        elif isinstance(thing, llm.Tool) and not guard.is_livekits_own(thing):
            yield thing


def _add(found: Found, tool: llm.Tool) -> None:
    if isinstance(tool, llm.RawFunctionTool):
        schema = tool.info.raw_schema
    elif isinstance(tool, llm.FunctionTool):
        is_method = next(iter(inspect.signature(tool).parameters), None) == "self"
        schema = build_legacy_openai_schema(tool.__get__(object()) if is_method else tool)["function"]
        if re.search(r"Agent\b", str(inspect.signature(tool).return_annotation)):
            found.handoff_tools.append(tool.id)
    else:
        raise BadInput(
            f"its model's provider runs the tool {tool.id}, where Dryline cannot stop it. Leave it out in tests"
        )
    found.note_function(tool.id, vars(tool).get("_func"))
    kind = "end" if tool.__module__ == "livekit.agents.beta.tools.end_call" else "write"
    known = found.tools.setdefault(tool.id, {"kind": kind, "description": schema.get("description") or ""})
    # Two agents may each have a tool of this name.
    known["parameters"] = (
        schema.get("parameters")
        if known.get("parameters", schema.get("parameters")) == schema.get("parameters")
        else None
    )


RUNTIME = _LiveKit()
