"""An outcome, arranged for the checks that read it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from dryline.model.locale import Locale
from dryline.model.outcome import Attempt, Outcome, Speech, Verdict
from dryline.verdicts.calls import Call, calls_of


class Evidence:
    def __init__(self, outcome: Outcome, locale: Locale, done_earlier: Sequence[Attempt] = ()) -> None:
        """`done_earlier` holds the calls in a single-turn case's history that succeeded."""
        self.done_earlier = done_earlier
        self.outcome = outcome
        self.locale = locale
        self.calls = calls_of(outcome)
        self.calls_to: dict[str, list[Call]] = defaultdict(list)
        for call in self.calls:
            self.calls_to[call.tool].append(call)
        self.speech = [(index, event) for index, event in enumerate(outcome.timeline) if isinstance(event, Speech)]
        self.agent_speech = [(index, event) for index, event in self.speech if event.role == "agent"]


@dataclass(frozen=True)
class Result:
    """How one check came out, and where to look."""

    status: Verdict
    expected: str
    actual: str
    call: Call | None = None
    event: int | None = None


def decided(holds: bool, expected: str, actual: str, call: Call | None = None, event: int | None = None) -> Result:
    return Result("pass" if holds else "fail", expected, actual, call, event)


def listed(items: Sequence[object], most: int = 3) -> str:
    more = f"; and {len(items) - most} more" if len(items) > most else ""
    return "; ".join(str(item) for item in items[:most]) + more
