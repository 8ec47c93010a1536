"""A recipe, which is a test idea for any team, and what came of compiling it for one."""

import json
from collections.abc import Iterator
from typing import Literal

from pydantic import Field, RootModel

from dryline.model.base import InputModel, JsonObject, Location, Name, Names, NonEmptyText, Record, Text, TextList
from dryline.model.case import Case, WrittenCase
from dryline.model.check_spec import CheckSpec, kind_of
from dryline.model.knowledge import Block
from dryline.model.mocks import Mock
from dryline.model.outcome import Usage
from dryline.model.values import digest

TIERS = ("common", "advanced")
GROUPS = ("all", "core", "own", *TIERS)
_LONGEST_ID = 100
_CHECKS = ("attempted", "succeeded", "never", "transferred")
type Status = Literal["compiled", "current", "edited", "skipped", "failed"]


def case_id_of(recipe: str) -> str:
    """The id of a recipe's case: prefixed, since people name their own cases `cancel` and `reschedule` too."""
    return f"gen-{recipe}"


class Recipe(InputModel):
    """A test idea for any team. Wherever it names a tool, it may name a capability, such as `booking`."""

    id: Name
    title: Text = ""
    tier: Literal["common", "advanced"] = "common"
    tags: TextList = Field(default_factory=list)
    critical: bool = False
    generation_instructions: NonEmptyText
    focus_areas: TextList = Field(min_length=1)
    needs: list[Block] = Field(default_factory=list, description="A team that lacks one of these blocks is skipped.")
    reads: list[Block] = Field(
        default_factory=list,
        description="Also shown to the model, if the team has them. Facts, services and the agent config always are.",
    )
    tools: Names = Field(default_factory=list, description="A team that lacks one of these is skipped.")
    mocks: Names = Field(default_factory=list, description="The case must mock those of these that the team has.")
    failures: list[Mock] = Field(
        default_factory=list,
        description="Put before the model's own mocks by code, so that a case about a broken tool really has one.",
    )
    checks: list[CheckSpec] = Field(
        default_factory=list, description="Added to the case by code, whatever the model writes."
    )
    caller_zip: Literal["inside", "outside", "either"] = "inside"

    @property
    def uses_tools(self) -> bool:
        return bool(self.tools)

    @property
    def case_id(self) -> str:
        return case_id_of(self.id)

    @property
    def case_tags(self) -> list[str]:
        return list(dict.fromkeys([*self.tags, self.tier, "generated"]))

    def listing(self) -> JsonObject:
        return self.model_dump(mode="json") | self.as_written() | {"uses_tools": self.uses_tools}

    def problems(self) -> Iterator[tuple[Location, str]]:
        if self.id in GROUPS:
            yield ("id",), f"'{self.id}' names a group of recipes. Choose another id"
        if len(self.id) > _LONGEST_ID:
            yield ("id",), f"a recipe's id has at most {_LONGEST_ID} characters"
        if self.caller_zip == "outside" and "zips" not in self.needs:
            yield ("caller_zip",), "a caller from outside the area takes 'needs: [zips]'"
        for index, failure in enumerate(self.failures):
            if failure.error is None or failure.after or failure.tool not in self.tools:
                yield ("failures", index), "a failure has an 'error', no 'after', and a 'tool' listed under 'tools'"
        for index, check in enumerate(self.checks):
            kind = kind_of(check)
            if kind not in _CHECKS:
                yield ("checks", index), f"a recipe's check is one of: {', '.join(_CHECKS)}"
            elif kind in ("attempted", "succeeded") and check[kind] not in self.tools:
                yield ("checks", index), f"list '{check[kind]}' under 'tools' too"


class Plan(Record):
    """The receipt for one compilation. With no case, the model found that the recipe does not apply."""

    recipe: str
    model: str
    inputs: dict[str, str] = Field(description="A hash of each thing that the model was shown.")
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

    case: WrittenCase
    usage: Usage = Field(default_factory=Usage)


def short_hash(value: object) -> str:
    return digest(json.dumps(value, sort_keys=True))[:12]


def fingerprint(case: Case) -> str:
    return short_hash({key: value for key, value in case.as_written().items() if key not in ("id", "origin")})


def is_edited(case: Case) -> bool:
    """Whether this is anything but a case exactly as it was compiled."""
    return case.origin is None or case.origin.fingerprint != fingerprint(case)
