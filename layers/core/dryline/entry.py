"""From a function's `handle(event, deps)` to what Lambda calls."""

import os
from collections.abc import Callable
from functools import cache
from typing import Any

from dryline.deps import Deps, Handle
from dryline.model.base import JsonObject
from dryline.startup import loading


@cache
def _warm_deps() -> Deps:
    with loading():
        from dryline.aws.wiring import aws_deps  # A laptop imports the same functions, and never needs this.

        return aws_deps()


def lambda_handler(handle: Handle) -> Callable[[JsonObject, Any], JsonObject]:
    def handler(event: JsonObject, context: Any, deps: Deps | None = None) -> JsonObject:
        deps = deps or _warm_deps()
        deps.seconds_left = lambda: context.get_remaining_time_in_millis() / 1000
        try:
            return handle(event, deps)
        except Exception as error:
            from dryline.aws.telemetry import describe, logger

            logger().error("failed", extra={"error": describe(error), "request": context.aws_request_id})
            # Lambda logs what is raised, and Step Functions keeps it. The message could quote a caller or a token.
            raise type(type(error).__name__, (Exception,), {})(f"see request {context.aws_request_id}") from None

    if "AWS_LAMBDA_FUNCTION_NAME" in os.environ:
        _warm_deps()
    return handler
