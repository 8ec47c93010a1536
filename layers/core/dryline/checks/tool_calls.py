"""The checks on tool calls: succeeded, attempted, executed, replayed, never, order and writes."""

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from typing import Any, ClassVar, Self

from pydantic import Field

from dryline.checks.base import Check, Setup, checks_like
from dryline.checks.evidence import Call, Evidence, Result, described, listed
from dryline.checks.lint import impossible_arguments
from dryline.model.base import InputModel, JsonObject, Location, Name
from dryline.model.form_fields import FieldReader, filled, show_fields
from dryline.model.matching import Pattern, differences, matches
from dryline.model.mocks import Canned
from dryline.model.team import Team
from dryline.model.values import as_text, counted
from dryline.resolver.results import canned_answer


class ToolCheck(Check):
    """A check whose value is a tool's name."""

    args: Pattern | None = None

    @property
    def tool(self) -> str:
        return str(getattr(self, self.kind))

    def tools_named(self) -> Iterator[tuple[Location, str]]:
        yield (self.kind,), self.tool

    def to_row(self) -> JsonObject:
        written = {key: str(value) for key, value in self.as_written().items() if key != self.kind}
        return written | {"tool": self.tool, "args": show_fields(self.args or {})}

    @classmethod
    def from_row(cls, row: JsonObject, reader: FieldReader, where: Location) -> JsonObject:
        plain = {key: row[key].strip() for key in cls.model_fields if key not in (cls.kind, "args")}
        args = reader.fields(row["args"], (*where, "args"), row["tool"])
        return {cls.kind: reader.tool(row, where)} | filled(args=args, **plain)


class ExpectedCall(ToolCheck):
    """A check that a call was made. Among a case's checks of one kind, a call satisfies only one."""

    controls = "tool args times"
    wanted: ClassVar[str]

    times: int | None = Field(None, ge=1)
    """Exactly this many calls."""

    def qualifies(self, call: Call) -> bool:
        return True

    def evaluate(self, evidence: Evidence) -> Result:
        return self.evaluate_together([self], evidence)[0]

    @classmethod
    def evaluate_together(cls, checks: Sequence[Self], evidence: Evidence) -> list[Result]:
        calls, fitting = evidence.calls, [check._fitting(evidence) for check in checks]
        wants = [n for n, check in enumerate(checks) for _ in range(check._calls_taken(fitting[n]))]
        taken: dict[int, list[int]] = defaultdict(list)
        for want, index in pair_up([fitting[n] for n in wants]).items():
            taken[wants[want]].append(index)
        results = []
        for n, (check, found) in enumerate(zip(checks, fitting, strict=True)):
            enough = len(found) == check.times if check.times else bool(found)
            holds = enough and len(taken[n]) == check._calls_taken(found)
            shown = taken[n] if holds and not check.times else found
            results.append(check._explain(holds, [calls[index] for index in shown], evidence))
        return results

    def _fitting(self, evidence: Evidence) -> list[int]:
        tool, args = self.tool, self.args or {}
        return [
            index
            for index, call in enumerate(evidence.calls)
            if call.tool == tool and self.qualifies(call) and matches(args, call.args, evidence.locale)
        ]

    def _calls_taken(self, fitting: list[int]) -> int:
        """How many calls it uses up. `times` with no `args` only counts them, and leaves them for other checks."""
        if self.times is None:
            return 1
        return self.times if self.args and len(fitting) == self.times else 0

    def _explain(self, holds: bool, found: list[Call], evidence: Evidence) -> Result:
        times = {None: "", 1: ", exactly once"}.get(self.times, f", exactly {self.times} times")
        expected = f"{described(self.tool, self.args)} {self.wanted}{times}"
        if holds:
            return Result("pass", expected, found[-1].fate, found[-1])
        if found:
            miscounted = self.times and len(found) != self.times
            actual = f"it happened {counted(len(found), 'time')}" if miscounted else "its call satisfied another check"
            too_many = len(found) > (self.times or len(found))
            return Result("fail", expected, actual, found[-1], ways=("too many",) * too_many)
        if not (calls := evidence.calls_to[self.tool]):
            return Result("fail", expected, f"{self.tool} was never called")
        wrong = {id(call): differences(self.args or {}, call.args, evidence.locale) for call in calls}
        nearest = min(reversed(calls), key=lambda call: len(wrong[id(call)]))
        parts = [*wrong[id(nearest)][:3], nearest.fate]
        if isinstance(self, Replayed) and nearest.entry and nearest.entry.miss:
            parts.append(nearest.entry.miss)
        return Result("fail", expected, "; ".join(parts), nearest, ways=_wrong_arguments(wrong[id(nearest)]))

    def lint(self, setup: Setup) -> Iterator[str]:
        return _cannot_be_called(self.tool, self.args or {}, setup)


