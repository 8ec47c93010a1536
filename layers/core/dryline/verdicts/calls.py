"""The transcript's attempts and the ledger's entries, joined into one list of calls."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

from dryline.model.base import JsonObject
from dryline.model.ledger import Entry
from dryline.model.outcome import Attempt, Outcome
from dryline.model.values import brief, json_or_text, to_json


@dataclass(frozen=True)
class Call:
    """It has an attempt, an entry or both."""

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
            return f"attempted, {'but it never reached dispatch' if self.undelivered else 'and left to the platform'}"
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
    """As in `book (zip: "85003")`. Text keeps its quotes, since "1" is not 1."""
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
