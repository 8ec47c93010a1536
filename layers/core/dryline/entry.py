"""From a function's `handle(event, deps)` to what Lambda calls."""

import os
from collections.abc import Callable
from functools import cache, wraps
from typing import Any

from dryline.deps import Deps
from dryline.formats.http import Response
from dryline.model.base import JsonObject
from dryline.model.errors import DrylineError

type Handle = Callable[[JsonObject, Deps], JsonObject]


def lambda_handler(handle: Handle) -> Callable[[JsonObject, Any], JsonObject]:
    @cache
    def warm_deps() -> Deps:
        from dryline.aws import aws_deps  # A laptop imports the same functions, and never needs this.

        return aws_deps()

    def handler(event: JsonObject, context: Any) -> JsonObject:
        deps = warm_deps()
        deps.seconds_left = lambda: context.get_remaining_time_in_millis() / 1000
        return handle(event, deps)

    if "AWS_LAMBDA_FUNCTION_NAME" in os.environ:
        warm_deps()
    return handler


def answers_http(handle: Handle) -> Handle:
    """Turn each explained failure into its HTTP status."""

    @wraps(handle)
    def answer(event: JsonObject, deps: Deps) -> JsonObject:
        try:
            return handle(event, deps)
        except DrylineError as error:
            return Response.of_error(error).to_event()

    return answer
