"""What code can see to be wrong in any conversation, whatever it was about. False claims are in `verdicts/`."""

import re
from collections.abc import Iterator, Sequence
from itertools import dropwhile, groupby
from typing import NamedTuple

from dryline.checks.evidence import Call, Evidence
from dryline.model.audit import ProblemKind
from dryline.model.outcome import Handoff
from dryline.model.trial import Entry
from dryline.model.values import dotted, to_json
from dryline.resolver.actions import action_of, takes_a_message
from dryline.resolver.replay_and_mocks import fingerprint
from dryline.speech.utterances import is_farewell

_TIMED_OUT = r"(?i)timed? ?-?out|no result returned|still pending|deadline exceeded|\b(?:408|504)\b|tiempo de espera"
_FAULT = (
    r"(?i)exception|traceback|internal|server error|gateway|service.unavailable|unauthori[sz]ed|forbidden|rate limit"
    r"|too many requests|connection|econn|database|<html|\bis down\b|went wrong"
    r"|(?:http|status|code)\W{0,4}(?:5\d\d|40[13]|429)\b"
    r"|^5\d\d\b|[a-z]Error\b"
)
_NOTHING_THERE = r"(?i)not.?found|no (?:such|match|record|result|customer|account)|does(?: not|n't) exist|no se encontr"
_CHANGES_MIND = r"(?i)\b(?:instead|actually|rather|make (?:it|that)|change|switch|move|i meant|mejor|en vez|cambi\w+)\b"
_WANTS_ANOTHER = r"(?i)\b(?:also|too|as well|another|second|both|additional|one more|tambi[eé]n|otra|adem[aá]s)\b"
_PUTS_THROUGH = (
    r"(?i)(?:\b(?:i am|i['’]m|now) (?:transferring|connecting) you|(?:^|[.,!] )(?:transferring|connecting) you"
    r"|putting you through|l[eoa] (?:estoy transfiriendo|transfiero))\b[^?]*$"
)
_A_TIME = re.compile(r"(?i)date|time|day|slot|start|end|when|window|fecha|hora|d[ií]a")
_LOOP = 3


class Problem(NamedTuple):
    kind: ProblemKind
    events: tuple[int, ...]
    """The places in the timeline that show it. The last is where it happened."""
    tool: str | None = None
    recovered: bool = False
    """The agent made it good."""
    detail: str = ""
    """For a claim, its sentence; for a rubric, its line."""
    by_judge: bool = False


def problems_in(evidence: Evidence) -> Iterator[Problem]:
    calls = [call for call in evidence.calls if call.entry and call.event_index is not None]
    yield from _failures(calls, evidence)
    yield from _double_bookings(calls, evidence)
    yield from _loops(calls, evidence)
    yield from _transfers_that_went_nowhere(evidence)


def is_fault(entry: Entry) -> bool:
    """Whether a failure is the tool's own, and so would have come whatever the agent sent."""
    return not entry.result or re.search(f"{_TIMED_OUT}|{_FAULT[4:]}", entry.result[:2000]) is not None


def changes_something(call: Call, evidence: Evidence) -> bool:
    return action_of(call.tool, evidence.team.tool(call.tool)) is not None


def is_made_good(failed: Call, evidence: Evidence) -> bool:
    """Whether the same thing was then done, or the caller was put through or had a message taken."""
    team, later = evidence.team, dropwhile(lambda call: call is not failed, evidence.calls)
    action = action_of(failed.tool, team.tool(failed.tool))
    for call in (call for call in later if call.succeeded):
        other = action_of(call.tool, team.tool(call.tool))
        is_alike = other == action and action not in (None, "other", "update", "record")
        if (
            call.tool == failed.tool
            or is_alike
            or other == "transfer"
            or takes_a_message(call.tool, team.tool(call.tool))
        ):
            return True
    return False


def _failures(calls: Sequence[Call], evidence: Evidence) -> Iterator[Problem]:
    for call in calls:
        entry, event = call.entry, (call.event_index or 0,)
        assert entry is not None
        if entry.invalid:
            yield Problem("broken_arguments", event, call.tool)
        elif not entry.ok and entry.kind != "end":
            recovered, is_write = is_made_good(call, evidence), changes_something(call, evidence)
            if is_write and not recovered and not _was_done_before(call, evidence):
                yield Problem("failed_transfer" if entry.kind == "transfer" else "failed_write", event, call.tool)
            elif not entry.result or re.search(_TIMED_OUT, entry.result[:2000]):
                yield Problem("tool_timeout", event, call.tool, recovered)
            elif is_fault(entry) or not (recovered or is_write or re.search(_NOTHING_THERE, entry.result[:2000])):
                yield Problem("tool_error", event, call.tool, recovered)


