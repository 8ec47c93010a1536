"""JMESPath over a tool's result."""

from math import prod
from typing import Annotated, Any

import jmespath
from jmespath.functions import Functions
from pydantic import AfterValidator

from dryline.model import limits
from dryline.model.errors import suggestion
from dryline.model.values import brief, counted

MOST_COPIES = 100
_TOO_DEEP = f"this expression is nested more than {limits.NESTING} levels deep"
_SIDE_BY_SIDE = {"multi_select_list", "multi_select_dict", "function_expression"}
_ONE_OR_THE_OTHER = {"or_expression", "and_expression", "comparator"}


def evaluate(expression: str, value: Any) -> Any:
    """None where the result does not have the shape that the expression needs."""
    try:
        return jmespath.search(expression, value)
    except (ValueError, TypeError, OverflowError):
        return None


def holds(expression: str, value: Any) -> bool:
    return bool(evaluate(expression, value))


def _checked(expression: str) -> str:
    try:
        tree = jmespath.compile(expression).parsed
    except ValueError as error:
        raise ValueError(f"not a JMESPath expression: {str(error).splitlines()[0]}") from None
    except RecursionError:
        raise ValueError(_TOO_DEEP) from None
    if _copies(tree, 1) > MOST_COPIES:
        raise ValueError(f"this expression could make more than {MOST_COPIES} copies of a result: simplify it")
    return expression


def _copies(node: Any, depth: int) -> int:
    """How many times over the node's value can hold its input. Each `[@, @] |` doubles that."""
    if depth > limits.NESTING:
        raise ValueError(_TOO_DEEP)
    below = [_copies(child, depth + 1) for child in node["children"] if isinstance(child, dict)] or [1]
    if node["type"] == "function_expression":
        _check_call(node["value"], len(node["children"]))
    return (sum if node["type"] in _SIDE_BY_SIDE else max if node["type"] in _ONE_OR_THE_OTHER else prod)(below)


def _check_call(name: str, given: int) -> None:
    """JMESPath finds these mistakes only when it runs, where they would look like the agent's."""
    known = Functions.FUNCTION_TABLE
    if name not in known:
        raise ValueError(f"JMESPath has no function {brief(name, 60)}. {suggestion(name, known)}")
    takes = known[name]["signature"]
    if given < len(takes) or (given > len(takes) and not takes[-1].get("variadic")):
        raise ValueError(f"{name} takes {counted(len(takes), 'argument')}, not {given}")


JmesPath = Annotated[str, AfterValidator(_checked)]
