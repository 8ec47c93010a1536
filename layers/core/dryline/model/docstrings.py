"""The docstring under each field of a model, which a JSON Schema shows as its description.

Pydantic's `use_attribute_docstrings` reads the source of every model at import, which a cold start cannot afford.
"""

import ast
from functools import cache
from inspect import cleandoc, getsource
from itertools import pairwise
from textwrap import dedent

from pydantic import BaseModel


def field_docstrings(model: type) -> dict[str, str]:
    """By field name, with those that it inherits."""
    # `Page[Case]` and the like are made at run time, and have no source of their own.
    written = [each for each in model.__mro__ if "__firstlineno__" in vars(each) and each is not BaseModel]
    return {name: text for each in reversed(written) for name, text in _own(each).items()}


@cache
def _own(model: type) -> dict[str, str]:
    [definition] = ast.parse(dedent(getsource(model))).body
    assert isinstance(definition, ast.ClassDef)
    found = {}
    for pair in pairwise(definition.body):
        match pair:
            case ast.AnnAssign(target=ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                found[name] = cleandoc(text)
    return found
