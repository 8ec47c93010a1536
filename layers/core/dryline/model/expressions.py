"""JMESPath over a tool's result."""

from functools import lru_cache
from math import prod
from typing import Annotated, Any

import jmespath
from jmespath.functions import Functions
from jmespath.lexer import Lexer
from pydantic import AfterValidator

from dryline.errors import suggestion
from dryline.model import limits
from dryline.model.values import brief, counted

MOST_COPIES = 100
_TOO_DEEP = f"this expression is nested more than {limits.NESTING} levels deep"
_EXAMPLE = "One that works: status == 'booked' && length(jobs) > `0`"
_COMPARATORS = {"eq", "ne", "lt", "lte", "gt", "gte"}
_PATH_GOES_ON = {"dot", "lbracket", "flatten", "filter"}
_SIDE_BY_SIDE = {"multi_select_list", "multi_select_dict", "function_expression"}
_ONE_OR_THE_OTHER = {"or_expression", "and_expression", "comparator"}


def evaluate(expression: str, value: Any) -> Any:
    """An expression's value, or None where the result does not have the shape that it needs."""
    try:
        return jmespath.search(expression, value)
    except (ValueError, TypeError, OverflowError):
        return None


def holds(expression: str, value: Any) -> bool:
    """Whether an expression is true. `status == booked`, without quotes, does not hold for want of both fields."""
    fields = value if isinstance(value, dict) else {}
    return all(name in fields for name in _fields_compared_with(expression)) and bool(evaluate(expression, value))


@lru_cache(maxsize=1024)
def _fields_compared_with(expression: str) -> list[str]:
    nodes, names = [jmespath.compile(expression).parsed], []
    for node in nodes:
        if node["type"] in ("and_expression", "not_expression"):
            nodes += node["children"]
        elif node["type"] == "comparator" and node["children"][1]["type"] == "field":
            names.append(node["children"][1]["value"])
    return names


def _checked(expression: str) -> str:
    try:
        tree = jmespath.compile(expression).parsed
    except ValueError as error:
        why = str(error).splitlines()[0].removeprefix("Bad jmespath expression: ").removesuffix(", for expression:")
        raise ValueError(f"not a JMESPath expression: {why.rstrip(':')}. {_EXAMPLE}") from None
    except RecursionError:
        raise ValueError(_TOO_DEEP) from None
    if _copies(tree, 1) > MOST_COPIES:
        raise ValueError(f"this expression could make more than {MOST_COPIES} copies of a result: simplify it")
    _check_constants(expression)
    return expression


def _check_constants(expression: str) -> None:
    """Refuse `"failed"` and `true`, which JMESPath takes for fields, so that `status != "failed"` always holds."""
    tokens = list(Lexer().tokenize(expression))
    for before, token, after in zip(tokens, tokens[1:], tokens[2:], strict=False):
        is_compared = before["type"] in _COMPARATORS and after["type"] not in _PATH_GOES_ON
        if is_compared or (before["type"], after["type"]) == ("comma", "rparen"):
            name = brief(token["value"], 60)
            if token["type"] == "quoted_identifier":
                raise ValueError(f'"{name}" would be a field: write \'{name}\' for text, or @."{name}" for the field')
            if token["type"] == "unquoted_identifier" and name.lower() in ("true", "false"):
                raise ValueError(f"{name} would be a field: write `{name.lower()}`, with the backticks")


def _copies(node: Any, depth: int) -> int:
    """How many times over the node's value can hold its input. Each `[@, @] |` doubles that."""
    if depth > limits.NESTING:
        raise ValueError(_TOO_DEEP)
    below = [_copies(child, depth + 1) for child in node["children"] if isinstance(child, dict)] or [1]
    if node["type"] == "function_expression":
        _check_call(node["value"], len(node["children"]))
    return (sum if node["type"] in _SIDE_BY_SIDE else max if node["type"] in _ONE_OR_THE_OTHER else prod)(below)


def _check_call(name: str, given: int) -> None:
    """Refuse a wrong function call. JMESPath finds one only when it runs, where it would look like the agent's."""
    known = Functions.FUNCTION_TABLE
    if name not in known:
        raise ValueError(f"JMESPath has no function {brief(name, 60)}. {suggestion(name, known)}")
    takes = known[name]["signature"]
    if given < len(takes) or (given > len(takes) and not takes[-1].get("variadic")):
        raise ValueError(f"{name} takes {counted(len(takes), 'argument')}, not {given}")


JmesPath = Annotated[str, AfterValidator(_checked)]
