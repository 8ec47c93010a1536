"""One conversation with an agent in this process: its turns, and each of its tool calls decided before the body runs.

The agent's code runs on one event loop that all conversations share, as it would in its own server. Each trial's thread
hands it a line and waits.
"""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Coroutine, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from contextvars import Context
from dataclasses import is_dataclass
from functools import cache, partial
from queue import Empty, SimpleQueue
from threading import Lock
from typing import Any

from pydantic import BaseModel, TypeAdapter
from pydantic_core import to_jsonable_python

from dryline.dispatch.forward import Sender, hidden
from dryline.dispatch.tool_calls import ToolCallHandler
from dryline.errors import AgentFault, Closed, DrylineError
from dryline.guard import guarding, report_refusals
from dryline.model.base import JsonObject
from dryline.model.outcome import Attempt, Event, Handoff, Speech
from dryline.model.trial import Answer, ToolCall
from dryline.model.values import as_text, json_or_text, map_text
from dryline.platforms.own_agent import context_of, described, fault_of, is_transfer
from dryline.platforms.session import Session, note_ending
from dryline.platforms.variables import missing_context
from dryline.resolver.results import is_good
from dryline.threads import Workers, background

type Record = Callable[[Answer], None]
"""Takes what a tool's own body answered."""
type Decision = Answer | Callable[[], Answer] | None
"""What answers in place of the body, at once or after a wait. None lets the body run."""

_SECONDS_TO_CLOSE = 5
_NOT_A_TEST = Answer.error("This is no conversation, so nothing was done.")
_STARTING = Lock()


class _DaemonThreads(ThreadPoolExecutor):
    """For `asyncio.to_thread`: as many as are wanted, and a hung one does not hold up the exit."""

    _workers = Workers()

    def submit[T](self, work: Callable[..., T], /, *args: Any, **named: Any) -> Future[T]:
        return self._workers.start(partial(work, *args, **named))


@cache
def _shared_loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    loop.set_default_executor(_DaemonThreads())
    loop.set_exception_handler(lambda *_: None)  # It would print what callers said.

    def run() -> None:
        while True:
            with suppress(BaseException):  # An agent's `sys.exit` ends its own task, and no other.
                loop.run_forever()

    background(run)
    return loop


class ToolError(RuntimeError):
    """A tool's call was blocked, or failed."""


def as_data(answer: Answer, returns: Any = None) -> Any:
    """An answer as a function would return it, and of the type that it `returns` if it can be."""
    data = {"error": answer.result} if answer.is_error else json_or_text(answer.result)
    if answer.is_error and isinstance(returns, type) and (is_dataclass(returns) or issubclass(returns, BaseModel)):
        raise ToolError(answer.result)  # Such a function has no other way to fail.
    if returns is str:
        return as_text(data) if answer.is_error else answer.result
    with suppress(Exception):  # Any annotation at all may be there.
        return TypeAdapter(returns).validate_python(data) if returns and not answer.is_error else data
    return data


def plain_data(value: Any) -> Any:
    whole = map_text(value, lambda text, _: _encodable(text))
    return to_jsonable_python(whole, fallback=str, inf_nan_mode="null", bytes_mode="base64")


def _encodable(text: str) -> str:
    return text.encode(errors="replace").decode()


