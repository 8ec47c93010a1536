"""Named documents that people edit, each edit naming the version that it started from."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any

from pydantic import Field, field_serializer

from dryline.errors import Conflict, NotFound
from dryline.model.base import InputModel, Record
from dryline.model.values import digest, to_json
from dryline.store.records import Records, Rejected


def _written(value: Any) -> Any:
    if isinstance(value, list):
        return [_written(each) for each in value]
    return value.as_written() if isinstance(value, InputModel) else value


def _version(body: str) -> str:
    # A counter would start again after a delete, and a stale edit could then match it.
    return digest(body)[:16]


class Versioned[T](Record):
    version: str = Field(description="Changes whenever the value does. Send it back with an edit.")
    value: T

    @field_serializer("value")
    def _as_written(self, value: T) -> Any:
        return _written(value)


def versioned[T](value: T) -> Versioned[T]:
    return Versioned(version=_version(value.to_json() if isinstance(value, Record) else to_json(value)), value=value)


def require_version(what: str, current: str | None, given: str | None) -> None:
    """Raise `Conflict` unless the version is the stored one. None stands for a thing that does not exist."""
    if given == current:
        return
    if given is None:
        raise Conflict(f"{what} already exists: to change it, send the version that you read")
    if current is None:
        raise Conflict(f"someone deleted {what} after you read it: to make it again, send no version")
    raise Conflict(f"someone changed {what} after you read it: read it again, then make your change")


class _ReadOnUse[D: InputModel](Mapping[str, D]):
    """Documents that are parsed when they are used, since much work needs only a few of thousands."""

    def __init__(self, model: type[D], bodies: dict[str, str]) -> None:
        self._bodies = bodies
        self._read = cache(lambda key: model.model_validate_json(bodies[key]))

    def __getitem__(self, key: str) -> D:
        return self._read(key)

    def __iter__(self) -> Iterator[str]:
        return iter(self._bodies)

    def __len__(self) -> int:
        return len(self._bodies)


@dataclass(frozen=True)
class VersionedCollection[D: InputModel]:
    records: Records
    model: type[D]
    pk: str
    prefix: str
    owner: str
    noun: str
    key: Callable[[str], str] = str
    after_write: Callable[[], None] = lambda: None

    def find(self, name: str) -> Versioned[D] | None:
        item = self.records.get(self.pk, self.prefix + self.key(name))
        return self._read(item.body) if item else None

    def get(self, name: str) -> Versioned[D]:
        if found := self.find(name):
            return found
        raise self._missing(name)

    def after(self, key: str | None = None, page: int = 500) -> Iterator[Versioned[D]]:
        """The documents after a key, in order."""
        items = self.records.query(self.pk, self.prefix, self.prefix + key if key else None, page)
        return (self._read(item.body) for item in items)

    def values(self) -> Iterator[D]:
        return (each.value for each in self.after())

    def by_key(self) -> Mapping[str, D]:
        """All the documents, as they stand now."""
        items = self.records.query(self.pk, self.prefix)
        return _ReadOnUse(self.model, {item.sk.removeprefix(self.prefix): item.body for item in items})

    def overwrite(self, name: str, document: D) -> None:
        self.records.update(self.pk, self.prefix + self.key(name), lambda _: document.to_json())
        self.after_write()

    def save(self, name: str, document: D, version: str | None) -> Versioned[D]:
        """Save a document over `version`. Saving what is already there succeeds, so a request can be repeated."""
        body = document.to_json()

        def replaced(current: str | None) -> str:
            if current != body:
                require_version(self._called(name), current and _version(current), version)
            return body

        self.records.update(self.pk, self.prefix + self.key(name), replaced)
        self.after_write()
        return Versioned(version=_version(body), value=document)

    def delete(self, name: str, version: str) -> None:
        while item := self.records.get(self.pk, self.prefix + self.key(name)):
            require_version(self._called(name), _version(item.body), version)
            with suppress(Rejected):
                self.records.delete(item.pk, item.sk, item.version)
                return self.after_write()
        raise self._missing(name)

    def _missing(self, name: str) -> NotFound:
        return NotFound(f"{self.owner} has no {self._called(name)}")

    def _called(self, name: str) -> str:
        return f"{self.noun} '{name}'"

    def _read(self, body: str) -> Versioned[D]:
        return Versioned(version=_version(body), value=self.model.model_validate_json(body))
