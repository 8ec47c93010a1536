"""An outcome, arranged for the checks that read it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby

from dryline.model.outcome import Outcome, Speech, Verdict
from dryline.model.team import Team
from dryline.speech.thinking import without_thinking
from dryline.verdicts.calls import Call, calls_of


@dataclass(frozen=True)
class Turn:
    """All that one side said in one turn. A platform may cut a sentence into several messages."""

    number: int
    messages: dict[int, str]
    """By place in the timeline."""

    @property
    def text(self) -> str:
        return " ".join(self.messages.values())

    def find(self, holds: Callable[[str], bool]) -> int | None:
        """Where the turn has what `holds` looks for: in one message, or from its first across several."""
        if len(self.messages) > 1 and (found := next((n for n, text in self.messages.items() if holds(text)), -1)) >= 0:
            return found
        return next(iter(self.messages)) if holds(self.text) else None


class Evidence:
    def __init__(self, outcome: Outcome, team: Team) -> None:
        self.outcome = outcome
        self.team = team
        self.locale = team.locale
        self.calls = calls_of(outcome)
        self.calls_to: dict[str, list[Call]] = defaultdict(list)
        for call in self.calls:
            self.calls_to[call.tool].append(call)
        # A simulated transfer leaves the agent talking, but on a phone the caller would be gone.
        self.transfer = next((call for call in self.calls if _is_simulated_transfer(call)), None)
        speech = [(index, event) for index, event in enumerate(outcome.timeline) if isinstance(event, Speech)]
        heard = [(index, event) for index, event in speech if not self.is_after_transfer(index)]
        self.agent_turns = _turns(each for each in heard if each[1].role == "agent")
        self.caller_turns = _turns(each for each in heard if each[1].role == "caller")
        self.unheard_turns = _turns(each for each in speech[len(heard) :] if each[1].role == "agent")

    def is_after_transfer(self, event: int) -> bool:
        if self.transfer is None:
            return False
        if self.transfer.event_index is not None:
            return event > self.transfer.event_index
        return self.transfer.turn is not None and (self.outcome.timeline[event].turn or 0) > self.transfer.turn

    @property
    def has_agent(self) -> bool:
        """Whether the agent answered or called a tool. A greeting is part of the config, and shows neither."""
        greeting_turn = 0 if self.outcome.config else -1
        return bool(self.calls) or any(turn.number > greeting_turn for turn in self.agent_turns)

    @property
    def has_caller(self) -> bool:
        return bool(self.caller_turns or self.outcome.history)

    @property
    def is_recorded(self) -> bool:
        """Whether this was a real call, to which the case's mocks did not apply."""
        return not self.outcome.config and self.outcome.platform != "client"


def _is_simulated_transfer(call: Call) -> bool:
    return call.entry is not None and call.entry.kind == "transfer" and call.entry.ok and call.entry.source != "live"


def _has_words(text: str) -> bool:
    return bool(text.strip(" .…-*"))


def _turns(speech: Iterable[tuple[int, Speech]]) -> list[Turn]:
    turns = []
    for number, group in groupby(speech, key=lambda each: each[1].turn):
        if messages := {
            index: text for index, event in group if _has_words(text := without_thinking(event.text).strip())
        }:
            turns.append(Turn(number, messages))
    return turns


@dataclass(frozen=True)
class Result:
    """How one check came out, and where to look."""

    status: Verdict
    expected: str
    actual: str
    call: Call | None = None
    event: int | None = None
    irreversible: bool = False
    """It failed in a way that nothing later in the call could have mended."""
    ways: tuple[str, ...] = ()
    """How it failed, where there is more than one way. A baseline that fails in one way does not excuse another."""


def decided(holds: bool, expected: str, actual: str, call: Call | None = None, event: int | None = None) -> Result:
    return Result("pass" if holds else "fail", expected, actual, call, event)


def forbidding(holds: bool, expected: str, actual: str, call: Call | None = None, event: int | None = None) -> Result:
    """For a check that something does not happen."""
    return Result("pass" if holds else "fail", expected, actual, call, event, irreversible=not holds)


def listed(items: Sequence[object], most: int = 3) -> str:
    more = f"; and {len(items) - most} more" if len(items) > most else ""
    return "; ".join(str(item) for item in items[:most]) + more
