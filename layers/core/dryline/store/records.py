"""Text of any size under a key: the table and blobs beneath it, and which records expire."""

from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from secrets import token_hex
from typing import NamedTuple, Protocol

from pydantic import BaseModel, ValidationError

from dryline.errors import Outage
from dryline.model.validation import mistakes
from dryline.model.values import digest, dotted

DAY = 86_400
DEFAULT_DAYS = 90
EXPIRING_BLOBS = "evidence/"
"""The bucket's lifecycle rule in template.yaml has this prefix."""
HEAD_START_DAYS = 2  # More than the longest run.
LARGEST_ITEM_BYTES = 300_000  # DynamoDB takes 400 KB, keys included.
LISTINGS = ("runs#", "audits#")
"""A team's lists, whose items expire one by one."""
_POINTER = "@"  # No JSON text starts with this.
_PAGE = 500


class Item(NamedTuple):
    pk: str
    sk: str
    body: str
    version: int = 1

    def read[M: BaseModel](self, model: type[M]) -> M:
        try:
            return model.model_validate_json(self.body)
        except ValidationError as error:
            where, why = mistakes(error)[0]
            raise Outage(
                f"the stored record {self.pk} {self.sk} is damaged, or a newer Dryline wrote it "
                f"({dotted(where) or 'all of it'}: {why})"
            ) from None


class Rejected(Exception):
    """A conditional write lost. `current` is what stands there instead."""

    def __init__(self, current: Item | None) -> None:
        self.current = current


class Table(Protocol):
    """The four operations of the store. Reads are strongly consistent, and an unreachable store raises `Outage`."""

    def get(self, pk: str, sk: str) -> Item | None: ...

    def put(self, item: Item) -> None:
        """Write only if the stored version is the one before; version 1 only if there is none. Else `Rejected`."""

    def query(self, pk: str, prefix: str, after: str | None, limit: int) -> tuple[list[Item], bool]:
        """Items past `after` whose sort key has the prefix, in key order, and whether there may be more."""

    def delete(self, pk: str, sk: str, version: int | None) -> None:
        """Delete an item, if it is there. With a version, raise `Rejected` if another one is stored."""


class Blobs(Protocol):
    def get(self, key: str) -> str | None: ...

    def put(self, key: str, text: str) -> None: ...


def is_evidence(pk: str) -> bool:
    return pk.startswith(("trial#", "run#", "runs#", "job#", "speech#", "audit#", "audits#", "latest#"))


def lifetime(pk: str, sk: str, retention_days: int) -> int | None:
    """A record's seconds to live. A run goes before its trials, so it is never found with part of its evidence."""
    if not is_evidence(pk):
        return None
    leads_to_a_run = pk.startswith(LISTINGS) or (pk.startswith("run#") and sk == "run")
    return (retention_days - HEAD_START_DAYS if leads_to_a_run else retention_days) * DAY


def new_id(now: float, cause: str | None = None) -> str:
    """An id for a run or an audit. With a `cause`, it is the same however often that is delivered."""
    return f"{datetime.fromtimestamp(now, UTC):%Y%m%d-%H%M%S}-{digest(cause)[:12] if cause else token_hex(4)}"


def listing_key(created_at: float, name: str) -> str:
    return f"{10**14 - int(created_at * 1000):014}#{name}"  # Newest first.


def blob_folder(pk: str) -> str:
    """Where a partition's large records go. Evidence has a folder for each, so that it can be removed together."""
    return f"{EXPIRING_BLOBS}{digest(pk)}/" if is_evidence(pk) else "records/"


class Records:
    def __init__(self, table: Table, blobs: Blobs) -> None:
        self.table = table
        self.blobs = blobs

    def get(self, pk: str, sk: str) -> Item | None:
        item = self.table.get(pk, sk)
        return item and self._whole(item)

    def put(self, item: Item) -> None:
        """Write conditionally, as `Table.put`. To tell two writers of one value apart, put an owner in the body."""
        if len(item.body.encode()) > LARGEST_ITEM_BYTES:
            key = blob_folder(item.pk) + digest(item.pk + item.sk + item.body)
            self.blobs.put(key, item.body)
            item = item._replace(body=_POINTER + key)
        try:
            self.table.put(item)
        except Rejected as lost:
            # A write that was retried after its reply was lost meets itself.
            if lost.current != item:
                raise Rejected(lost.current and self._whole(lost.current)) from None

    def create(self, pk: str, sk: str, body: str) -> Item:
        """Write unless something is there, and return whichever stands."""
        item = Item(pk, sk, body)
        while True:
            try:
                self.put(item)
            except Rejected as lost:
                if lost.current:
                    return lost.current
            else:
                return item

    def update(self, pk: str, sk: str, change: Callable[[str | None], str]) -> Item:
        """Apply `change` to the latest body, again if someone else wrote in between."""
        current = self.get(pk, sk)
        while True:
            item = Item(pk, sk, change(current.body if current else None), current.version + 1 if current else 1)
            if current and item.body == current.body:
                return current
            try:
                self.put(item)
            except Rejected as lost:
                current = lost.current
            else:
                return item

    def query(self, pk: str, prefix: str = "", after: str | None = None, page: int = _PAGE) -> Iterator[Item]:
        """The items with a prefix, read lazily, a page at a time."""
        more = True
        while more:
            items, more = self.table.query(pk, prefix, after, page)
            for item in items:
                after = item.sk
                yield self._whole(item)

    def delete(self, pk: str, sk: str, version: int | None = None) -> None:
        self.table.delete(pk, sk, version)

    def _whole(self, item: Item) -> Item:
        if not item.body.startswith(_POINTER):
            return item
        body = self.blobs.get(item.body.removeprefix(_POINTER))
        if body is None:
            raise Outage(f"the store has lost the large record behind {item.pk} {item.sk}")
        return item._replace(body=body)
