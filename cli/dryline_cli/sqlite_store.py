"""The laptop's store: the table in SQLite and the blobs in a folder."""

import sqlite3
from pathlib import Path
from secrets import token_hex
from threading import Lock
from typing import Any

from dryline.model.errors import BadInput, Outage
from dryline.store.table import Item, Rejected

FORMAT = 1
_SCHEMA = f"""
PRAGMA journal_mode = WAL;
CREATE TABLE IF NOT EXISTS items (pk TEXT NOT NULL, sk TEXT NOT NULL, body TEXT NOT NULL, version INTEGER NOT NULL,
                                  PRIMARY KEY (pk, sk));
PRAGMA user_version = {FORMAT};
"""
_LAST_CHARACTER = chr(0x10FFFF)


class SqliteTable:
    """Each statement is atomic across processes, and survives the death of this one."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock = Lock()
        try:
            self._db = sqlite3.connect(path, timeout=30, isolation_level=None, check_same_thread=False)
            [(stored_format,)] = self._db.execute("PRAGMA user_version")
            if stored_format > FORMAT:
                raise BadInput(f"{path} was written by a newer Dryline: upgrade, or set DRYLINE_HOME elsewhere")
            if stored_format < FORMAT:
                self._db.executescript(_SCHEMA)
            self._db.execute("PRAGMA synchronous = NORMAL")
        except sqlite3.Error as error:
            raise BadInput(f"{path}: {error}") from None

    def get(self, pk: str, sk: str) -> Item | None:
        rows = self._run("SELECT * FROM items WHERE pk = ? AND sk = ?", pk, sk)
        return Item(*rows[0]) if rows else None

    def put(self, item: Item) -> None:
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

    def _run(self, statement: str, *values: object) -> list[Any]:
        with self._lock:
            try:
                return self._db.execute(statement, values).fetchall()
            except sqlite3.Error as error:
                raise Outage(f"the store at {self._path} failed: {error}") from None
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
        path = self._folder / key
        partial = path.with_name(f".{token_hex(8)}")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            partial.write_bytes(text.encode())
            partial.replace(path)
        except OSError as error:
            raise Outage(f"the store at {self._folder} failed: {error.strerror}") from None
