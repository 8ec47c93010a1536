"""The laptop's store: the table in SQLite and the blobs in a folder."""

import shutil
import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from threading import Lock
from typing import Any

from dryline.deps import Deps
from dryline.errors import BadInput, Outage
from dryline.formats.files import write_text
from dryline.store.records import DAY, DEFAULT_DAYS, HEAD_START_DAYS, LISTINGS, Item, Rejected, is_evidence

FORMAT = 1
# A table of its own keeps the format: what a version without it wrote has no row here, and so never expires.
_EXPIRY_SCHEMA = """
CREATE TABLE IF NOT EXISTS expiry (pk TEXT PRIMARY KEY, last_day INTEGER NOT NULL) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS expiry_order ON expiry (last_day);
"""
_LAST_CHARACTER = chr(0x10FFFF)
RETENTION_SETTING = "DRYLINE_RETENTION_DAYS"


_SCHEMA = f"""
PRAGMA journal_mode = WAL;
CREATE TABLE IF NOT EXISTS items (pk TEXT NOT NULL, sk TEXT NOT NULL, body TEXT NOT NULL, version INTEGER NOT NULL,
                                  PRIMARY KEY (pk, sk));
PRAGMA user_version = {FORMAT};
"""
_SET_EXPIRY = """
INSERT INTO expiry SELECT ?1, ?2
WHERE NOT EXISTS (SELECT 1 FROM items WHERE pk = ?1) OR ?3 AND EXISTS (SELECT 1 FROM expiry WHERE pk = ?1)
ON CONFLICT DO UPDATE SET last_day = max(last_day, ?2)
"""


class SqliteTable:
    """The table in SQLite. Each statement is atomic across processes, and survives the death of this one."""

    def __init__(self, path: Path, retention_days: int = DEFAULT_DAYS, clock: Callable[[], float] = time.time) -> None:
        self.path = path
        self._retention_days = retention_days
        self._clock = clock
        self._set_expiry_once = lru_cache(maxsize=1024)(self._set_expiry)
        self._lock = Lock()
        try:
            self._db = sqlite3.connect(path, timeout=30, isolation_level=None, check_same_thread=False)
            [(stored_format,)] = self._db.execute("PRAGMA user_version")
            if stored_format > FORMAT:
                raise BadInput(f"{path} was written by a newer Dryline: upgrade, or set DRYLINE_HOME elsewhere")
            if stored_format < FORMAT:
                self._db.executescript(_SCHEMA)
            self._db.execute("PRAGMA synchronous = NORMAL")
            self._db.executescript(_EXPIRY_SCHEMA)
        except sqlite3.Error as error:
            raise BadInput(f"{path}: {error}") from None

    def get(self, pk: str, sk: str) -> Item | None:
        rows = self._run("SELECT * FROM items WHERE pk = ? AND sk = ?", pk, sk)
        return Item(*rows[0]) if rows else None

    def put(self, item: Item) -> None:
        if is_evidence(item.pk) and not item.pk.startswith(LISTINGS):
            self._set_expiry_once(item.pk, self._today())
        if item.version == 1:
            statement = "INSERT INTO items VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING RETURNING 1"
        else:
            statement = (
                "UPDATE items SET body = ?3, version = ?4 WHERE pk = ?1 AND sk = ?2 AND version = ?4 - 1 RETURNING 1"
            )
        if not self._run(statement, *item):
            raise Rejected(self.get(item.pk, item.sk))

    def query(self, pk: str, prefix: str, after: str | None, limit: int) -> tuple[list[Item], bool]:
        start = prefix if after is None else after + "\0"
        statement = "SELECT * FROM items WHERE pk = ? AND sk >= ? AND sk < ? ORDER BY sk LIMIT ?"
        rows = self._run(statement, pk, start, prefix + _LAST_CHARACTER, limit)
        return [Item(*row) for row in rows], len(rows) == limit

    def delete(self, pk: str, sk: str, version: int | None) -> None:
        statement = "DELETE FROM items WHERE pk = ? AND sk = ? AND version = coalesce(?, version) RETURNING 1"
        if not self._run(statement, pk, sk, version) and version is not None and (current := self.get(pk, sk)):
            raise Rejected(current)

    def _today(self) -> int:
        return int(self._clock() // DAY)

    def _set_expiry(self, pk: str, today: int) -> None:
        """Set when a partition expires: a run from its first record, and a trial from its last, to outlast its runs."""
        is_run = pk.startswith("run#")
        self._run(_SET_EXPIRY, pk, today + self._retention_days + (0 if is_run else HEAD_START_DAYS), not is_run)

    def expired(self, limit: int) -> list[str]:
        """Partitions whose time is over, the oldest first. A limit of -1 is none."""
        rows = self._run("SELECT pk FROM expiry WHERE last_day < ? ORDER BY last_day LIMIT ?", self._today(), limit)
        return [pk for (pk,) in rows]

    def partitions(self, prefix: str) -> list[str]:
        rows = self._run("SELECT DISTINCT pk FROM items WHERE pk >= ? AND pk < ?", prefix, prefix + _LAST_CHARACTER)
        return [pk for (pk,) in rows]

    def delete_partitions(self, partitions: Sequence[str]) -> None:
        """Delete all of these partitions, or none."""
        with self._connection() as db, db:
            db.execute("BEGIN IMMEDIATE")
            for table in ("items", "expiry"):
                db.executemany(f"DELETE FROM {table} WHERE pk = ?", [(pk,) for pk in partitions])

    def _run(self, statement: str, *values: object) -> list[Any]:
        with self._connection() as db:
            return db.execute(statement, values).fetchall()

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        with self._lock:
            try:
                yield self._db
            except sqlite3.Error as error:
                raise Outage(f"the store at {self.path} failed: {error}") from None
            except UnicodeEncodeError as error:  # Only a command's arguments can be such text.
                raise BadInput(f"{error.object[:60]!r} is not UTF-8 text") from None


class FolderBlobs:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def get(self, key: str) -> str | None:
        try:
            return (self._folder / key).read_bytes().decode()
        except FileNotFoundError:
            return None

    def put(self, key: str, text: str) -> None:
        try:
            write_text(self._folder / key, text, overwrite=True)
        except BadInput as error:
            raise Outage(f"the store failed: {error}") from None

    def delete_folder(self, prefix: str) -> None:
        with suppress(FileNotFoundError):
            shutil.rmtree(self._folder / prefix)


def sqlite_table(deps: Deps) -> SqliteTable:
    assert isinstance(deps.records.table, SqliteTable)
    return deps.records.table
