"""Logs and metrics. Neither holds an error's message, which may quote a caller, a token or a secret."""

from functools import cache
from threading import Lock
from traceback import extract_tb

from aws_lambda_powertools import Logger
from aws_lambda_powertools.metrics import EphemeralMetrics, MetricUnit

from dryline.model.base import JsonObject

NAMESPACE = "Dryline"
_PRINTING = Lock()  # Powertools prints a metric and its newline apart, and CloudWatch drops a line with two on it.


@cache
def logger() -> Logger:
    return Logger()


def record(kind: str, detail: JsonObject) -> None:
    """Write one log line, and count `kind` by its result."""
    metrics = EphemeralMetrics(namespace=NAMESPACE)  # `Metrics` shares its state between threads.
    if result := detail.get("status") or detail.get("gate"):
        metrics.add_dimension("result", str(result))
    metrics.add_metric(kind.title().replace("-", ""), MetricUnit.Count, 1)
    with _PRINTING:
        logger().info(kind, extra={name: value for name, value in detail.items() if name != "reason"})
        metrics.flush_metrics()


def describe(error: BaseException) -> JsonObject:
    """What went wrong and where, with its cause, and the code of an AWS error."""
    where = [f"{frame.filename}:{frame.lineno} {frame.name}" for frame in extract_tb(error.__traceback__)]
    described: JsonObject = {"type": type(error).__name__, "where": where}
    if operation := getattr(error, "operation_name", None):
        described |= {"operation": operation, "code": vars(error)["response"]["Error"].get("Code")}
    return described | ({"cause": describe(error.__cause__)} if error.__cause__ else {})
