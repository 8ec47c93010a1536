"""An outcome arranged for checks: its tool calls joined from transcript and ledger, and its turns."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Self

from dryline.model.base import JsonObject
from dryline.model.outcome import Attempt, Outcome, Speech, Verdict
from dryline.model.team import Team
from dryline.model.trial import Entry
from dryline.model.values import brief, json_or_text, to_json
from dryline.speech.utterances import without_thinking


@dataclass(frozen=True)
class Call:
    """One tool call: its attempt in the transcript, its entry in the ledger, or both."""

    tool: str
    args: JsonObject
    turn: int | None
    attempt: Attempt | None
    entry: Entry | None
    event_index: int | None
    entry_index: int | None

    @property
    def undelivered(self) -> bool:
        return self.entry is None and self.attempt is not None and self.attempt.dispatched

    @property
    def unreadable(self) -> bool:
        return any(side.unreadable for side in (self.attempt, self.entry) if side)

    @property
    def succeeded(self) -> bool:
        return self.entry is not None and self.entry.ok

    @property
    def fate(self) -> str:
        """What became of the call, in words."""
        entry = self.entry
        if entry is None:
            if self.undelivered:
                return "attempted, but it never reached dispatch"
            said = f", which said: {brief(self.attempt.result)}" if self.attempt and self.attempt.result else ""
            return f"attempted, and left to the platform{said}"
        if entry.unknown:
            return "sent, but its answer was lost"
        if entry.source == "blocked":
            return f"attempted and blocked: {entry.invalid or entry.why}"
        if entry.ok:
            return f"succeeded ({entry.why})"
        return f"failed ({entry.why}): {brief(_complaint(entry.result))}"

    def __str__(self) -> str:
        return f"{described(self.tool, self.args)} {self.fate}"


def described(tool: str, args: JsonObject | None) -> str:
    """A call in words, as in `book (zip: "85003")`. Text keeps its quotes, since "1" is not 1."""
    pairs = ", ".join(f"{name}: {to_json(value)}" for name, value in (args or {}).items())
    return f"{tool} ({brief(pairs)})" if pairs else tool


def _complaint(result: str) -> object:
    match json_or_text(result):
        case {"error": str(message)} if message:
            return message
    return result


# From the surest sign to the weakest. Ids can repeat, and platforms add arguments that a transcript lacks.
_SIGNS: list[Callable[[Attempt, Entry], bool]] = [
    lambda attempt, entry: attempt.id == entry.id and attempt.args == entry.args,
    lambda attempt, entry: attempt.id is not None and attempt.id == entry.id,
    lambda attempt, entry: attempt.args.items() <= entry.args.items(),
    lambda attempt, entry: attempt.id is None or entry.id is None,
]


def calls_of(outcome: Outcome) -> list[Call]:
    """Every call in the order of the timeline, with those that only the ledger saw in their places."""
    attempts = {index: event for index, event in enumerate(outcome.timeline) if isinstance(event, Attempt)}
    unpaired: dict[str, list[int]] = defaultdict(list)
    for index, each in enumerate(outcome.ledger):
        unpaired[each.tool].append(index)
    entry_of: dict[int, int] = {}
    for same_call in _SIGNS:
        for event, attempt in attempts.items():
            if event not in entry_of:
                waiting = unpaired[attempt.tool]
                found = next((index for index in waiting if same_call(attempt, outcome.ledger[index])), None)
                if found is not None:
                    entry_of[event] = found
                    waiting.remove(found)

    def call(event: int | None, index: int | None) -> Call:
        attempt = None if event is None else attempts[event]
        entry = None if index is None else outcome.ledger[index]
        sent, said = entry or attempt, attempt or entry
        assert sent is not None
        assert said is not None
        return Call(sent.tool, sent.args, said.turn, attempt, entry, event, index)

    ledger_only = sorted((index for waiting in unpaired.values() for index in waiting), reverse=True)
    calls = []
    for event in attempts:
        while ledger_only and ledger_only[-1] < entry_of.get(event, -1):
            calls.append(call(None, ledger_only.pop()))
        calls.append(call(event, entry_of.get(event)))
    return calls + [call(None, index) for index in reversed(ledger_only)]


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

    def copy(self) -> "Evidence":
        """For a user's check: it can change no other's, and a misspelt tool is an error and not a tool never called."""
        own = Evidence(self.outcome.model_copy(deep=True), self.team.model_copy(deep=True))
        own.calls_to = {tool: [] for tool in self.team.tools} | dict(own.calls_to)
        return own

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
        sounds = self.outcome.audio.sounds if self.outcome.audio else ()
        turns = [*(each.number for each in self.agent_turns), *(each.turn for each in sounds if each.role == "agent")]
        return bool(self.calls) or any(turn > greeting_turn for turn in turns)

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

    @classmethod
    def of(cls, holds: bool, expected: str, actual: str, call: Call | None = None, event: int | None = None) -> Self:
        """A pass if `holds`, else a failure."""
        return cls("pass" if holds else "fail", str(expected), str(actual), call, event)

    @classmethod
    def forbidding(
        cls, holds: bool, expected: str, actual: str, call: Call | None = None, event: int | None = None
    ) -> Self:
        """As `of`, for a check that something does not happen, which nothing later could mend."""
        return cls("pass" if holds else "fail", expected, actual, call, event, irreversible=not holds)


def listed(items: Sequence[object], most: int = 3) -> str:
    more = f"; and {len(items) - most} more" if len(items) > most else ""
    return "; ".join(str(item) for item in items[:most]) + more
