"""Mistakes that a run would accept and then pay for: checks that can never pass, and mocks that never apply."""

from collections.abc import Iterator

from dryline.authoring.prepare import Prepared
from dryline.model.arguments import impossible_arguments
from dryline.model.base import Location
from dryline.model.case import Case
from dryline.model.checks import Check, Regex
from dryline.model.matching import matches
from dryline.model.mocks import Canned
from dryline.model.team import Team
from dryline.model.trial import Mode
from dryline.resolver.results import canned_answer
from dryline.resolver.transfers import needs_resolving
from dryline.speech.matching import contains


def hopeless_checks(case: Case, prepared: Prepared, mode: Mode = "chat") -> Iterator[tuple[Location, str]]:
    for index, check in enumerate(case.checks):
        if why := next(_reasons(check, case, prepared, mode), None):
            yield ("checks", index), f"this can never {'fail' if check.never else 'pass'}: {why}"


def idle_mocks(case: Case, team: Team) -> Iterator[tuple[Location, str]]:
    """A mock with an `error` may be meant for the very arguments that the schema forbids."""
    for index, mock in enumerate(case.mocks):
        if not mock.error and (why := next(impossible_arguments(mock.tool, team.tool(mock.tool), mock.when), None)):
            yield ("mocks", index), f"this can never apply: {why}"


def _reasons(check: Check, case: Case, prepared: Prepared, mode: Mode) -> Iterator[str]:
    team = prepared.team
    wanted = [(write.tool, write.args) for write in check.writes or ()]
    wanted += [(tool, {}) for tool in check.order or ()]
    if check.tool and not check.state:
        wanted.append((check.tool, check.args or {}))
    for tool, args in wanted:
        yield from impossible_arguments(tool, team.tool(tool), args, any_type=bool(check.never))
        if check.never:
            continue
        if tool not in prepared.agent.tools:
            yield f"config {prepared.agent.config} does not give the agent {tool}"
        if any(other.never == tool and matches(other.args or {}, args, team.locale) for other in case.checks):
            yield f"another check forbids {tool}"
        if (check.succeeded or check.executed) and team.tool(tool).kind == "write":
            lists = [other.writes for other in case.checks if other.writes is not None]
            if any(all(write.tool != tool for write in allowed) for allowed in lists):
                yield f"a 'writes' check leaves out {tool}"
        if check.writes and team.tool(tool).kind != "write":
            yield f"{tool} is not a write"
        if check.succeeded or check.executed or check.writes:
            yield from _cannot_succeed(tool, case, team, mode, for_real=bool(check.executed))
    if check.replayed and (recorded := sum(each.tool == check.replayed for each in case.replay)) < (check.times or 1):
        yield f"the case has {recorded or 'no'} recordings of {check.replayed}"
    if check.state and not (team.sandbox(check.state) or team.production(check.state)):
        yield f"there is no dispatcher to read {check.state} from"
    if check.transferred or check.ended_by == "transfer":
        yield from _cannot_transfer(check, case, prepared)
    if check.ended_by:
        yield from _cannot_end(check, case)
    if check.ended_by == "agent" and not any(team.tool(name).kind == "end" for name in prepared.agent.tools):
        yield "the agent has no tool that ends a call"
    if check.says and any(_forbids(other.never_says, check.says) for other in case.checks):
        yield "another check forbids these words"


def _forbids(forbidden: str | Regex | None, wanted: str | Regex) -> bool:
    return (
        contains(wanted, forbidden) if isinstance(forbidden, str) and isinstance(wanted, str) else forbidden == wanted
    )


def _cannot_end(check: Check, case: Case) -> Iterator[str]:
    if case.history and check.ended_by != "caller":
        yield "a single-turn case stops after one step, so check the tool call instead"
    if other := next((each for each in case.checks if each.ended_by not in (None, check.ended_by)), None):
        yield f"another check wants the call ended by {other.ended_by}"


def _cannot_succeed(name: str, case: Case, team: Team, mode: Mode, *, for_real: bool) -> Iterator[str]:
    tool = team.tool(name)
    is_sent = tool.kind in ("read", "write") and (team.sandbox(name) or (tool.kind == "read" and team.production(name)))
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


def _cannot_transfer(check: Check, case: Case, prepared: Prepared) -> Iterator[str]:
    team = prepared.team
    tools = {name: tool for name in prepared.agent.tools if (tool := team.tool(name)).kind == "transfer"}
    canned = {each.tool for each in (*case.replay, *case.mocks)}
    if not tools:
        yield "the agent has no tool of 'kind: transfer'"
    elif isinstance(check.transferred, str) and not canned & tools.keys():
        if all(map(needs_resolving, tools.values())):
            yield f"{' and '.join(tools)} has no destinations, so set 'resolve' to say where a transfer would go"
        fixed = all(tool.destinations and not tool.resolve for tool in tools.values())
        numbers = [each.number for tool in tools.values() for each in tool.destinations]
        if fixed and not any(team.locale.same_phone(check.transferred, number) for number in numbers):
            yield f"the agent can only transfer to {', '.join(numbers)}"