class Succeeded(ExpectedCall):
    """The agent got a good answer from this tool, mocked or real."""

    kind = "succeeded"
    label = "Uses a tool successfully"
    wanted = "succeeds"

    succeeded: Name

    def qualifies(self, call: Call) -> bool:
        return call.succeeded

    def lint(self, setup: Setup) -> Iterator[str]:
        return chain(super().lint(setup), _left_out_of_writes(self.tool, setup), _cannot_succeed(self.tool, setup))


class Attempted(ExpectedCall):
    """The agent tried this tool."""

    kind = "attempted"
    label = "Tries a tool"
    wanted = "is attempted"

    attempted: Name


class Executed(ExpectedCall):
    """The dispatcher really ran this tool, without error."""

    kind = "executed"
    label = "Really runs a tool, with no mock"
    wanted = "is run by the dispatcher without error"

    executed: Name

    def qualifies(self, call: Call) -> bool:
        return call.entry is not None and call.entry.source == "live" and call.entry.ok

    def lint(self, setup: Setup) -> Iterator[str]:
        never_run = _cannot_succeed(self.tool, setup, for_real=True)
        return chain(super().lint(setup), _left_out_of_writes(self.tool, setup), never_run)


class Replayed(ExpectedCall):
    """A recording of this tool was used."""

    kind = "replayed"
    label = "Gets a tool’s recorded answer"
    wanted = "is answered from a recording"

    replayed: Name

    def qualifies(self, call: Call) -> bool:
        return call.entry is not None and call.entry.source == "replay"

    def lint(self, setup: Setup) -> Iterator[str]:
        yield from super().lint(setup)
        if (recorded := sum(each.tool == self.tool for each in setup.case.replay)) < (self.times or 1):
            yield f"the case has {recorded or 'no'} recordings of {self.tool}"


class Never(ToolCheck):
    """The agent did not even try this tool."""

    kind = "never"
    label = "Never tries a tool"
    controls = "tool args"
    forbids = True

    never: Name

    def evaluate(self, evidence: Evidence) -> Result:
        def is_forbidden(call: Call) -> bool:
            # Unreadable arguments may have been the forbidden ones, and so is "85003" for 85003.
            pairs = [(self.args or {}, call.args), (_all_text(self.args or {}), _all_text(call.args))]
            return call.unreadable or any(matches(pattern, args, evidence.locale) for pattern, args in pairs)

        found = next(filter(is_forbidden, evidence.calls_to[self.never]), None)
        expected = f"{described(self.never, self.args)} is never attempted"
        return Result.forbidding(not found, expected, str(found or "it was not"), found)

    def mistakes(self, team: Team) -> Iterator[tuple[Location, str]]:
        for why in impossible_arguments(self.never, team.tool(self.never), self.args or {}, any_type=True):
            yield (), f"this can never fail: {why}"


