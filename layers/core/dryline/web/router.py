"""Powertools' router, made safe for a host with threads."""

from threading import local
from typing import Any

from aws_lambda_powertools.event_handler import APIGatewayHttpResolver, Response

from dryline.model.values import to_json


class _PerThread:
    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __init__(self, default: type) -> None:
        self._default = default
        self._local = local()

    def __get__(self, instance: object, owner: type) -> Any:
        return vars(self._local).setdefault(self._name, self._default())

    def __set__(self, instance: object, value: Any) -> None:
        setattr(self._local, self._name, value)


class Router(APIGatewayHttpResolver):
    """Powertools keeps the current request on a class, where one thread would read another's."""

    current_event: Any = _PerThread(dict)
    context: Any = _PerThread(dict)
    processed_stack_frames: Any = _PerThread(list)

    def _to_proxy_event(self, event: dict[str, Any]) -> Any:
        self.current_event = super()._to_proxy_event(event)
        return self.current_event


def json_response(value: Any, status: int = 200) -> Response[str]:
    return Response(status, "application/json", to_json(value))
