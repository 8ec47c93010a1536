"""What every check is: fields, an evaluation, the mistakes that it can have, and a row in the case editor."""

import json
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, ClassVar, Self

from pydantic import ValidationError
from pydantic_core import to_jsonable_python

from dryline.checks.evidence import Evidence, Result
from dryline.model.base import InputModel, JsonObject, Location
from dryline.model.case import Case
from dryline.model.check_spec import kind_of, parse_check
from dryline.model.config import Agent
from dryline.model.form_fields import FieldReader, show_fields
from dryline.model.team import Team
from dryline.model.trial import Mode
from dryline.model.validation import mistakes
from dryline.model.values import as_text, object_at, to_json
from dryline.plugins import CHECKS


@dataclass(frozen=True)
class Setup:
    """A case with the team and agent that it is to run on."""

    case: Case
    team: Team
    agent: Agent
    mode: Mode = "chat"


class Check(InputModel):
    """One kind of check. Defining a subclass with a `kind`, a field of that name and `evaluate` registers it."""

    kind: ClassVar[str]
    """The key that starts the check in a case file."""
    label: ClassVar[str] = ""
    """What the case editor calls it, after the words "The agent". By default, its key."""
    label_if_false: ClassVar[str] = ""
    """If set, the editor offers the check with the value `false` under this name."""
    controls: ClassVar[str] = "value options"
    """Which of the editor's controls its row shows."""
    forbids: ClassVar[bool] = False
    """One failure fails its case at once, whatever the other trials say."""

    @classmethod
    def __pydantic_init_subclass__(cls, **options: Any) -> None:
        if "kind" in vars(cls):
            if cls.kind not in cls.model_fields:
                raise TypeError(f"{cls.__name__} needs a field called {cls.kind}, as its kind is")
            CHECKS.add(cls.kind, cls)

    @abstractmethod
    def evaluate(self, evidence: Evidence) -> Result:
        """Decide the check on one finished trial."""

    @classmethod
    def evaluate_together(cls, checks: Sequence[Self], evidence: Evidence) -> list[Result]:
        """Decide all of a case's checks of this kind. Override it where they compete for the same evidence."""
        return [check.evaluate(evidence) for check in checks]

    def left_out(self, evidence: Evidence) -> str | None:
        """Why it does not apply to this trial, which then gets a note in place of a result."""
        return None

    def tools_named(self) -> Iterator[tuple[Location, str]]:
        """The tools that it names, each with its place. The team must have them."""
        return iter(())

    def mistakes(self, team: Team) -> Iterator[tuple[Location, str]]:
        """What makes it wrong for this team, so that its case is neither saved nor run."""
        return iter(())

    def objections(self, setup: Setup) -> Iterator[str]:
        """Why it cannot run on this agent, so that the run is refused."""
        return iter(())

    def lint(self, setup: Setup) -> Iterator[str]:
        """Why it can never pass, which `dryline check` reports."""
        return iter(())

    def to_row(self) -> JsonObject:
        """The text of each of its controls."""
        options = self.as_written()
        value = show_fields({"value": options.pop(self.kind)}).removeprefix("value: ")
        return {"value": value, "options": show_fields(options)}

    @classmethod
    def from_row(cls, row: JsonObject, reader: FieldReader, where: Location) -> JsonObject:
        """The check as a case file would have it. Mistakes go to `reader`."""
        value = reader.required(row["value"], (*where, "value"), "give a value")
        options = object_at(reader.fields(row["options"], (*where, "options")))
        return {cls.kind: reader.fields(f"value: {value}", (*where, "value")).get("value")} | options

    def as_written(self) -> JsonObject:
        return {self.kind: to_jsonable_python(getattr(self, self.kind))} | super().as_written()

    def __str__(self) -> str:
        return ", ".join(f"{key}: {as_text(value)}" for key, value in self.as_written().items())


class Unavailable(Check):
    """Stands for a stored check whose class this process cannot find or use."""

    written: JsonObject
    why: str

    def evaluate(self, evidence: Evidence) -> Result:
        return Result("error", str(self), self.why)

    def mistakes(self, team: Team) -> Iterator[tuple[Location, str]]:
        yield (), self.why

    def to_row(self) -> JsonObject:
        return {"kind": kind_of(self.written)}

    def as_written(self) -> JsonObject:
        return self.written


def checks_of(case: Case) -> list[Check]:
    return [*map(check_from, case.checks)]


def checks_like[C: Check](case: Case, kind: type[C]) -> list[C]:
    return [check for check in checks_of(case) if isinstance(check, kind)]


def check_from(spec: JsonObject) -> Check:
    try:
        return _parsed(to_json(spec))
    except ValidationError as error:
        why = f"'{kind_of(spec)}' is not a check that can be used here: is its plugin installed?"
        return Unavailable(written=spec, why=f"{why} ({mistakes(error)[0][1]})")


@lru_cache(maxsize=4096)
def _parsed(spec: str) -> Check:
    check: Check = parse_check(json.loads(spec))
    return check
