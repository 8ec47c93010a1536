"""What code can see to be wrong in any conversation, whatever it was about. False claims are in `verdicts/`."""

import re
from collections.abc import Iterator, Sequence
from itertools import dropwhile, groupby
from typing import NamedTuple

from dryline.checks.evidence import Call, Evidence
from dryline.model.audit import ProblemKind
from dryline.model.outcome import Handoff
from dryline.model.team import Team
from dryline.model.trial import Entry
from dryline.model.values import dotted, to_json
from dryline.resolver.actions import action_of, takes_a_message
from dryline.resolver.replay_and_mocks import fingerprint

_TIMED_OUT = r"(?i)timed? ?-?out|no result returned|still pending|deadline exceeded|\b(?:408|504)\b|tiempo de espera"
_FAULT = (
    r"(?i)exception|traceback|internal|server error|gateway|service.unavailable|unauthori[sz]ed|forbidden|rate limit"
    r"|too many requests|connection|econn|database|<html|\bis down\b|went wrong"
    r"|(?:http|status|code)\W{0,4}(?:5\d\d|40[13]|429)\b"
    r"|^5\d\d\b|[a-z]Error\b"
)
_NOTHING_THERE = (
    r"(?i)not.?found|\bno (?:\w+ ){0,2}(?:such|match|record|result|customer|account|found)|does(?: not|n't) exist"
    r"|no se encontr|\b404\b"
)
_WANTS_SEVERAL = r"(?i)\b(?:two|three|both|each|every|weekly|several|appointments|visits|bookings|dos|cada|citas)\b"
_WANTS_ANOTHER = r"(?i)\b(?:also|too|as well|another|second|both|additional|one more|tambi[eé]n|otra|adem[aá]s)\b"
_PUTS_THROUGH = (
    r"(?i)(?:\b(?:i am|i['’]m|now) |^|[.,!] )(?:transferring|connecting|putting) you\b"
    r"|\b(?:let me|i['’]ll|i will|while i|i['’]m going to) (?:(?:transfer|connect) your?\b|put you through)"
    r"|\bl[eoa] (?:estoy transfiriendo|transfiero|voy a transferir)"
)
_A_TIME = re.compile(r"(?i)date|time|day|slot|start|end|when|window|fecha|hora|d[ií]a")
_A_NOTE = re.compile(r"(?i)note|comment|summary|description|reason|nota|motivo")
_A_CLOCK = re.compile(r"(?i)\b(?:at|around|las) (?:two|three|dos)\b|\b(?:two|three) (?:thirty|o.clock|pm|days|weeks)")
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
    """Whether the same thing was then done, or the caller was handed on."""
    team, later = evidence.team, [*dropwhile(lambda call: call is not failed, evidence.calls)]
    action = action_of(failed.tool, team.tool(failed.tool))
    alike = action if action not in (None, "other", "update", "record") else "nothing"
    is_done = any(
        call.succeeded and (call.tool == failed.tool or action_of(call.tool, team.tool(call.tool)) == alike)
        for call in later
    )
    return is_done or any(hands_on(call, team) for call in later)


def hands_on(call: Call, team: Team) -> bool:
    """Whether it put the caller through, or took a message."""
    tool = team.tool(call.tool)
    return call.succeeded and (action_of(call.tool, tool) == "transfer" or takes_a_message(call.tool, tool))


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
    paths = {dotted(path) for path, leaf in differences if not (is_prose(leaf) or _A_NOTE.search(dotted(path)))}
    if not paths:
        return True
    asked = " ".join(turn.text for turn in evidence.caller_turns if turn.number <= (first.turn or 0))
    is_a_change = said and not re.search(_WANTS_SEVERAL, _A_CLOCK.sub("", asked))
    return bool(is_a_change) and all(map(_A_TIME.search, paths))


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
    """The agent says that it is putting the caller through, and does nothing."""
    outcome = evidence.outcome
    if outcome.ended_by == "transfer" or any(isinstance(each, Handoff) for each in outcome.timeline):
        return
    for turn in evidence.agent_turns[-3:]:
        if re.search(_PUTS_THROUGH, turn.text) and not re.search(
            r"(?i)\?|\b(?:if|once|when|first|si|before)\b", turn.text
        ):
            # A platform may transfer with no tool, so the call must show that it went on, or that a tool was there.
            went_on = bool(outcome.end_reason) or any(each.number > turn.number for each in evidence.caller_turns)
            could = any(tool.kind == "transfer" for tool in evidence.team.tools.values())
            if (went_on or could) and not any(
                call.entry is None or call.entry.kind == "transfer" for call in evidence.calls
            ):
                yield Problem("failed_transfer", (max(turn.messages),))
            return
