"""Trials: their tokens, journals, outcomes and verdicts, and the snapshots that they run on."""

from collections import OrderedDict
from functools import lru_cache
from threading import Lock

from dryline.errors import NotFound, Outage
from dryline.model.base import Record
from dryline.model.outcome import Outcome, Verdicts
from dryline.model.trial import Trial
from dryline.model.values import digest
from dryline.store.journal import Journal, partition
from dryline.store.records import Records

_JOURNALS_KEPT = 512


def trial_id(token: str) -> str:
    """The id is a hash of the token, so the store holds no token and an id opens no URL."""
    return digest(token)[:24]


class Trials:
    def __init__(self, records: Records) -> None:
        self._records = records
        self._journals: OrderedDict[str, Journal] = OrderedDict()
        self._lock = Lock()

    def open(self, trial: Trial) -> Journal:
        """Opening a trial that exists joins it."""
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

    def save_outcome(self, outcome: Outcome) -> Outcome:
        """Outcomes never change: if the trial already has one, that is returned."""
        body = outcome.to_json()
        stored = self._records.create(partition(outcome.id), "outcome", body)
        return outcome if stored.body == body else Outcome.model_validate_json(stored.body)

    def outcome(self, trial: str) -> Outcome | None:
        item = self._records.get(partition(trial), "outcome")
        return Outcome.model_validate_json(item.body) if item else None

    def save_verdicts(self, trial: str, run: str | None, verdicts: Verdicts) -> None:
        """Each run that judges a trial keeps verdicts of its own."""
        self._records.create(partition(trial), f"verdicts#{run or ''}", verdicts.to_json())

    def verdicts(self, trial: str, run: str | None) -> Verdicts | None:
        item = self._records.get(partition(trial), f"verdicts#{run or ''}")
        return Verdicts.model_validate_json(item.body) if item else None

    def of_team(self, team: str, trial: str) -> Journal:
        """Another team's trial looks just like a missing one."""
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
        return model.model_validate_json(item.body)
