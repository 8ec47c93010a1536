"""Stopping a LiveKit tool before its body runs, and the agent that proves it.

LiveKit has no hook that sees every tool: `mock_tools` misses those after a handoff, and `llm_node` those added late.
But every tool, an MCP server's too, is run by calling it. So that call is what is replaced.
"""

import asyncio
import inspect
from collections import Counter
from collections.abc import AsyncIterator, Callable
from contextvars import ContextVar
from typing import Any

from livekit.agents import Agent, RunContext, llm

from dryline.guard import arguments_of, guard_for
from dryline.model.trial import Answer
from dryline.model.values import json_or_text, text_at
from dryline.platforms.conversation import Conversation
from dryline.platforms.in_process import CANARY_READ

# These only find and call other tools, or keep what the caller has said, such as an email address.
_LIVEKITS_OWN = ("livekit.agents.beta.toolsets", "livekit.agents.beta.workflows", "livekit.agents.voice.tool_executor")
SEEN: ContextVar[Counter[str]] = ContextVar("dryline_seen")
"""How many calls to each tool have come this far."""
RUNNING: ContextVar[dict[asyncio.Future[None], RunContext[Any] | None]] = ContextVar("dryline_running")
"""The tools' bodies that are under way: when each ends, and its context."""


def is_livekits_own(tool: Any) -> bool:
    module = str(getattr(tool, "__module__", ""))
    return module.startswith(_LIVEKITS_OWN) and not module.endswith("warm_transfer")


def going_on() -> list[asyncio.Future[None]]:
    """The tools that have given an update and still run. Each one's result will get another reply."""
    return [done for done, context in RUNNING.get().items() if context and vars(context).get("_updates")]


def install() -> None:
    for kind in (llm.FunctionTool, llm.RawFunctionTool):
        kind.__call__ = _guarded(kind.__call__)  # type: ignore[method-assign]


def _guarded(call: Callable[..., Any]) -> Callable[..., Any]:
    def guarded(tool: Any, /, *args: Any, **named: Any) -> Any:
        conversation = guard_for(tool.info.name)
        SEEN.get(Counter())[tool.info.name] += 1
        if not isinstance(conversation, Conversation) or is_livekits_own(tool):
            return call(tool, *args, **named)
        given = {
            name: each for name, each in arguments_of(tool, args, named).items() if not isinstance(each, RunContext)
        }
        given = given.get("raw_arguments", given) if isinstance(tool, llm.RawFunctionTool) else given

        async def body() -> Any:
            running, done = RUNNING.get({}), asyncio.Future[None]()
            running[done] = next((each for each in (*args, *named.values()) if isinstance(each, RunContext)), None)
            try:
                result = call(tool, *args, **named)
                return await result if inspect.isawaitable(result) else result
            finally:
                del running[done]
                done.set_result(None)

        shown = _mcp_text if tool.__module__ == "livekit.agents.llm.mcp" else _without_agents
        return conversation.call_async(tool.info.name, given, body, _in_its_place, shown)

    return guarded


def _in_its_place(answer: Answer) -> str:
    if answer.is_error:
        raise llm.ToolError(answer.result)
    return answer.result


def _without_agents(result: Any) -> Any:
    """What the model is shown of a result, which may also hold the agent to hand off to."""
    if isinstance(result, tuple | list) and any(isinstance(each, Agent) for each in result):
        rest = [each for each in result if not isinstance(each, Agent)]
        result = rest[0] if len(rest) == 1 else rest or None
    return None if isinstance(result, Agent) else result.output if isinstance(result, llm.ToolResult) else result


def _mcp_text(result: Any) -> Any:
    return (isinstance(result, str) and text_at(json_or_text(result), "text")) or result


def canary(body: Callable[[], None]) -> tuple[Any, list[str]]:
    """An agent that hands off to another, which calls a method, a raw tool and a tool that it adds late."""

    async def raw(raw_arguments: dict[str, Any]) -> None:
        body()

    async def late() -> None:
        body()

    class NoModel(llm.LLM[Any]):
        def chat(self, **options: Any) -> Any:
            raise NotImplementedError

    class Scripted(Agent):
        def __init__(self, *calls: str, tools: list[Any]) -> None:
            super().__init__(instructions="", llm=NoModel(), tools=tools)
            self._calls = [llm.FunctionToolCall(name=name, arguments="{}", call_id=name) for name in calls]

        @llm.function_tool
        async def method(self) -> None:
            """A tool."""
            body()

        async def llm_node(self, chat_ctx: Any, tools: Any, model_settings: Any) -> AsyncIterator[Any]:
            tools.append(llm.function_tool(late))
            calls, self._calls = self._calls, []
            yield llm.ChatChunk(id="calls", delta=llm.ChoiceDelta(role="assistant", tool_calls=calls))

    class Second(Scripted):
        async def on_enter(self) -> None:
            self.session.generate_reply()

    async def hand_off() -> Agent:
        return Second(*names, tools=[llm.function_tool(raw, raw_schema={"name": "raw", "parameters": {}})])

    names = ["method", "raw", "late"]
    return lambda: Scripted(CANARY_READ, tools=[llm.function_tool(hand_off, name=CANARY_READ)]), names
