"""Standing between an agent's code and its tools, where both run in this process. `dryline.tool` marks a function."""

import inspect
import threading
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import Any, Protocol, overload
from weakref import WeakSet

from dryline.errors import Outage

TOOL_MARK = "dryline_tool"


class Guard(Protocol):
    """Decides a call before its body runs, and gives the body's result or what answers in its place."""

    def call(self, tool: str, args: dict[str, Any], body: Callable[[], Any]) -> Any: ...

    async def call_async(self, tool: str, args: dict[str, Any], body: Callable[[], Awaitable[Any]]) -> Any: ...

    def fail(self, error: BaseException) -> None: ...


CURRENT: ContextVar[Guard | None] = ContextVar("dryline_guard", default=None)
_under_way: set[Guard] = set()
_left_behind: WeakSet[threading.Thread] = WeakSet()


@contextmanager
def guarding(guard: Guard) -> Iterator[None]:
    """Put the block, and the tasks that it starts, behind `guard`."""
    token, before = CURRENT.set(guard), set(threading.enumerate())
    _under_way.add(guard)
    try:
        yield
    finally:
        _left_behind.update(set(threading.enumerate()) - before)
        _under_way.discard(guard)
        CURRENT.reset(token)


def guard_for(tool: str) -> Guard | None:
    """The guard of the conversation that is calling, or None outside tests. One that could be a test's is refused."""
    if (guard := CURRENT.get()) or not (_under_way or threading.current_thread() in _left_behind):
        return guard
    refusal = Outage(
        f"{tool} was not run, since it was called on a thread that Dryline cannot trace to a conversation. "
        "Start such work with asyncio.to_thread, or through contextvars.copy_context().run"
    )
    for each in list(_under_way):  # One of them lacks this call in its evidence.
        each.fail(refusal)
    raise refusal


def arguments_of(function: Callable[..., Any], args: tuple[Any, ...], named: dict[str, Any]) -> dict[str, Any]:
    """A call's arguments by name, without `self` and without those that were left at None."""
    signature, found = inspect.signature(function), dict[str, Any]()
    for name, value in signature.bind(*args, **named).arguments.items():
        if signature.parameters[name].kind is inspect.Parameter.VAR_KEYWORD:
            found |= value
        elif name not in ("self", "cls") and not (value is None is signature.parameters[name].default):
            found[name] = value
    return found


@overload
def tool[F: Callable[..., Any]](function: F, /) -> F: ...
@overload
def tool[F: Callable[..., Any]](*, name: str) -> Callable[[F], F]: ...
def tool(function: Any = None, /, *, name: str | None = None) -> Any:
    """Mark a function as a tool of a `platform: python` agent. Outside a test, it is called as if it had no mark."""
    if function is None:
        return lambda function: tool(function, name=name)  # type: ignore[call-overload]
    called = name or function.__name__

    def plain(*args: Any, **named: Any) -> Any:
        if guard := guard_for(called):
            return guard.call(called, arguments_of(function, args, named), lambda: function(*args, **named))
        return function(*args, **named)

    async def awaited(*args: Any, **named: Any) -> Any:
        if guard := guard_for(called):
            return await guard.call_async(called, arguments_of(function, args, named), lambda: function(*args, **named))
        return await function(*args, **named)

    guarded = wraps(function)(awaited if inspect.iscoroutinefunction(function) else plain)
    setattr(guarded, TOOL_MARK, called)
    return guarded
