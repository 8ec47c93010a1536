"""What came of compiling a recipe for a team."""

import json
from typing import Literal

from pydantic import Field, RootModel

from dryline.model.base import Record
from dryline.model.case import Case
from dryline.model.outcome import Usage
from dryline.model.values import digest

type Status = Literal["compiled", "current", "edited", "skipped", "failed"]


class Plan(Record):
    """The receipt for one compilation. With no case, the model found that the recipe does not apply."""

    recipe: str
    model: str
    inputs: dict[str, str]
    """A hash of each thing that the model was shown."""
    case: Case | None = None
    reason: str = ""


class PlanList(RootModel[list[Plan]], defer_build=True):
    pass


class Generated(Record):
    recipe: str
    status: Status
    case: Case | None = None
    reason: str = ""
    plan: Plan | None = None
    usage: Usage = Field(default_factory=Usage)
    """What was spent on it this time."""


class Described(Record):
    """A case drafted from a person's description."""

    case: Case
    usage: Usage = Field(default_factory=Usage)


def short_hash(value: object) -> str:
    return digest(json.dumps(value, sort_keys=True))[:12]


def fingerprint(case: Case) -> str:
    return short_hash({key: value for key, value in case.as_written().items() if key not in ("id", "origin")})


def is_edited(case: Case) -> bool:
    """Whether this is anything but a case exactly as it was compiled."""
    return case.origin is None or case.origin.fingerprint != fingerprint(case)
