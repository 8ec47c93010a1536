"""The narrow interfaces that DynamoDB and S3, or SQLite and a folder, provide."""

from typing import NamedTuple, Protocol


class Item(NamedTuple):
    pk: str
    sk: str
    body: str
    version: int = 1


class Rejected(Exception):
    """A conditional write lost. `current` is what stands there instead."""

    def __init__(self, current: Item | None) -> None:
        self.current = current


class Table(Protocol):
    """Every read is strongly consistent. A store that cannot be reached raises `Outage`."""

    def get(self, pk: str, sk: str) -> Item | None: ...

    def put(self, item: Item) -> None:
        """Write only if the stored version is the one before; version 1 only if there is none. Else `Rejected`."""

    def query(self, pk: str, prefix: str, after: str | None, limit: int) -> tuple[list[Item], bool]:
        """Items past `after` whose sort key has the prefix, in key order, and whether there may be more."""

    def delete(self, pk: str, sk: str, version: int | None) -> None:
        """With a version, raise `Rejected` if another one is stored. Deleting nothing is fine."""


class Blobs(Protocol):
    def get(self, key: str) -> str | None: ...

    def put(self, key: str, text: str) -> None: ...