class Conversation:
    """What an agent's runtime is given. This one is a rehearsal: it keeps nothing, and lets only `reads` run."""

    def __init__(self, seconds: float, reads: Collection[str] = ()) -> None:
        self.id = "rehearsal"
        self.context: JsonObject = {"calling_from": None, "as_of": None, "variables": {}}
        self.tried: list[str] = []
        self.is_over = False
        self._seconds, self._reads = seconds, reads
        self._lines: asyncio.Queue[Any] = asyncio.Queue()
        self._turns: SimpleQueue[DrylineError | None] = SimpleQueue()
        with _STARTING:
            self._loop = _shared_loop()

    # For the runtime, on the event loop.

    async def lines(self) -> AsyncIterator[Any]:
        """Each thing that the caller says. Asking for the next says that the agent's turn is over."""
        while True:
            report_refusals()
            self._turns.put(None)
            if (line := await self._lines.get()) is None:
                return
            yield line

    def prompt_for(self, own: str) -> str:
        """The instructions to use, given the agent's own."""
        return own

    def said(self, text: str, at: float | None = None) -> None:
        """Note the agent's words, which it began `at` this time."""

    def said_before_leaving(self, text: str) -> None:
        """Note a reply that came after the turn's calls, but that the caller hears before any transfer."""

    def handed_off(self, to: str) -> None:
        """Note that another agent has taken the call."""

    def turned_away(self, call: ToolCall, why: str) -> None:
        """Note a call that the runtime refused by itself, as for an unknown tool."""

    def hang_up(self) -> None:
        """Note that the agent has ended the call."""

    def fail(self, error: BaseException) -> None:
        """End the conversation with a failure that the runtime would only have logged."""
        self._turns.put(fault_of(error))

    def is_read(self, tool: str) -> bool:
        return tool in self._reads

    def decide(self, tool: str, args: JsonObject) -> tuple[Decision, Record]:
        self.tried.append(tool)
        return None if tool in self._reads and not self.is_over else _NOT_A_TEST, lambda answer: None

    def answer_of(self, tool: str, result: Any) -> Answer:
        return Answer(result="" if result is None else as_text(plain_data(result)), ok=True)

    def call(self, tool: str, args: JsonObject, body: Callable[[], Any], returns: Any = None) -> Any:
        decision, record = self.decide(tool, args)
        if decision:
            return as_data(decision() if callable(decision) else decision, returns)
        with _recording_failure(record):
            record(self.answer_of(tool, result := body()))
        return result

    async def call_async(
        self,
        tool: str,
        args: JsonObject,
        body: Callable[[], Awaitable[Any]],
        in_its_place: Callable[[Answer], Any] | None = None,
        shown: Callable[[Any], Any] = lambda result: result,
        *,
        returns: Any = None,
    ) -> Any:
        """Run the body if it may run. `shown` makes of its result what the model is given."""
        decision, record = self.decide(tool, args)
        if decision:
            answer = await asyncio.to_thread(decision) if callable(decision) else decision
            return in_its_place(answer) if in_its_place else as_data(answer, returns)
        with _recording_failure(record):
            record(self.answer_of(tool, shown(result := await body())))
        return result

    # For the trial, on its own thread.

    @contextmanager
    def running(self, runtime: Callable[[], Coroutine[Any, Any, None]]) -> Iterator[None]:
        """Run the agent behind the guard until the block ends. The block starts once the agent waits for a line."""

        async def run() -> None:
            with guarding(self):
                try:
                    await runtime()
                    report_refusals()
                    self.hang_up()
                    self._turns.put(None)
                except BaseException as error:
                    self.fail(error)

        task = Context().run(asyncio.run_coroutine_threadsafe, run(), self._loop)
        try:
            self._await_turn("start")
            yield
        except BaseException:
            task.cancel()
            raise
        finally:
            self.is_over = True
            self._loop.call_soon_threadsafe(self._lines.put_nowait, None)
            wait([] if task.cancelled() else [task], _SECONDS_TO_CLOSE)
            task.cancel()

    def tell(self, line: Any) -> None:
        """Give the agent a line, and wait for the end of its turn."""
        self._loop.call_soon_threadsafe(self._lines.put_nowait, line)
        self._await_turn("answer")

    def _await_turn(self, awaited: str) -> None:
        give_up_at = time.monotonic() + self._seconds
        while time.monotonic() < give_up_at:
            with suppress(Empty):
                if fault := self._turns.get(timeout=0.1):
                    raise fault
                return
            self._keep_waiting()
        raise AgentFault(f"the agent did not {awaited} within {self._seconds:g} s, its config's 'timeout_seconds'")

    def _keep_waiting(self) -> None:
        """Raise if the wait should be given up."""


