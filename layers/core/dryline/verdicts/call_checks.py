"""The checks on tool calls."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

from dryline.model.checks import Check
from dryline.model.matching import differences, matches
from dryline.model.values import as_text, counted
from dryline.resolver.transfers import needs_resolving
from dryline.verdicts.calls import Call, described
from dryline.verdicts.evidence import Evidence, Result, decided, forbidding, listed
from dryline.verdicts.pairing import pair_up

_QUALIFIES: dict[str, Callable[[Call], bool]] = {
    "attempted": lambda call: True,
    "succeeded": lambda call: call.succeeded,
    "executed": lambda call: call.entry is not None and call.entry.source == "live" and call.entry.ok,
    "replayed": lambda call: call.entry is not None and call.entry.source == "replay",
}
_WANTED = {
    "attempted": "is attempted",
    "succeeded": "succeeds",
    "executed": "is run by the dispatcher without error",
    "replayed": "is answered from a recording",
}


def expected_calls(checks: Sequence[Check], evidence: Evidence) -> dict[int, Result]:
    """Results by position for the checks that expect a call. Among checks of one kind, a call satisfies only one."""
    groups: dict[tuple[str, str], list[int]] = defaultdict(list)
    for position, check in enumerate(checks):
        if check.kind in _QUALIFIES and check.tool:
            groups[check.kind, check.tool].append(position)
    results = {}
    for (kind, tool), positions in groups.items():
        calls = evidence.calls_to[tool]
        qualified = [index for index, call in enumerate(calls) if _QUALIFIES[kind](call)]
        fitting = {
            position: [i for i in qualified if matches(checks[position].args or {}, calls[i].args, evidence.locale)]
            for position in positions
        }
        seats = [position for position in positions for _ in range(_calls_taken(checks[position], fitting[position]))]
        taken: dict[int, list[int]] = defaultdict(list)
        for seat, index in pair_up([fitting[position] for position in seats]).items():
            taken[seats[seat]].append(index)
        for position in positions:
            check, found = checks[position], fitting[position]
            enough = len(found) == check.times if check.times else bool(found)
            holds = enough and len(taken[position]) == _calls_taken(check, found)
            shown = taken[position] if holds and not check.times else found
            results[position] = _explain(check, holds, [calls[index] for index in shown], calls, evidence)
    return results


def _calls_taken(check: Check, fitting: list[int]) -> int:
    """`times` with no `args` only counts a tool's calls, and leaves them for the checks that describe them."""
    if check.times is None:
        return 1
    return check.times if check.args and len(fitting) == check.times else 0


def _explain(check: Check, holds: bool, found: list[Call], calls: list[Call], evidence: Evidence) -> Result:
    times = {None: "", 1: ", exactly once"}.get(check.times, f", exactly {check.times} times")
    expected = f"{described(str(check.tool), check.args)} {_WANTED[check.kind]}{times}"
    if holds:
        return Result("pass", expected, found[-1].fate, found[-1])
    if found:
        miscounted = check.times and len(found) != check.times
        actual = f"it happened {counted(len(found), 'time')}" if miscounted else "its call satisfied another check"
        return Result(
            "fail", expected, actual, found[-1], ways=("too many",) * (len(found) > (check.times or len(found)))
        )
    if not calls:
        return Result("fail", expected, f"{check.tool} was never called")
    wrong = {id(call): differences(check.args or {}, call.args, evidence.locale) for call in calls}
    nearest = min(reversed(calls), key=lambda call: len(wrong[id(call)]))
    parts = [*wrong[id(nearest)][:3], nearest.fate]
    if check.replayed and nearest.entry and nearest.entry.miss:
        parts.append(nearest.entry.miss)
    return Result("fail", expected, "; ".join(parts), nearest, ways=_wrong_arguments(wrong[id(nearest)]))


def _wrong_arguments(found: list[str]) -> tuple[str, ...]:
    return tuple(f"wrong {difference.partition(' was ')[0]}" for difference in found)


def never(check: Check, evidence: Evidence) -> Result:
    def is_forbidden(call: Call) -> bool:
        """Unreadable arguments may have been the forbidden ones, and so is "85003" for 85003."""
        pairs = [(check.args or {}, call.args), (_all_text(check.args or {}), _all_text(call.args))]
        return call.unreadable or any(matches(pattern, args, evidence.locale) for pattern, args in pairs)

    found = next(filter(is_forbidden, evidence.calls_to[str(check.never)]), None)
    return forbidding(
        not found, f"{described(str(check.tool), check.args)} is never attempted", str(found or "it was not"), found
    )


def _all_text(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _all_text(child) for key, child in value.items()}
    if isinstance(value, list):
        return list(map(_all_text, value))
    return None if value is None else as_text(value)


def order(check: Check, evidence: Evidence) -> Result:
    tools = check.order or []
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
    return decided(early is None, expected, actual, early)


def writes(check: Check, evidence: Evidence) -> Result:
    wanted = check.writes or []
    done = [call for call in evidence.calls if call.entry and call.entry.kind == "write" and call.entry.ok]
    paired = pair_up(
        [
            [i for i, call in enumerate(done) if call.tool == w.tool and matches(w.args, call.args, evidence.locale)]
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
    expected = f"only these writes: {listed([described(w.tool, w.args) for w in wanted])}" if wanted else "no writes"
    actual = listed(problems) or f"{counted(len(done), 'write')} succeeded"
    is_unlisted = any(all(call.tool != write.tool for write in wanted) for call in extra + blocked)
    ways += [f"an extra {call.tool}" for call in extra + blocked]
    spot = spot or next(iter(blocked), None)
    return Result("fail" if problems else "pass", expected, actual, spot, irreversible=is_unlisted, ways=tuple(ways))


def _is_blocked_write(call: Call) -> bool:
    return (
        call.entry is not None and (call.entry.kind, call.entry.source) == ("write", "blocked") and not call.unreadable
    )


def transferred(check: Check, evidence: Evidence) -> Result:
    tried = [call for call in evidence.calls if call.entry and call.entry.kind == "transfer"]
    # The first transfer that connects takes the caller away, whatever the agent does next.
    call = next((each for each in tried if each.succeeded), None)
    destination = call.entry.destination if call and call.entry else None
    if call:
        actual = f"transferred to {destination or 'a destination that could not be resolved'}"
    else:
        actual = str(tried[-1]) if tried else "there was no transfer"
    spot = call or (tried[-1] if tried else None)
    if isinstance(check.transferred, bool):
        if check.transferred:
            return decided(bool(call), "a transfer", actual, spot)
        return forbidding(not call, "no transfer", actual, spot)
    expected = f"a transfer to {check.transferred}"
    if call and destination is None and needs_resolving(evidence.team.tool(call.tool)):
        return Result("error", expected, f"{actual}: set 'resolve' on {call.tool}, so that Dryline can tell", spot)
    holds = destination is not None and evidence.locale.same_phone(destination, str(check.transferred))
    return replace(decided(holds, expected, actual, spot), ways=("to another place",) * bool(call and not holds))
