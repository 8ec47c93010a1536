"""The checks on where a call went and how it ended: transferred, handed_off and ended_by."""

from collections.abc import Iterator
from dataclasses import replace

from dryline.checks.base import Check, Setup, checks_like
from dryline.checks.evidence import Evidence, Result
from dryline.model.base import JsonObject, Location, NonEmptyText
from dryline.model.form_fields import FieldReader
from dryline.model.outcome import EndedBy, Handoff
from dryline.resolver.transfers import needs_resolving


class _Destination(Check):
    """A check whose value is a destination, `true` for any or `false` for none."""

    controls = "to"

    def problems(self) -> Iterator[tuple[Location, str]]:
        if str(getattr(self, self.kind)).lower() in ("yes", "no"):
            yield (self.kind,), "write true or false, since 'yes' and 'no' are text"

    def to_row(self) -> JsonObject:
        to = getattr(self, self.kind)
        return {"to": to} if isinstance(to, str) else {} if to else {"kind": f"not {self.kind}"}

    @classmethod
    def from_row(cls, row: JsonObject, reader: FieldReader, where: Location) -> JsonObject:
        return {cls.kind: row["kind"] == cls.kind and (row["to"].strip() or True)}


class Transferred(_Destination):
    """The call was transferred to this number; `true` for any, `false` for none."""

    kind = "transferred"
    label = "Transfers the call"
    label_if_false = "Does not transfer the call"

    transferred: bool | NonEmptyText

    def evaluate(self, evidence: Evidence) -> Result:
        tried = [call for call in evidence.calls if call.entry and call.entry.kind == "transfer"]
        # The first transfer that connects takes the caller away, whatever the agent does next.
        call = next((each for each in tried if each.succeeded), None)
        destination = call.entry.destination if call and call.entry else None
        if call:
            actual = f"transferred to {destination or 'a destination that could not be resolved'}"
        else:
            actual = str(tried[-1]) if tried else "there was no transfer"
        spot = call or (tried[-1] if tried else None)
        if isinstance(self.transferred, bool):
            if self.transferred:
                return Result.of(bool(call), "a transfer", actual, spot)
            return Result.forbidding(not call, "no transfer", actual, spot)
        expected = f"a transfer to {self.transferred}"
        if call and destination is None and needs_resolving(evidence.team.tool(call.tool)):
            return Result("error", expected, f"{actual}: set 'resolve' on {call.tool}, so that Dryline can tell", spot)
        holds = destination is not None and evidence.locale.same_phone(destination, str(self.transferred))
        return replace(Result.of(holds, expected, actual, spot), ways=("to another place",) * bool(call and not holds))

    def lint(self, setup: Setup) -> Iterator[str]:
        if self.transferred:
            yield from _cannot_transfer(setup, self.transferred)


class HandedOff(_Destination):
    """The call passed to this squad member; `true` for any, `false` for none."""

    kind = "handed_off"
    label = "Hands over to another agent"
    label_if_false = "Does not hand over to another agent"

    handed_off: bool | NonEmptyText

    def evaluate(self, evidence: Evidence) -> Result:
        found = {event.to: i for i, event in enumerate(evidence.outcome.timeline) if isinstance(event, Handoff)}
        actual = f"handed off to {', '.join(found)}" if found else "there was no handoff"
        first = min(found.values(), default=None)
        if isinstance(self.handed_off, bool):
            if self.handed_off:
                return Result.of(bool(found), "a handoff", actual, event=first)
            return Result.forbidding(not found, "no handoff", actual, event=first)
        event = next((i for name, i in found.items() if name.casefold() == str(self.handed_off).casefold()), None)
        return Result.of(
            event is not None, f"a handoff to {self.handed_off}", actual, event=first if event is None else event
        )

    def objections(self, setup: Setup) -> Iterator[str]:
        if setup.agent.has_unknown_members:
            return
        if self.handed_off and len(setup.agent.members) < 2:
            yield f"config {setup.agent.config} has no squad to hand off within"
        elif isinstance(self.handed_off, str):
            yield from setup.agent.missing_member(self.handed_off)


class EndedByCheck(Check):
    """The caller, the agent, a transfer or the limit on turns ended the call."""

    kind = "ended_by"
    label = "Has the call end a certain way"
    controls = "ended_by"

    ended_by: EndedBy

    def evaluate(self, evidence: Evidence) -> Result:
        outcome, expected = evidence.outcome, f"ended by {self.ended_by}"
        if outcome.ended_by is None:
            return Result("error", expected, "the evidence does not say how the call ended")
        return Result.of(
            outcome.ended_by == self.ended_by, expected, f"ended by {outcome.ended_by}: {outcome.end_reason}"
        )

    def lint(self, setup: Setup) -> Iterator[str]:
        if self.ended_by == "transfer":
            yield from _cannot_transfer(setup)
        if setup.case.history and self.ended_by != "caller":
            yield "a single-turn case stops after one step, so check the tool call instead"
        for other in checks_like(setup.case, EndedByCheck):
            if other != self:
                yield f"another check wants the call ended by {other.ended_by}"
        if self.ended_by == "agent" and not any(setup.team.tool(name).kind == "end" for name in setup.agent.tools):
            yield "the agent has no tool that ends a call"

    def to_row(self) -> JsonObject:
        return self.as_written()

    @classmethod
    def from_row(cls, row: JsonObject, reader: FieldReader, where: Location) -> JsonObject:
        return {"ended_by": reader.required(row["ended_by"], (*where, "ended_by"), "choose how the call ends")}


def _cannot_transfer(setup: Setup, to: str | bool = True) -> Iterator[str]:
    case, team = setup.case, setup.team
    tools = {name: tool for name in setup.agent.tools if (tool := team.tool(name)).kind == "transfer"}
    canned = {each.tool for each in (*case.replay, *case.mocks)}
    if not tools:
        yield "the agent has no tool of 'kind: transfer'"
    elif isinstance(to, str) and not canned & tools.keys():
        if all(map(needs_resolving, tools.values())):
            yield f"{' and '.join(tools)} has no destinations, so set 'resolve' to say where a transfer would go"
        fixed = all(tool.destinations and not tool.resolve for tool in tools.values())
        numbers = [each.number for tool in tools.values() for each in tool.destinations]
        if fixed and not any(team.locale.same_phone(to, number) for number in numbers):
            yield f"the agent can only transfer to {', '.join(numbers)}"
