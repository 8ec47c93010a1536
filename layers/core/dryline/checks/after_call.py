"""The checks on what a call left behind: state and post_call."""

from collections.abc import Iterator
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from dryline.checks.base import Check, Setup
from dryline.checks.evidence import Evidence, Result, listed
from dryline.checks.tool_calls import ToolCheck
from dryline.model import limits
from dryline.model.base import JsonObject, Location, Name
from dryline.model.expressions import JmesPath, holds
from dryline.model.form_fields import FieldReader, show_fields
from dryline.model.matching import checked_pattern, differences
from dryline.model.team import Team
from dryline.model.values import brief, json_or_text


class State(ToolCheck):
    """A read tool is called after the conversation, and `expect` must hold of its result."""

    kind = "state"
    label = "Leaves the right data behind"
    controls = "tool args expect"

    state: Name
    expect: JmesPath | None = None
    within_seconds: float | None = Field(None, gt=0, le=limits.TOOL_SECONDS * 4)
    """How long to wait for `expect` to come true."""

    def problems(self) -> Iterator[tuple[Location, str]]:
        if not self.expect:
            yield (), "a 'state' check needs 'expect'"

    def evaluate(self, evidence: Evidence) -> Result:
        expected = f"after the call, {self.state} shows {self.expect}"
        readings = [each for each in evidence.outcome.state if (each.tool, each.args) == (self.state, self.args or {})]
        if not readings:
            return Result("error", expected, "this was not read after the call, so the case must be run again")
        if not readings[-1].ok:
            return Result("error", expected, f"the read failed: {brief(readings[-1].result)}")
        result = readings[-1].result
        return Result.of(holds(str(self.expect), json_or_text(result)), expected, f"it returned {brief(result)}")

    def mistakes(self, team: Team) -> Iterator[tuple[Location, str]]:
        if (tool := team.tools.get(self.state)) and tool.kind != "read":
            yield ("state",), f"a 'state' check may only call a read, and {self.state} is a {tool.kind}"

    def lint(self, setup: Setup) -> Iterator[str]:
        if not (setup.team.sandbox(self.state) or setup.team.production(self.state)):
            yield f"there is no dispatcher to read {self.state} from"

    @classmethod
    def from_row(cls, row: JsonObject, reader: FieldReader, where: Location) -> JsonObject:
        reader.required(row["expect"], (*where, "expect"), "say what must be true of the answer")
        return super().from_row(row, reader, where)


class PostCallFields(Check):
    """The fields that were extracted after the call include these."""

    kind = "post_call"
    label = "Files the right after-call fields"
    controls = "post_call"

    post_call: Annotated[dict[str, Any], Field(min_length=1), AfterValidator(checked_pattern)]

    def evaluate(self, evidence: Evidence) -> Result:
        expected = f"after the call, {brief(self.post_call)}"
        if evidence.outcome.post_call is None:
            return Result("error", expected, "no post-call fields arrived")
        wrong = differences(self.post_call, evidence.outcome.post_call, evidence.locale)
        return Result.of(not wrong, expected, listed(wrong) or "just so")

    def objections(self, setup: Setup) -> Iterator[str]:
        if setup.mode != "voice":
            yield "only a --voice run has post-call fields. Choose other cases with --tag or --suite"

    def to_row(self) -> JsonObject:
        return {"post_call": show_fields(self.post_call)}

    @classmethod
    def from_row(cls, row: JsonObject, reader: FieldReader, where: Location) -> JsonObject:
        place = (*where, "post_call")
        return {"post_call": reader.fields(reader.required(row["post_call"], place, "give at least one field"), place)}
