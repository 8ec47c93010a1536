"""Routes that call operations. An operation's signature says where each of its arguments comes from.

Powertools' router keeps the current request on a class, where one thread of `dryline serve` would read another's.
This one keeps nothing between requests.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from inspect import Parameter, signature
from typing import Any

from pydantic import TypeAdapter

from dryline.deps import Deps
from dryline.formats.http import Request
from dryline.model.base import JsonObject, is_name
from dryline.model.errors import DrylineError, NotFound, suggestion
from dryline.model.values import parse_json
from dryline.store.keys import Key, Role
from dryline.web.access import require, role_of
from dryline.web.mistakes import parsed, refuse_mistakes

PREFIX = "/api/v1"


class WrongMethod(DrylineError):
    http_status = 405

    def __init__(self, allowed: list[str]) -> None:
        super().__init__(f"this address takes {', '.join(allowed)}")
        self.allowed = allowed


@dataclass(frozen=True)
class Argument:
    name: str
    adapter: TypeAdapter[Any]
    required: bool


@dataclass
class Route:
    """Keyword-only parameters come from the query, those that `path` names from the path, and any other is the body.

    A body whose parameter the path names too takes its `id` from the path.
    """

    method: str
    path: str
    operation: Callable[..., Any]
    status: int = 200

    def __post_init__(self) -> None:
        self.role: Role = role_of(self.operation)
        self._segments = (PREFIX + self.path).strip("/").split("/")
        self._parameters = signature(self.operation).parameters
        self.path_names = [segment.strip("{}") for segment in self._segments if segment.startswith("{")]

    @cached_property
    def query(self) -> list[Argument]:
        return [_argument(each) for each in self._parameters.values() if each.kind is Parameter.KEYWORD_ONLY]

    @cached_property
    def body(self) -> Argument | None:
        own = [each for each in list(self._parameters.values())[2:] if each.kind is not Parameter.KEYWORD_ONLY]
        return next((_argument(each) for each in own if each.annotation is not str), None)

    def match(self, path: list[str]) -> dict[str, str] | None:
        return match_path(self._segments, path)

    def call(self, deps: Deps, asker: Key, request: Request, named: dict[str, str], public_url: str) -> Any:
        require(asker, self.role, named.get("team"))  # Before the body is read, although the operation checks too.
        arguments: JsonObject = named | self._from_query(dict(request.parameters))
        if "public_url" in self._parameters:
            arguments["public_url"] = public_url
        if body := self.body:
            data = parse_json(request.body or b"{}", "the request")
            name = named.get(body.name)
            if name and isinstance(data, dict) and data.setdefault("id", name) != name:
                refuse_mistakes([(("id",), f"the address says that the id is {name}")])
            arguments[body.name] = parsed(body.adapter.validate_python, data)
        return self.operation(deps, asker, **arguments)

    def _from_query(self, given: dict[str, str]) -> JsonObject:
        known = {each.name: each for each in self.query}
        unknown = [((name,), f"unknown parameter. {suggestion(name, known)}") for name in given if name not in known]
        missing = [name for name, each in known.items() if each.required and name not in given]
        refuse_mistakes([*unknown, *(((name,), f"this is required, as ?{name}=") for name in missing)])
        return {name: parsed(known[name].adapter.validate_python, text, (name,)) for name, text in given.items()}


def match_path(segments: list[str], path: list[str]) -> dict[str, str] | None:
    """The names that stand where `segments` has `{placeholders}`, if the rest is the same."""
    if len(path) != len(segments):
        return None
    named = {}
    for wanted, given in zip(segments, path, strict=True):
        if wanted.startswith("{") and is_name(given):
            named[wanted.strip("{}")] = given
        elif wanted != given or wanted.startswith("{"):
            return None
    return named


def _argument(parameter: Parameter) -> Argument:
    return Argument(parameter.name, TypeAdapter(parameter.annotation), parameter.default is Parameter.empty)


def find_route(routes: Iterable[Route], request: Request) -> tuple[Route, dict[str, str]]:
    at_path = {route.method: (route, named) for route in routes if (named := route.match(request.path)) is not None}
    if request.method in at_path:
        return at_path[request.method]
    if at_path:
        raise WrongMethod(list(at_path))
    raise NotFound(f"there is no such route: {PREFIX}/openapi.json lists them")