class Order(Check):
    """Each of these tools was first tried after the one before it."""

    kind = "order"
    label = "Uses tools in this order"
    controls = "steps"

    order: list[Name] = Field(min_length=2)

    def evaluate(self, evidence: Evidence) -> Result:
        tools = self.order
        expected = "in this order: " + ", then ".join(tools)
        actual = ", then ".join(call.tool for call in evidence.calls if call.tool in tools) or "none of them was called"
        places: list[int] = []
        for number, tool in enumerate(tools):
            # A tool's first mention stands for its first call, so booking before the lookup is not undone by a retry.
            after = places[-1] if tool in tools[:number] else -1
            place = next((i for i, call in enumerate(evidence.calls) if call.tool == tool and i > after), None)
            if place is None:
                return Result("fail", expected, actual)
            places.append(place)
        early = next((evidence.calls[later] for earlier, later in pairwise(places) if later < earlier), None)
        return Result.of(early is None, expected, actual, early)

    def tools_named(self) -> Iterator[tuple[Location, str]]:
        return ((("order", index), tool) for index, tool in enumerate(self.order))

    def lint(self, setup: Setup) -> Iterator[str]:
        return (why for tool in self.order for why in _cannot_be_called(tool, {}, setup))

    def to_row(self) -> JsonObject:
        return {"steps": [{"tool": tool, "args": ""} for tool in self.order]}

    @classmethod
    def from_row(cls, row: JsonObject, reader: FieldReader, where: Location) -> JsonObject:
        if len(row["steps"]) < 2:
            reader.mistakes.append(((*where, "steps"), "add at least two tools"))
        return {"order": [reader.tool(step, (*where, "steps", index)) for index, step in enumerate(row["steps"])]}


class ExpectedWrite(InputModel):
    tool: Name
    args: Pattern = Field(default_factory=dict)


class Writes(Check):
    """These writes succeeded, in any order, and no others."""

    kind = "writes"
    label = "Makes these changes and no others"
    controls = "steps step-args"

    writes: list[ExpectedWrite]

    def evaluate(self, evidence: Evidence) -> Result:
        wanted = self.writes
        done = [call for call in evidence.calls if call.entry and call.entry.kind == "write" and call.entry.ok]
        paired = pair_up(
            [
                [
                    i
                    for i, call in enumerate(done)
                    if call.tool == w.tool and matches(w.args, call.args, evidence.locale)
                ]
                for w in wanted
            ]
        )
        taken = set(paired.values())
        extra = [call for index, call in enumerate(done) if index not in taken]
        spot = extra[0] if extra else None
        problems, ways = [], []
        for write in (each for index, each in enumerate(wanted) if index not in paired):
            if near := next((call for call in extra if call.tool == write.tool), None):
                extra.remove(near)
                wrong = differences(write.args, near.args, evidence.locale)
                problems.append(f"in {write.tool}, {listed(wrong)}")
                ways += [f"{way} in {write.tool}" for way in _wrong_arguments(wrong)]
                continue
            ways.append(f"no {write.tool}")
            if failed := [call for call in evidence.calls_to[write.tool] if not call.succeeded]:
                spot = spot or failed[-1]
                problems.append(str(failed[-1]))
            else:
                problems.append(f"missing: {described(write.tool, write.args)}")
        # Production would have carried out what Dryline blocked.
        blocked = [call for call in evidence.calls if _is_blocked_write(call) and str(call) not in problems]
        problems += [f"unexpected: {described(call.tool, call.args)}" for call in extra]
        problems += [f"unexpected, though the test blocked it: {described(call.tool, call.args)}" for call in blocked]
        expected = (
            f"only these writes: {listed([described(w.tool, w.args) for w in wanted])}" if wanted else "no writes"
        )
        actual = listed(problems) or f"{counted(len(done), 'write')} succeeded"
        is_unlisted = any(all(call.tool != write.tool for write in wanted) for call in extra + blocked)
        ways += [f"an extra {call.tool}" for call in extra + blocked]
        spot = spot or next(iter(blocked), None)
        return Result(
            "fail" if problems else "pass", expected, actual, spot, irreversible=is_unlisted, ways=tuple(ways)
        )

    def tools_named(self) -> Iterator[tuple[Location, str]]:
        return ((("writes", index, "tool"), write.tool) for index, write in enumerate(self.writes))

    def lint(self, setup: Setup) -> Iterator[str]:
        for write in self.writes:
            yield from _cannot_be_called(write.tool, write.args, setup)
            if setup.team.tool(write.tool).kind != "write":
                yield f"{write.tool} is not a write"
            yield from _cannot_succeed(write.tool, setup)

    def to_row(self) -> JsonObject:
        return {"steps": [{"tool": each.tool, "args": show_fields(each.args)} for each in self.writes]}

    @classmethod
    def from_row(cls, row: JsonObject, reader: FieldReader, where: Location) -> JsonObject:
        def write(step: JsonObject, at: Location) -> JsonObject:
            return filled(tool=reader.tool(step, at), args=reader.fields(step["args"], (*at, "args"), step["tool"]))

        return {"writes": [write(step, (*where, "steps", index)) for index, step in enumerate(row["steps"])]}