@contextmanager
def _recording_failure(record: Record) -> Iterator[None]:
    try:
        yield
    except asyncio.CancelledError:
        record(Answer.error("The call was cancelled."))
        raise
    except BaseException as error:
        if type(error).__name__ in ("ToolError", "StopResponse"):  # How a tool says no, or that no reply is due.
            record(Answer.error(str(error)) if str(error) else Answer(result="", ok=True))
        else:
            crash = Answer.error(described(error), outage=not isinstance(fault_of(error), AgentFault))
            record(crash.replace(http_status=500))
        raise


class TrialConversation(Conversation):
    """A conversation whose tool calls go to dispatch, and whose events go on a trial's timeline."""

    def __init__(self, session: Session) -> None:
        reads = {name for name, tool in session.team.tools.items() if tool.kind == "read"}
        super().__init__(session.agent.definition["timeout_seconds"], reads)
        self.id, self.context = session.id, context_of(session)
        self._session, self._handler = session, ToolCallHandler(session.deps, session.journal)
        self._events: list[
            list[Any]
        ] = []  # Each with its time, since a runtime tells of words after the call they led to.
        self._turn_began, self._has_hung_up = time.time(), False

    def prompt_for(self, own: str) -> str:
        self._session.prompt = self.context.get("prompt", own + missing_context("", self._session))
        return str(self._session.prompt)

    def _add(self, event: Event, at: float | None = None) -> list[Any]:
        self._events.append(timed := [at or time.time(), event])
        return timed

    def said(self, text: str, at: float | None = None) -> None:
        if text.strip():
            delay = round((time.time() - self._turn_began) * 1000, 1)
            self._add(
                Speech(
                    role="agent",
                    text=self._session.deps.secrets.hide(_encodable(text.strip()), self._session.team.id),
                    turn=self._session.turn,
                    latency_ms=delay,
                ),
                at,
            )

    def said_before_leaving(self, text: str) -> None:
        self.said(text, next((at - 1e-6 for at, each in self._events if is_transfer(each, self._session)), None))

    def handed_off(self, to: str) -> None:
        self._add(Handoff(to=to, turn=self._session.turn))

    def turned_away(self, call: ToolCall, why: str) -> None:
        self._add(Attempt(**dict(call.replace(turn=self._session.turn)), result=why, dispatched=False))

    def hang_up(self) -> None:
        self._has_hung_up = True

    def answer_of(self, tool: str, result: Any) -> Answer:
        answer = super().answer_of(tool, result)
        return answer.replace(ok=is_good(answer.result, self._session.team.tool(tool)))

    def decide(self, tool: str, args: JsonObject) -> tuple[Decision, Record]:
        session, call = self._session, ToolCall(tool=tool, args=plain_data(args), turn=self._session.turn)
        try:
            begun = _NOT_A_TEST if self.is_over else self._handler.begin(call)
        except DrylineError as error:
            self.fail(AgentFault(str(error)) if isinstance(error, Closed) else error)
            begun = Answer.error(str(error))
        timed = self._add(Attempt(**dict(call)))

        def noted(answer: Answer) -> Answer:
            timed[1] = timed[1].replace(result=answer.result)
            return answer

        def record(answer: Answer) -> None:
            assert isinstance(begun, int)
            stored = answer.replace(result=hidden(session.deps, answer.result, Sender(session.team)))
            noted(self._handler.finish(begun, stored))

        if isinstance(begun, int):
            return None, record
        return noted(begun) if isinstance(begun, Answer) else lambda: noted(begun()), record

    def tell(self, line: Any) -> None:
        self._turn_began = time.time()
        super().tell(line)

    def _await_turn(self, awaited: str) -> None:
        try:
            super()._await_turn(awaited)
        finally:
            events, self._events = self._events, []
            self._session.timeline += [event for _, event in sorted(events, key=lambda timed: timed[0])]
        note_ending(self._session)
        if self._has_hung_up:
            self._session.end("agent", "the agent hung up")

    def _keep_waiting(self) -> None:
        self._session.check_time()
