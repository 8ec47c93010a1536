"""Running a Pipecat bot by text, from a function that makes its pipeline or from its own `run_bot`."""

import asyncio
import inspect
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from contextvars import ContextVar
from importlib.metadata import version
from typing import Any

from loguru import logger

logger.disable("pipecat")  # It logs every frame, with what callers said, and starts as it is imported.

from pipecat.flows import FlowManager, FlowsFunctionSchema
from pipecat.flows.types import FlowsDirectFunctionWrapper
from pipecat.frames.frames import ErrorFrame, LLMMessagesAppendFrame, LLMUpdateSettingsFrame
from pipecat.pipeline.base_pipeline import BasePipeline
from pipecat.pipeline.worker import PipelineWorker
from pipecat.processors.aggregators.llm_context import LLMContext
from pipecat.processors.aggregators.llm_response_universal import LLMUserAggregator
from pipecat.runner.types import RunnerArguments
from pipecat.services.llm_service import LLMService
from pipecat.services.settings import LLMSettings
from pipecat.workers.runner import WorkerRunner

from dryline.errors import AgentFault, BadInput
from dryline.platforms.conversation import Conversation
from dryline.platforms.entry import things_beside
from dryline.platforms.in_process import Found, Runtime, call_entry, required_parameters
from dryline.platforms.pipecat import guard
from dryline.platforms.pipecat.text import TextTransport, by_text, processors_in

_OWN_PROMPTS = "a flow sets its own prompts, node by node, so the config cannot give one"
_NO_LIMIT = 3_600.0  # The turn has its own.
_CALL: ContextVar["_Call | None"] = ContextVar("dryline_call", default=None)


class _Read(BaseException):
    """Stops an entry that is only being read, before its pipeline runs."""


class _Call:
    """One run of a bot, whose entry makes one pipeline worker."""

    def __init__(self, conversation: Conversation, *, only_reading: bool = False) -> None:
        self.conversation, self._only_reading = conversation, only_reading
        self.transport, self.activity = TextTransport(), guard.Activity()
        self.pipeline: BasePipeline | None = None
        self.has_heard = False
        self.started, self.finished = asyncio.Event(), asyncio.Event()
        _CALL.set(self)
        guard.ACTIVITY.set(self.activity)

    async def enter(self, entry: Any) -> None:
        context, wanted = self.conversation.context, required_parameters(entry)
        arguments = RunnerArguments(body=dict(context["variables"]), session_id=self.conversation.id)
        offered = {"transport": self.transport, "runner_args": arguments, "handle_sigint": False, "context": context}
        if wanted and ("transport" not in wanted or set(wanted) - offered.keys()):
            raise BadInput("name a function that returns a Pipeline, or one that takes a 'transport', as run_bot does")
        made = await call_entry(entry, **offered)
        if isinstance(made, BasePipeline | PipelineWorker):
            runner = WorkerRunner()
            await runner.add_workers(
                made if isinstance(made, PipelineWorker) else PipelineWorker(made, enable_rtvi=False)
            )
            await runner.run()
        if self.pipeline is None:
            raise BadInput("it neither returned a Pipeline nor ran one")

    def take_over(self, pipeline: BasePipeline) -> BasePipeline:
        if self.pipeline is not None:
            raise BadInput("the bot runs a second pipeline, which a test cannot hold")
        self.pipeline = by_text(pipeline, self.conversation)
        if self._only_reading:
            raise _Read
        return self.pipeline

    def watch(self, worker: PipelineWorker) -> None:
        self.worker = worker
        worker.add_event_handler("on_pipeline_started", lambda *_: self.started.set())
        worker.add_event_handler("on_pipeline_finished", lambda *_: self.finished.set())
        worker.add_event_handler("on_pipeline_error", self._note_error)

    def _note_error(self, worker: PipelineWorker, frame: ErrorFrame) -> None:
        if not frame.error.startswith("Error executing function call"):  # The ledger has that one.
            self.conversation.fail(frame.exception or AgentFault(f"the bot's pipeline failed: {frame.error}"))

    @asynccontextmanager
    async def running(self, entry: Any) -> AsyncIterator[None]:
        self._task = asyncio.create_task(self.enter(entry))
        try:
            await self.unless_over(self.started.wait())
            yield
        finally:
            if self.started.is_set():
                await self.worker.cancel()
                await asyncio.wait([self._task], timeout=2)
            self._task.cancel()

    async def unless_over(self, work: Any) -> bool:
        """Wait for some work, and say whether the bot is still running. Raises what its entry raised."""
        waits = [asyncio.ensure_future(work), asyncio.create_task(self.finished.wait())]
        try:
            for done in (await asyncio.wait([*waits, self._task], return_when=asyncio.FIRST_COMPLETED))[0]:
                done.result()
            return not (self.finished.is_set() or self._task.done())
        finally:
            for each in waits:
                each.cancel()

    async def greet(self) -> None:
        model, context = self.parts()
        own, message = _prompt_of(model, context)
        if (prompt := self.conversation.prompt_for(own)) != own and message:
            message["content"] = prompt
        elif prompt != own:
            await self.worker.queue_frame(LLMUpdateSettingsFrame(delta=LLMSettings(system_instruction=prompt)))
        await self.transport.connect()
        if rtvi := vars(self.worker).get("_rtvi"):
            await rtvi.set_client_ready()
        await self.idle()

    async def hear(self, line: str) -> None:
        self.has_heard = True
        await self.worker.queue_frame(LLMMessagesAppendFrame([{"role": "user", "content": line}], run_llm=True))
        await self.idle()

    async def idle(self) -> None:
        """Wait until a probe goes through the pipeline and back with nothing else happening."""
        while True:
            steps = self.activity.steps
            await self.worker.flush_pipeline(_NO_LIMIT)
            if not self.activity.under_way and steps == self.activity.steps:
                return
            while self.activity.under_way:
                await asyncio.sleep(0.005)

    def parts(self) -> tuple[LLMService[Any], LLMContext]:
        inside = list(processors_in(self.pipeline)) if self.pipeline else []
        context = next((each.context for each in inside if isinstance(each, LLMUserAggregator)), LLMContext())
        return next(each for each in inside if isinstance(each, LLMService)), context


