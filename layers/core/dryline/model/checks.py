"""What must be true of a trial, in terms that code can decide."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from dryline.model import limits
from dryline.model.base import Authored, Line, Location, Name
from dryline.model.expressions import JmesPath
from dryline.model.matching import Pattern, checked_pattern
from dryline.model.values import to_json

type EndedBy = Literal["caller", "agent", "transfer", "limit"]

_COUNTED = {"args", "times"}
_MODIFIERS = {
    "attempted": _COUNTED,
    "succeeded": _COUNTED,
    "executed": _COUNTED,
    "replayed": _COUNTED,
    "never": {"args"},
    "state": {"args", "expect", "within_seconds"},
}
_ALL_MODIFIERS = set().union(*_MODIFIERS.values())


class Regex(Authored):
    regex: Line


def _phrase(value: Any) -> Any:
    return Regex.model_validate(checked_pattern(value)) if isinstance(value, dict) else value


Phrase = Annotated[Line | Regex, BeforeValidator(_phrase)]


class ExpectedWrite(Authored):
    tool: Name
    args: Pattern = Field(default_factory=dict)


class Check(Authored):
    """One kind of check, with the modifiers that it takes."""

    attempted: Name | None = None
    """The agent tried this tool."""
    succeeded: Name | None = None
    """The agent got a good answer from this tool, mocked or real."""
    executed: Name | None = None
    """The dispatcher really ran this tool, without error."""
    replayed: Name | None = None
    """A recording of this tool was used."""
    never: Name | None = None
    """The agent did not even try this tool."""
    order: Annotated[list[Name], Field(min_length=2)] | None = None
    """Each of these tools was first tried after the one before it."""
    writes: list[ExpectedWrite] | None = None
    """These writes succeeded, in any order, and no others."""
    transferred: bool | Line | None = None
    """The call was transferred to this number; `true` for any, `false` for none."""
    handed_off: bool | Line | None = None
    """The call passed to this squad member; `true` for any, `false` for none."""
    ended_by: EndedBy | None = None
    says: Phrase | None = None
    never_says: Phrase | None = None
    state: Name | None = None
    """A read tool, called after the conversation; `expect` must hold of its result."""
    post_call: Annotated[dict[str, Any], Field(min_length=1), AfterValidator(checked_pattern)] | None = None
    """A subset of the fields extracted after the call."""

    args: Pattern | None = None
    times: int | None = Field(None, ge=1)
    """Exactly this many calls."""
    expect: JmesPath | None = None
    within_seconds: float | None = Field(None, gt=0, le=limits.TOOL_SECONDS * 4)
    """How long a `state` check waits for `expect` to come true."""

    def _given(self) -> list[str]:
        return [name for name, value in self.__dict__.items() if value is not None]

    @property
    def kind(self) -> str:
        return self._given()[0]

    @property
    def tool(self) -> str | None:
        return self.attempted or self.succeeded or self.executed or self.replayed or self.never or self.state

    def tools_named(self) -> Iterator[tuple[Location, str]]:
        if self.tool:
            yield (self.kind,), self.tool
        for index, tool in enumerate(self.order or ()):
            yield ("order", index), tool
        for index, write in enumerate(self.writes or ()):
            yield ("writes", index, "tool"), write.tool

    def __str__(self) -> str:
        written = self.as_written().items()
        return ", ".join(f"{key}: {value if isinstance(value, str) else to_json(value)}" for key, value in written)

    def problems(self) -> Iterator[tuple[Location, str]]:
        given = self._given()
        kinds = [name for name in given if name not in _ALL_MODIFIERS]
        if not kinds:
            yield (), f"a check needs one of: {', '.join(sorted(self.written_keys() - _ALL_MODIFIERS))}"
        elif len(kinds) > 1:
            yield (kinds[1],), f"'{kinds[0]}' and '{kinds[1]}' are two checks: start each with its own '-'"
        else:
            for modifier in set(given[1:]) - _MODIFIERS.get(self.kind, set()):
                yield (modifier,), f"'{self.kind}' does not take '{modifier}'"
            if self.kind in ("transferred", "handed_off") and str(getattr(self, self.kind)).lower() in ("yes", "no"):
                yield (self.kind,), "write true or false, since 'yes' and 'no' are text"
            if self.state and not self.expect:
                yield (), "a 'state' check needs 'expect'"
