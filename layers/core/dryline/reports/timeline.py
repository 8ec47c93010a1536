"""A conversation as rows to show, each with the findings that point at it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from dryline.checks.evidence import Call, calls_of
from dryline.model.outcome import Attempt, Event, Finding, Handoff, Outcome, Speech
from dryline.model.values import brief


@dataclass(frozen=True)
class Row:
    who: str
    """`caller`, `agent`, `tool` or `handoff`."""
    text: str
    turn: int | None
    call: Call | None = None
    problems: Sequence[Finding] = ()


def timeline_rows(outcome: Outcome, problems: Sequence[Finding] = ()) -> list[Row]:
    """A trial's rows. A call that only the ledger saw stands before the transcript's next call, or else at the end."""

    def call_row(call: Call) -> Row:
        # A false claim points at the words, and at the call that failed as well.
        here = [
            each
            for each in problems
            if (each.event is not None and each.event == call.event_index)
            or (each.entry is not None and each.entry == call.entry_index)
        ]
        return Row("tool", str(call), call.turn, call, here)

    rows = []
    waiting = calls_of(outcome)[::-1]
    for index, event in enumerate(outcome.timeline):
        if isinstance(event, Attempt):
            while waiting[-1].event_index != index:
                rows.append(call_row(waiting.pop()))
            rows.append(call_row(waiting.pop()))
        else:
            rows.append(_row(event, [each for each in problems if each.event == index]))
    return rows + [call_row(call) for call in reversed(waiting)]


def history_rows(outcome: Outcome) -> Iterator[Row]:
    return (_row(event) for event in outcome.history)


def _row(event: Event, problems: Sequence[Finding] = ()) -> Row:
    match event:
        case Speech():
            return Row(event.role, event.text, event.turn, problems=problems)
        case Handoff():
            return Row("handoff", f"to {event.to}", event.turn, problems=problems)
        case Attempt():
            return Row("tool", f"{event.tool} {brief(event.args)} returned {brief(event.result)}", event.turn)
