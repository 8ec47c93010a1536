"""Unchanging copies of teams and agents, named by their content."""

from functools import lru_cache

from dryline.model.base import Record
from dryline.model.errors import Outage
from dryline.model.values import digest
from dryline.store.records import Records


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
