"""A test idea for any team."""

from collections.abc import Iterator
from typing import Literal

from pydantic import Field

from dryline.model.base import Authored, JsonObject, Line, Lines, Location, Name, Names, Text
from dryline.model.checks import Check
from dryline.model.knowledge import Block
from dryline.model.mocks import Mock

TIERS = ("common", "advanced")
GROUPS = ("all", "core", "own", *TIERS)
_LONGEST_ID = 100
_CHECKS = ("attempted", "succeeded", "never", "transferred")


def case_id_of(recipe: str) -> str:
    """Prefixed, since people name their own cases `cancel` and `reschedule` too."""
    return f"gen-{recipe}"


class Recipe(Authored):
    """Wherever it names a tool, it may name a capability, such as `booking`, or a tool itself."""

    id: Name
    title: Text = ""
    tier: Literal["common", "advanced"] = "common"
    tags: Lines = Field(default_factory=list)
    critical: bool = False
    generation_instructions: Line
    focus_areas: Lines = Field(min_length=1)
    needs: list[Block] = Field(default_factory=list)
    """A team that lacks one of these blocks is skipped."""
    reads: list[Block] = Field(default_factory=list)
    """Also shown to the model, if the team has them. Facts, services and the agent config always are."""
    tools: Names = Field(default_factory=list)
    """A team that lacks one of these is skipped."""
    mocks: Names = Field(default_factory=list)
    """The case must mock those of these that the team has."""
    failures: list[Mock] = Field(default_factory=list)
    """Put before the model's own mocks by code, so that a case about a broken tool really has one."""
    checks: list[Check] = Field(default_factory=list)
    """Added to the case by code, whatever the model writes."""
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
            if check.kind not in _CHECKS:
                yield ("checks", index), f"a recipe's check is one of: {', '.join(_CHECKS)}"
            elif check.tool and not check.never and check.tool not in self.tools:
                yield ("checks", index), f"list '{check.tool}' under 'tools' too"
