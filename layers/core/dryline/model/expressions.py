"""JMESPath over a tool's result."""

from typing import Any

import jmespath


def evaluate(expression: str, value: Any) -> Any:
    """None where the result does not have the shape that the expression needs."""
    try:
        return jmespath.search(expression, value)
    except (ValueError, TypeError):
        return None


def holds(expression: str, value: Any) -> bool:
    return bool(evaluate(expression, value))
