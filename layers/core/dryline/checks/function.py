"""A Python function as a check."""

import dis
import inspect
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import count, pairwise
from threading import Lock
from typing import Self

from dryline.checks.base import Check
from dryline.checks.evidence import Evidence, Result
from dryline.model.base import Location, NonEmptyText, Text
from dryline.model.team import Team
from dryline.model.values import brief, digest

# A stored case has only the name. Nothing is ever imported by it, so a case cannot make a stack run code.
_FUNCTIONS: dict[tuple[str, str], Callable[[Evidence], object]] = {}
_ELSEWHERE = "a function is a check only in the process that built its case. Anywhere else, use a plugin"
_NAMING = Lock()


class FunctionCheck(Check):
    """A function of this process that takes the `Evidence`, and returns a bool or a `Result`, or else asserts."""

    kind = "python"

    python: NonEmptyText
    version: Text = ""
    """Changes with the function's source, so that an old baseline does not excuse a new check."""

    @classmethod
    def of(cls, function: Callable[[Evidence], object]) -> Self:
        name, source = getattr(function, "__name__", type(function).__name__), repr(function)
        if inspect.iscoroutinefunction(function):
            raise ValueError(f"{name} is async, and a check is a plain function")
        with suppress(OSError, TypeError, ValueError, AttributeError):
            source = inspect.getsource(function)
            source += repr([each.cell_contents for each in function.__closure__ or ()])
        with _NAMING:  # Two closures can have the same source.
            versions = (digest(f"{source}{number}")[:8] for number in count())
            version = next(each for each in versions if _FUNCTIONS.setdefault((name, each), function) == function)
        return cls(python=name, version=version)

    def evaluate(self, evidence: Evidence) -> Result:
        if not (function := _FUNCTIONS.get((self.python, self.version))):
            return Result("error", self.python, _ELSEWHERE)
        expected = (inspect.getdoc(function) or "").partition("\n")[0] if inspect.isroutine(function) else ""
        expected = expected or f"{self.python} holds"
        try:
            found = function(evidence)
        except BaseException as error:
            if not isinstance(error, AssertionError) and type(error).__name__ != "Failed":  # From pytest.fail.
                raise
            return Result("fail", expected, str(error) or "an assertion failed")
        if found is None and _only_asserts(function):
            return Result("pass", expected, "its assertions held")
        if isinstance(found, bool):
            return Result.of(found, expected, f"it returned {found}")
        if isinstance(found, Result):
            return found
        return Result(
            "error", expected, f"it returned {brief(repr(found), 80)}: return True or False, or assert in its own body"
        )

    def mistakes(self, team: Team) -> Iterator[tuple[Location, str]]:
        if (self.python, self.version) not in _FUNCTIONS:
            yield (), _ELSEWHERE

    def __str__(self) -> str:
        return f"python: {self.python}"


def _only_asserts(function: Callable[..., object]) -> bool:
    """Whether None from it is a pass. It is not from `return re.search(…)`, nor where `return` was forgotten."""
    while isinstance(function, partial):
        function = function.func
    steps = list(dis.get_instructions(function)) if inspect.isroutine(function) else []
    returned = [before for before, step in pairwise(steps) if step.opname == "RETURN_VALUE"]
    returned += [step for step in steps if step.opname == "RETURN_CONST"]
    return any(step.opname == "RAISE_VARARGS" for step in steps) and all(each.argrepr == "None" for each in returned)
