"""A trial's records: its outcome, its verdicts, and its journal of numbered lines, each added by a conditional write.

A writer decides from the lines that it knows, then writes the next number. If that is taken, it catches up and decides
again. So one write records a call, claims its recording or mock, rules out a redelivery and proves the trial unsealed.
"""

from collections import OrderedDict
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from secrets import token_hex
from threading import Lock
from typing import TYPE_CHECKING

from dryline.errors import NotFound, Outage
from dryline.model.base import Record
from dryline.model.trial import Answer, Entry, Trial
from dryline.model.values import digest
from dryline.resolver.precedence import Progress
from dryline.store.records import Item, Records, Rejected

if TYPE_CHECKING:  # A tool call needs neither, and defining them is a large part of a cold start.
    from dryline.model.outcome import Outcome, Verdicts

_PREFIX = "line#"


class JournalRecord(Record):
    """One of: the trial opening, a call, the late answer to a call, the seal."""

    owner: str = ""
    opens: Trial | None = None
    call: Entry | None = None
    delivery: str | None = None
    """The same for every delivery of one call."""
    claim: str | None = None
    due_at: float | None = None
    """The call's answer is still being fetched, and should come by then."""
    answers: int | None = None
    answer: Answer | None = None
    at: float | None = None
    seals: bool = False

    def to_json(self) -> str:
        return self.model_dump_json(exclude_defaults=True)


def partition(trial_id: str) -> str:
    return f"trial#{trial_id}"


def _key(number: int) -> str:
    return f"{_PREFIX}{number:05}"


class Journal:
    """What this process knows of a trial: always a true beginning of what the store holds."""

    trial: Trial

    def __init__(self, records: Records, trial_id: str, opening: Trial | None = None) -> None:
        self._records = records
        self._partition = partition(trial_id)
        self._lock = Lock()
        self._length = 0
        self.entries: list[Entry] = []
        self.due: dict[int, float] = {}
        self.delivered: dict[str, int] = {}
        self.progress = Progress()
        self.sealed = False
        self.failed_a_request = False
        if opening:
            self.append(lambda: None if self._length else JournalRecord(opens=opening))
        else:
            self.catch_up()
        if not self._length:
            raise NotFound("there is no such trial")

    def append(self, decide: Callable[[], JournalRecord | None]) -> int | None:
        """Add the line that `decide` makes of the journal as it stands. Return the index of its entry, if a call."""
        with self._lock:
            behind = False
            while line := decide():
                line = line.replace(owner=token_hex(8))
                try:
                    self._records.put(Item(self._partition, _key(self._length), line.to_json()))
                except Rejected as lost:
                    # The refusal brings the winning line along, which is usually the only one missed.
                    if lost.current and not behind:
                        self._apply(JournalRecord.model_validate_json(lost.current.body))
                    else:
                        self._read_on()
                    behind = True
                else:
                    self._apply(line)
                    return len(self.entries) - 1 if line.call else None
            return None

    def is_over(self, now: float) -> bool:
        return self.sealed or now > self.trial.expires_at

    def catch_up(self) -> None:
        with self._lock:
            self._read_on()

    def _read_on(self) -> None:
        for item in self._records.query(self._partition, _PREFIX, _key(self._length - 1) if self._length else None):
            self._apply(item.read(JournalRecord))

    def _apply(self, line: JournalRecord) -> None:
        self._length += 1
        self.sealed |= line.seals
        if line.opens:
            self.trial = line.opens
        elif line.call:
            index = len(self.entries)
            self.entries.append(line.call)
            if line.due_at is not None:
                self.due[index] = line.due_at
            if line.delivery:
                self.delivered[line.delivery] = index
            if line.claim:
                self.progress.claims[line.claim] += 1
            self._note_success(line.call)
        elif line.answers is not None and line.answer:
            asked = self.entries[line.answers]
            ms = round(((line.at or asked.at) - asked.at) * 1000, 1)
            self.entries[line.answers] = asked.replace(**dict(line.answer), ms=ms)
            self.due.pop(line.answers, None)
            self._note_success(self.entries[line.answers])

    def _note_success(self, entry: Entry) -> None:
        if entry.ok:
            self.progress.succeeded.add(entry.tool)


_JOURNALS_KEPT = 512


def trial_id(token: str) -> str:
    """A trial's id: a hash of its token, so the store holds no token and an id opens no URL."""
    return digest(token)[:24]


class Trials:
    def __init__(self, records: Records) -> None:
        self._records = records
        self._journals: OrderedDict[str, Journal] = OrderedDict()
        self._lock = Lock()

    def open(self, trial: Trial) -> Journal:
        """Open a trial, or join it if it exists."""
        return self._journals.get(trial.id) or self._keep(Journal(self._records, trial.id, trial))

    def journal(self, trial: str) -> Journal:
        return self._journals.get(trial) or self._keep(Journal(self._records, trial))

    def forget(self, trial: str) -> None:
        with self._lock:
            self._journals.pop(trial, None)

    def _keep(self, journal: Journal) -> Journal:
        with self._lock:
            if len(self._journals) >= _JOURNALS_KEPT:
                self._journals.popitem(last=False)
            return self._journals.setdefault(journal.trial.id, journal)

    def note_failed_request(self, trial: str) -> None:
        """Note that an outage kept a request from the journal: in memory, and in the store if that will take it."""
        if journal := self._journals.get(trial):
            journal.failed_a_request = True
        with suppress(Outage):
            self._records.create(partition(trial), "failed-request", "{}")

    def has_failed_a_request(self, journal: Journal) -> bool:
        return journal.failed_a_request or bool(self._records.get(partition(journal.trial.id), "failed-request"))

    def save_outcome(self, outcome: "Outcome") -> "Outcome":
        """Store an outcome, unless the trial has one, and return whichever stands."""
        body = outcome.to_json()
        stored = self._records.create(partition(outcome.id), "outcome", body)
        return outcome if stored.body == body else outcome.model_validate_json(stored.body)

    def outcome(self, trial: str) -> "Outcome | None":
        from dryline.model.outcome import Outcome

        item = self._records.get(partition(trial), "outcome")
        return item.read(Outcome) if item else None

    def save_verdicts(self, trial: str, run: str | None, verdicts: "Verdicts") -> None:
        """Store a trial's verdicts. Each run that judges it keeps its own."""
        self._records.create(partition(trial), f"verdicts#{run or ''}", verdicts.to_json())

    def verdicts(self, trial: str, run: str | None) -> "Verdicts | None":
        from dryline.model.outcome import Verdicts

        item = self._records.get(partition(trial), f"verdicts#{run or ''}")
        return item.read(Verdicts) if item else None

    def of_team(self, team: str, trial: str) -> Journal:
        """A team's trial. Another team's looks just like a missing one."""
        journal = self.journal(trial)
        if journal.trial.team != team:
            raise NotFound("there is no such trial")
        return journal


class Snapshots:
    def __init__(self, records: Records) -> None:
        self._records = records
        self._cached = lru_cache(maxsize=128)(self._read)

    def put(self, record: Record) -> str:
        body = record.to_json()
        name = digest(body)
        self._records.create(f"snapshot#{name}", "body", body)
        return name

    def get[R: Record](self, name: str, model: type[R]) -> R:
        record = self._cached(name, model)
        assert isinstance(record, model)
        return record

    def _read(self, name: str, model: type[Record]) -> Record:
        item = self._records.get(f"snapshot#{name}", "body")
        if item is None:
            raise Outage(f"the store has lost snapshot {name}")
        return item.read(model)