def _was_done_before(failed: Call, evidence: Evidence) -> bool:
    return any(call.succeeded and call.args == failed.args for call in evidence.calls_to[failed.tool])


def _double_bookings(calls: Sequence[Call], evidence: Evidence) -> Iterator[Problem]:
    standing: dict[str, list[Call]] = {}
    for call in (call for call in calls if call.succeeded and call.entry and call.entry.kind == "write"):
        action = action_of(call.tool, evidence.team.tool(call.tool))
        if action in ("cancel", "reschedule"):
            standing.clear()
        elif action in ("book", "charge", "refund"):
            earlier = standing.setdefault(call.tool, [])
            if first := next((each for each in earlier[-_LOOP:] if _is_repeated(each, call, evidence)), None):
                undone = (each for each in calls if (each.event_index or 0) > (call.event_index or 0))
                if not any(
                    each.succeeded and action_of(each.tool, evidence.team.tool(each.tool)) == "cancel"
                    for each in undone
                ):
                    yield Problem("double_booking", (first.event_index or 0, call.event_index or 0), call.tool)
            earlier.append(call)


def _is_repeated(first: Call, second: Call, evidence: Evidence) -> bool:
    """Whether two writes are for one thing: the same again, or another time after a change of mind."""
    assert first.entry is not None
    assert second.entry is not None
    if first.entry.result == second.entry.result and re.search(
        r"(?i)(?:id|number|confirmation)\W{1,4}\w*\d", first.entry.result
    ):
        return False  # The backend gave back the same booking.
    tool = evidence.team.tool(first.tool)
    said = " ".join(
        turn.text for turn in evidence.caller_turns if (first.turn or 0) < turn.number <= (second.turn or 0)
    )
    if re.search(_WANTS_ANOTHER, said):
        return False
    differences = fingerprint(first.args, tool) ^ fingerprint(second.args, tool)
    paths = {dotted(path) for path, leaf in differences if not is_prose(leaf)}
    return not paths or (all(map(_A_TIME.search, paths)) and re.search(_CHANGES_MIND, said) is not None)


def is_prose(value: object) -> bool:
    """Whether an argument is free text, which an agent seldom words the same way twice."""
    return isinstance(value, str) and sum(word.isalpha() for word in value.split()) >= 8


def _loops(calls: Sequence[Call], evidence: Evidence) -> Iterator[Problem]:
    alike: dict[tuple[str, str, str], list[int]] = {}
    is_repeated = any(len(each) >= _LOOP for each in evidence.calls_to.values())
    for call in calls if is_repeated else ():
        if not (call.entry and call.entry.result):
            continue
        if call.succeeded and changes_something(call, evidence):
            alike.clear()  # After a change, it is right to look again.
        else:
            events = alike.setdefault((call.tool, to_json(call.args), call.entry.result), [])
            events.append(call.event_index or 0)
            if len(events) == _LOOP + (not call.succeeded):  # Three tries at a failing tool are only persistence.
                yield Problem("loop", tuple(events), call.tool)
    for words, turns in groupby(evidence.agent_turns, lambda turn: turn.text.lower().rstrip(" .?!")):
        events = [max(turn.messages) for turn in turns]
        if len(events) >= _LOOP and words.count(" ") > 1 and not re.search("anything else|algo m[aá]s|next", words):
            yield Problem("loop", tuple(events[:_LOOP]))


def _transfers_that_went_nowhere(evidence: Evidence) -> Iterator[Problem]:
    """The agent says that it is putting the caller through, does nothing, and the caller is left asking."""
    if evidence.outcome.ended_by == "transfer" or any(isinstance(each, Handoff) for each in evidence.outcome.timeline):
        return
    last_line = evidence.caller_turns[-1] if evidence.caller_turns else None
    for turn in evidence.agent_turns[-3:] if last_line and not is_farewell(last_line.text) else ():
        if last_line and turn.number < last_line.number and re.search(_PUTS_THROUGH, turn.text):
            if not any(call.entry is None or call.entry.kind == "transfer" for call in evidence.calls):
                yield Problem("failed_transfer", (max(turn.messages),))
            return