def _prompt_of(model: LLMService[Any], context: LLMContext) -> tuple[str, Any]:
    """The bot's own prompt, and the message that holds it unless the model's settings do."""
    if own := vars(model).get("_base_system_instruction"):
        return own, None
    for message in context.messages[:1]:
        if isinstance(message, dict) and message["role"] in ("system", "developer"):
            return str(message.get("content")), message
    return "", None


class _Pipecat(Runtime):
    version = f"pipecat-ai {version('pipecat-ai')}"

    def __init__(self) -> None:
        make_worker, make_runner, set_node = PipelineWorker.__init__, WorkerRunner.__init__, FlowManager._set_node

        def worker(self: PipelineWorker, pipeline: BasePipeline, **options: Any) -> None:
            if not (call := _CALL.get()):
                return make_worker(self, pipeline, **options)
            options["idle_timeout_secs"] = None  # It counts only speech.
            make_worker(self, call.take_over(pipeline), **options)
            return call.watch(self)

        def runner(self: WorkerRunner, **options: Any) -> None:
            no_signals = {"handle_sigint": False, "handle_sigterm": False}  # Only the main thread may handle one.
            make_runner(self, **options | no_signals if _CALL.get() else options)

        async def node(self: FlowManager, name: str, config: Any) -> None:
            if (call := _CALL.get()) and not call.has_heard and "prompt" in call.conversation.context:
                call.conversation.fail(BadInput(_OWN_PROMPTS))
            for each in (config.get("functions") or ()) if call else ():
                if schema := _schema_of(each):
                    guard.watch(schema.name, getattr(each, "handler", each))
            if call and self.current_node:
                call.conversation.handed_off(name)
            with guard.ACTIVITY.get(guard.Activity()).busy():
                await set_node(self, name, config)

        guard.install()
        PipelineWorker.__init__, WorkerRunner.__init__, FlowManager._set_node = worker, runner, node  # type: ignore[method-assign,assignment]

    async def converse(self, entry: Any, conversation: Conversation) -> None:
        call = _Call(conversation)
        async with call.running(entry):
            if not (call.started.is_set() and await call.unless_over(call.greet())):
                return
            async for line in conversation.lines():
                if not await call.unless_over(call.hear(line)):
                    return

    async def read(self, entry: Any, conversation: Conversation) -> Found:
        call = _Call(conversation, only_reading=True)
        with suppress(_Read):
            await call.enter(entry)
        model, context = call.parts()
        beside = list(things_beside(entry))
        if "prompt" in conversation.context and "FlowManager" in getattr(
            getattr(entry, "__code__", None), "co_names", ()
        ):
            raise BadInput(_OWN_PROMPTS)
        at_first = [*getattr(context.tools, "standard_tools", ())]
        of_flow = [(schema, getattr(each, "handler", each)) for each in beside if (schema := _schema_of(each))]
        found = Found(prompt=_prompt_of(model, context)[0], tools={name: {} for name in model._functions if name})
        for each in (*at_first, *(schema for schema, _ in of_flow)):
            parameters = {"type": "object", "properties": each.properties, "required": each.required}
            found.tools[each.name] = {"description": each.description, "parameters": parameters}
        handlers = [(name, each.handler) for name, each in model._functions.items() if name]
        handlers += [(each.name, each.handler) for each in at_first] + [
            (each.name, handler) for each, handler in of_flow
        ]
        handlers += [(each.name, each) for each in getattr(context.tools, "direct_functions", ())]
        for name, handler in handlers:
            found.note_function(name, guard.watch(name, handler))
        # Which of a flow's functions its first node offers is known only once it runs.
        found.handoff_tools = [
            each.name
            for each, handler in of_flow
            if "NodeConfig" in str(getattr(handler, "__annotations__", {}).get("return"))
        ]
        await model.cleanup()  # type: ignore[no-untyped-call]
        return found

    def canary(self, body: Callable[[], None]) -> tuple[Any, list[str]]:
        return guard.canary(body)


def _schema_of(thing: Any) -> Any:
    """The schema of a flow's function, which the bot offers only once it has reached a node."""
    if isinstance(thing, FlowsFunctionSchema):
        return thing
    if inspect.iscoroutinefunction(thing) and next(iter(inspect.signature(thing).parameters), None) == "flow_manager":
        return FlowsDirectFunctionWrapper(thing).to_function_schema()
    return None


RUNTIME = _Pipecat()