def _wrong_arguments(found: list[str]) -> tuple[str, ...]:
    return tuple(f"wrong {difference.partition(' was ')[0]}" for difference in found)


def _all_text(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _all_text(child) for key, child in value.items()}
    if isinstance(value, list):
        return list(map(_all_text, value))
    return None if value is None else as_text(value)


def _is_blocked_write(call: Call) -> bool:
    return (
        call.entry is not None and (call.entry.kind, call.entry.source) == ("write", "blocked") and not call.unreadable
    )


def _cannot_be_called(tool: str, args: JsonObject, setup: Setup) -> Iterator[str]:
    yield from impossible_arguments(tool, setup.team.tool(tool), args)
    if tool not in setup.agent.tools:
        yield f"config {setup.agent.config} does not give the agent {tool}"
    forbidding = (each for each in checks_like(setup.case, Never) if each.never == tool)
    if any(matches(each.args or {}, args, setup.team.locale) for each in forbidding):
        yield f"another check forbids {tool}"


def _left_out_of_writes(tool: str, setup: Setup) -> Iterator[str]:
    lists = checks_like(setup.case, Writes) if setup.team.tool(tool).kind == "write" else []
    if any(all(write.tool != tool for write in each.writes) for each in lists):
        yield f"a 'writes' check leaves out {tool}"


def _cannot_succeed(name: str, setup: Setup, *, for_real: bool = False) -> Iterator[str]:
    case, team, mode = setup.case, setup.team, setup.mode
    tool = team.tool(name)
    is_read = tool.kind == "read" and (tool.own_code or team.production(name))
    is_sent = tool.kind in ("read", "write") and (team.sandbox(name) or is_read)
    mocks = [mock for mock in case.mocks if mock.tool == name]
    if not is_sent or (mode == "voice" and not tool.always_live):
        mocks += team.defaults_for(name)
    catch_all = next((n for n, mock in enumerate(mocks) if not (mock.when or mock.times or mock.after)), None)
    reachable: list[Canned] = [each for each in case.replay if each.tool == name]
    reachable += mocks if catch_all is None else mocks[: catch_all + 1]
    what = f"{name} is a {tool.kind}" + {"write": " with no sandbox", "read": " with no dispatcher"}.get(tool.kind, "")
    if for_real and not is_sent:
        yield f"{what}, so it is never really run"
    elif for_real and catch_all is not None:
        yield f"a mock answers every call to {name}"
    elif not for_real and not any(canned_answer(each, tool).ok for each in reachable):
        if catch_all is not None:
            yield f"every mock of {name} is a failure"
        elif not is_sent and tool.kind in ("read", "write"):
            yield f"{what}, and no mock gives it a good result"


def pair_up(options: Sequence[Sequence[int]]) -> dict[int, int]:
    """A largest pairing of expectations to calls, where `options[n]` lists the calls that would satisfy number n.

    Taking the first call that fits would let a loose expectation use up the only call that fits a strict one.
    """
    call_of: dict[int, int] = {}
    owner_of: dict[int, int] = {}
    for newcomer in range(len(options)):
        reached_from: dict[int, int] = {}
        queue = deque([newcomer])
        free: int | None = None
        while queue and free is None:
            expectation = queue.popleft()
            for call in options[expectation]:
                if call not in reached_from:
                    reached_from[call] = expectation
                    if call not in owner_of:
                        free = call
                        break
                    queue.append(owner_of[call])
        while free is not None:
            expectation = reached_from[free]
            owner_of[free] = expectation
            call_of[expectation], free = free, call_of.get(expectation)
    return call_of
