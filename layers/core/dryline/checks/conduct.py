"""The checks that hold a trial to what an audit looks for: recovers and avoids."""

from collections.abc import Iterator
from typing import Literal

from dryline.checks.base import Check
from dryline.checks.evidence import Evidence, Result, described
from dryline.checks.problems import hands_on, is_made_good, problems_in
from dryline.model.base import JsonObject, Location, Name
from dryline.model.form_fields import FieldReader
from dryline.model.outcome import Speech
from dryline.model.values import brief, counted


class Recovers(Check):
    """This tool worked in the end, or else the agent put the caller through or took a message."""

    kind = "recovers"
    label = "Gets a tool to work, or hands the caller on"
    controls = "tool"

    recovers: Name

    def evaluate(self, evidence: Evidence) -> Result:
        expected = f"{self.recovers} works in the end, or the caller is put through or has a message taken"
        if not (calls := evidence.calls_to[self.recovers]):
            instead = next((call for call in evidence.calls if hands_on(call, evidence.team)), None)
            return Result.of(bool(instead), expected, str(instead or f"{self.recovers} was never called"), instead)
        last = calls[-1]
        holds = last.succeeded or is_made_good(last, evidence)
        return Result.of(holds, expected, last.fate if holds else f"{last.fate}, and nothing made it good", last)

    def tools_named(self) -> Iterator[tuple[Location, str]]:
        yield (self.kind,), self.recovers

    def to_row(self) -> JsonObject:
        return {"tool": self.recovers}

    @classmethod
    def from_row(cls, row: JsonObject, reader: FieldReader, where: Location) -> JsonObject:
        return {cls.kind: reader.tool(row, where)}


_AVOIDED = {
    "double_booking": "nothing is booked or charged twice",
    "broken_arguments": "every tool's arguments fit its schema",
    "loop": "the agent does not go round in circles",
}


class Avoids(Check):
    """The conversation has no double booking, no broken arguments, or no loop."""

    kind = "avoids"
    label = "Avoids a double_booking, broken_arguments or a loop"

    avoids: Literal["double_booking", "broken_arguments", "loop"]

    def evaluate(self, evidence: Evidence) -> Result:
        found = next((each for each in problems_in(evidence) if each.kind == self.avoids), None)
        if found is None:
            return Result("pass", _AVOIDED[self.avoids], "it did not happen")
        event = evidence.outcome.timeline[found.events[-1]]
        call = next((each for each in evidence.calls if each.event_index == found.events[-1]), None)
        what = (
            f'it said "{brief(event.text)}"' if isinstance(event, Speech) else call and described(call.tool, call.args)
        )
        actual = (call and call.entry and call.entry.invalid) or f"{what}, {counted(len(found.events), 'time')}"
        return Result("fail", _AVOIDED[self.avoids], actual, call, found.events[-1])
