"""Standing between an agent's code and its tools, where both run in this process. `dryline.tool` marks a function."""

import inspect
import os
import threading
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache, wraps
from pathlib import Path
from typing import Any, Protocol, get_type_hints, overload
from weakref import WeakSet

from dryline.errors import Outage

TOOL_MARK = "dryline_tool"


class Guard(Protocol):
    """Decides a call before its body runs, and gives the body's result or what answers in its place."""

    def call(self, tool: str, args: dict[str, Any], body: Callable[[], Any], returns: Any = None) -> Any: ...

    async def call_async(
        self, tool: str, args: dict[str, Any], body: Callable[[], Awaitable[Any]], *, returns: Any = None
    ) -> Any: ...

    def fail(self, error: BaseException) -> None: ...


CURRENT: ContextVar[Guard | None] = ContextVar("dryline_guard", default=None)
_under_way: set[Guard] = set()
_left_behind: WeakSet[threading.Thread] = WeakSet()
"""The threads that have lived beside a conversation, and so may yet do its work."""
_CHILDREN = "DRYLINE_REFUSED_CALLS"
"""A process that the agent starts inherits this: our process's id, and a file to make if it refuses a call."""
_IN_ANOTHER_PROCESS = "was not run, since it was called in another process, where Dryline cannot answer it"
_lock = threading.Lock()


@contextmanager
def guarding(guard: Guard) -> Iterator[None]:
    """Put the block, and the tasks that it starts, behind `guard`."""
    token = CURRENT.set(guard)
    with _lock:
        _under_way.add(guard)
        os.environ[_CHILDREN] = f"{os.getpid()} {_refusals()}"
    try:
        yield
    finally:
        with _lock:
            _left_behind.update(each for each in threading.enumerate() if each is not threading.main_thread())
            _under_way.discard(guard)
            if not _under_way:
                os.environ.pop(_CHILDREN, None)
        CURRENT.reset(token)


@cache
def _refusals() -> Path:
    """It exists only from a refusal until that is reported, so a process that is killed leaves nothing."""
    from tempfile import gettempdir

    return Path(gettempdir(), f"dryline-{os.urandom(16).hex()}")


def report_refusals() -> None:
    """Tell the conversations under way of what their processes were refused."""
    with _lock:
        try:
            why = _refusals().read_text(encoding="utf-8").partition("\n")[0]
        except FileNotFoundError:
            return
        _refusals().unlink()
    _fail_all(Outage(why or f"a tool {_IN_ANOTHER_PROCESS}"))  # Its line may not be written yet.


def _fail_all(refusal: Outage) -> None:
    for each in list(_under_way):  # One of them lacks this call in its evidence.
        each.fail(refusal)


def guard_for(tool: str) -> Guard | None:
    """The guard of the conversation that is calling, or None outside tests. One that could be a test's is refused."""
    parent, _, refusals = os.environ.get(_CHILDREN, "").partition(" ")
    if parent and parent != str(os.getpid()):
        why = f"{tool} {_IN_ANOTHER_PROCESS}"
        with suppress(OSError), Path(refusals).open("a", encoding="utf-8") as file:
            file.write(f"{why}\n")
        raise Outage(why)
    if (guard := CURRENT.get()) or not (_under_way or threading.current_thread() in _left_behind):
        return guard
    refusal = Outage(
        f"{tool} was not run, since it was called on a thread that Dryline cannot trace to a conversation, so all "
        "under way are in doubt. Start such work with asyncio.to_thread, or through contextvars.copy_context().run"
    )
    _fail_all(refusal)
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


def _returns(function: Callable[..., Any]) -> Any:
    with suppress(Exception):  # An annotation may name what is not there.
        return get_type_hints(function).get("return")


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
            return guard.call(
                called, arguments_of(function, args, named), lambda: function(*args, **named), _returns(function)
            )
        return function(*args, **named)

    async def awaited(*args: Any, **named: Any) -> Any:
        if guard := guard_for(called):
            return await guard.call_async(
                called,
                arguments_of(function, args, named),
                lambda: function(*args, **named),
                returns=_returns(function),
            )
        return await function(*args, **named)

    guarded = wraps(function)(awaited if inspect.iscoroutinefunction(function) else plain)
    setattr(guarded, TOOL_MARK, called)
    return guarded
