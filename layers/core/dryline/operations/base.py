"""What an operation is: a typed function with its route, its least role and whether it is a job. Lists are paged."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from inspect import Parameter, signature
from pkgutil import iter_modules
from typing import Annotated, Any, Concatenate, Protocol

from pydantic import Field, TypeAdapter

from dryline.deps import Deps
from dryline.errors import BadInput
from dryline.model.base import InputModel, JsonObject, Name, Record
from dryline.model.values import to_json
from dryline.operations.access import require
from dryline.store.keys import Key, Role

API_PREFIX = "/api/v1"


@dataclass(frozen=True)
class Context:
    """Where an operation runs, and for whom."""

    deps: Deps
    key: Key
    public_url: str | None = None
    """Where vendors and clients reach trials."""
    in_process: bool = False
    """The caller is this machine's own user, who alone may name code to run."""


@dataclass
class Operation[**P, R]:
    """A function that can be called in process or over HTTP. Its signature says where each argument travels.

    Keyword-only parameters go in the query, those that `path` names in the path, and any other is the body. A body
    whose parameter the path names too has its `id` there.
    """

    function: Callable[Concatenate[Context, P], R]
    method: str
    path: str
    role: Role
    status: int
    job: str | None
    precheck: Callable[..., object] | None

    def __post_init__(self) -> None:
        self.name = self.function.__name__
        self.path_names: list[str] = re.findall(r"\{(\w+)\}", self.path)
        whole = signature(self.function)
        self._signature = whole.replace(parameters=list(whole.parameters.values())[1:])
        self.parameters = self._signature.parameters
        self.query = [name for name, each in self.parameters.items() if each.kind is Parameter.KEYWORD_ONLY]
        positional = (each for name, each in self.parameters.items() if name not in self.query)
        self.body = next((each.name for each in positional if each.annotation is not str), None)
        self._adapters: dict[str, TypeAdapter[Any]] = {}

    def __call__(self, ctx: Context, /, *args: P.args, **named: P.kwargs) -> R:
        """Do the work here and now, even if it is a job over HTTP."""
        self.authorize(ctx.key, self.bind(*args, **named))
        return self.function(ctx, *args, **named)

    def bind(self, *args: P.args, **named: P.kwargs) -> JsonObject:
        """The arguments by name."""
        return dict(self._signature.bind(*args, **named).arguments)

    def authorize(self, key: Key, arguments: JsonObject) -> None:
        require(key, self.role, None if self.role == "admin" else arguments.get("team"))

    def adapter(self, name: str) -> TypeAdapter[Any]:
        """The validator of a parameter, or of the result under the name `return`. Each is built on first use."""
        if name not in self._adapters:
            self._adapters[name] = TypeAdapter(self.function.__annotations__[name])
        return self._adapters[name]


class _Decorator(Protocol):
    def __call__[**P, R](self, function: Callable[Concatenate[Context, P], R], /) -> Operation[P, R]: ...


def operation(
    route: str | None,
    *,
    role: Role,
    status: int = 200,
    job: str | None = None,
    precheck: Callable[..., object] | None = None,
) -> _Decorator:
    """Declare an operation at a route such as `GET /teams/{team}`. With a `team`, the role must be held in that team.

    With `job`, which names its kind, the route answers at once and the work is done elsewhere. `precheck` takes the
    same arguments, and refuses what it can before such a job is queued.
    """
    method, _, path = (route or "").partition(" ")

    def declare[**P, R](function: Callable[Concatenate[Context, P], R], /) -> Operation[P, R]:
        answer = 202 if job else 204 if function.__annotations__["return"] is None else status
        return Operation(function, method, path, role, answer, job, precheck)

    return declare


@cache
def all_operations() -> list[Operation[..., Any]]:
    """Every operation of every module in this package, so that a new one needs no other change."""
    package = import_module(__package__)
    modules = [import_module(f"{__package__}.{each.name}") for each in iter_modules(package.__path__)]
    found = {each.name: each for module in modules for each in vars(module).values() if isinstance(each, Operation)}
    return list(found.values())


def as_plain_data(argument: Any) -> Any:
    """An argument as plain data, for a request or a job's event."""
    return argument.as_written() if isinstance(argument, InputModel) else argument


@cache
def routes() -> list[Operation[..., Any]]:
    """The operations that the API offers."""
    return [each for each in all_operations() if each.path]


PAGE = 100
LARGEST_PAGE = 1_000
_PAGE_BYTES = 2_000_000  # Lambda's reply holds 6 MB, after base64.

Cursor = Annotated[Name | None, Field(description="The `next` of the page before.")]
Limit = Annotated[int, Field(ge=1, le=LARGEST_PAGE, description="Large items make a page shorter than this.")]


class Page[T](Record):
    items: list[T]
    next: str | None = Field(None, description="The `cursor` for the next page, if there is one.")


def page_of[T](items: Iterable[T], limit: int, cursor_of: Callable[[T], str]) -> Page[T]:
    taken: list[T] = []
    size = 0
    for item in items:
        size += len(to_json(item).encode())
        if len(taken) == limit or (taken and size > _PAGE_BYTES):
            return Page(items=taken, next=cursor_of(taken[-1]))
        taken.append(item)
    return Page(items=taken)


def past[T](items: list[T], cursor: str | None, cursor_of: Callable[[T], str]) -> list[T]:
    """The items after a cursor, in a list that never changes."""
    cursors = [None, *map(cursor_of, items)]
    if cursor not in cursors:
        raise BadInput("cursor: give the 'next' of the page before")
    return items[cursors.index(cursor) :]


def every_item[T](read_page: Callable[..., Page[T]], limit: int = LARGEST_PAGE) -> Iterator[T]:
    """All the items of a list. `read_page` is given `cursor` and `limit`."""
    page = read_page(limit=limit)
    yield from page.items
    while page.next:
        page = read_page(cursor=page.next, limit=limit)
        yield from page.items
