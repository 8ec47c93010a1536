"""Stopping a Pipecat function before its handler runs, and the bot that proves it.

Every function, however it was registered, is looked up by name at the last moment. The guard is put round it there.
"""

import inspect
import sys
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from functools import cache
from types import CodeType
from typing import Any

from pipecat.adapters.llm.schemas.direct_function import DirectFunctionWrapper
from pipecat.adapters.llm.schemas.function_schema import FunctionSchema
from pipecat.adapters.llm.schemas.tools_schema import ToolsSchema
from pipecat.frames.frames import Frame, FunctionCallFromLLM, LLMContextFrame, LLMMessagesAppendFrame
from pipecat.pipeline.pipeline import Pipeline
from pipecat.processors.aggregators.llm_context import LLMContext
from pipecat.processors.frame_processor import FrameDirection
from pipecat.services.llm_service import FunctionCallParams, LLMService

from dryline.errors import Outage
from dryline.guard import CURRENT, guard_for
from dryline.model.trial import Answer, ToolCall
from dryline.platforms.conversation import Conversation, as_data


class Activity:
    """What a bot is doing outside its pipeline, so that a turn is not taken to be over too soon."""

    def __init__(self) -> None:
        self.steps = self.under_way = 0

    @contextmanager
    def busy(self) -> Iterator[None]:
        self.under_way += 1
        try:
            yield
        finally:
            self.under_way -= 1
            self.steps += 1


ACTIVITY: ContextVar[Activity] = ContextVar("dryline_activity")
_tools_of: defaultdict[CodeType, set[str]] = defaultdict(set)


def install() -> None:
    run = LLMService._run_function_call

    async def guarded(service: LLMService[Any], call: Any) -> Any:
        conversation, registered = guard_for(call.function_name), service._functions
        if not isinstance(conversation, Conversation):
            return await run(service, call)
        for tool, each in list(registered.items()):
            if tool or conversation.is_read(call.function_name):  # A catch-all is known by the reads that it serves.
                watch(tool or call.function_name, getattr(each.handler, "_handler", each.handler))
        name = call.function_name if call.function_name in registered else None
        if name not in registered:
            conversation.turned_away(ToolCall(tool=call.function_name, args=dict(call.arguments)), "no such function")
        elif not isinstance(handler := registered[name].handler, _Guarded) and not _is_pipecats_own(handler):
            registered[name] = replace(registered[name], handler=_Guarded(handler))
        with ACTIVITY.get().busy():
            return await run(service, call)

    LLMService._run_function_call = guarded  # type: ignore[method-assign,assignment]


def watch(tool: str, handler: Any) -> Any:
    """Stop this function also where the bot's own code calls it, past Pipecat. Returns the function."""
    function = inspect.unwrap(getattr(handler, "function", handler))
    if (code := getattr(function, "__code__", None)) and "site-packages" not in code.co_filename:
        _tools_of[code].add(tool)
        sys.monitoring.set_local_events(_monitor(), code, sys.monitoring.events.PY_START)
    return function


@cache
def _monitor() -> int:
    free = next(number for number in (3, 4, 5, 2) if sys.monitoring.get_tool(number) is None)
    sys.monitoring.use_tool_id(free, "dryline")
    sys.monitoring.register_callback(free, sys.monitoring.events.PY_START, _refuse_a_write)
    return free


def _refuse_a_write(code: CodeType, offset: int) -> None:
    """Python calls this as a watched function starts. One that also serves a read cannot be told apart, and runs."""
    tools, conversation = _tools_of[code], CURRENT.get()
    if isinstance(conversation, Conversation) and not any(map(conversation.is_read, tools)):
        refusal = Outage(
            f"{min(tools)} was not run. The bot's own code called it, past the model, where no mock can answer it"
        )
        conversation.fail(refusal)
        raise refusal


def _is_pipecats_own(handler: Any) -> bool:
    """Whether it is the function that only cancels another."""
    return getattr(handler, "__func__", None) is LLMService._cancel_tool_handler


class _Guarded:
    def __init__(self, handler: Any) -> None:
        self._handler = handler

    async def __call__(self, params: FunctionCallParams) -> None:
        conversation, reports = guard_for(params.function_name), list[Any]()
        if not isinstance(conversation, Conversation):
            return await self._run(params)

        async def report(result: Any, *, properties: Any = None) -> None:
            reports.append(result)
            if properties and properties.on_context_updated:  # As when a flow moves to its next node.
                properties = replace(properties, on_context_updated=_keeping_busy(properties.on_context_updated))
            await params.result_callback(result, properties=properties)

        async def body() -> None:
            await self._run(replace(params, result_callback=report))

        name, args = params.function_name, dict(params.arguments)
        if answer := await conversation.call_async(name, args, body, lambda each: each, lambda _: [None, *reports][-1]):
            assert isinstance(answer, Answer)
            await params.result_callback(as_data(answer) or answer.result or "done")  # The model is not run on nothing.
        return None

    async def _run(self, params: FunctionCallParams) -> None:
        if isinstance(self._handler, DirectFunctionWrapper):
            await self._handler.invoke(args=params.arguments, params=params)
        else:
            await self._handler(params)


def _keeping_busy(callback: Callable[[], Awaitable[None]]) -> Callable[[], Awaitable[None]]:
    async def run() -> None:
        with ACTIVITY.get().busy():
            await callback()

    return run


def canary(body: Callable[[], None]) -> tuple[Any, list[str]]:
    """A bot that calls a registered function, a direct one, one in a schema, and one that a catch-all answers."""
    names = ["registered", "direct", "in_schema", "any_other"]

    async def direct(params: FunctionCallParams) -> None:
        """A function."""
        body()

    class Caller(LLMService[Any]):
        async def process_frame(self, frame: Frame, direction: FrameDirection) -> Any:
            await super().process_frame(frame, direction)
            if not isinstance(frame, LLMMessagesAppendFrame):
                return await self.push_frame(frame, direction)
            context = LLMContext(tools=ToolsSchema([direct, FunctionSchema("in_schema", "", {}, [], handler=direct)]))
            await super().process_frame(LLMContextFrame(context), direction)
            self.register_function("registered", direct)
            self.register_function(None, direct)
            return await self.run_function_calls([FunctionCallFromLLM(name, name, {}, context) for name in names])

    return lambda: Pipeline([Caller()]), names
