"""The sample company's dispatcher, over a small SQLite CRM. Every person in it is fictional."""

import re
import sqlite3
from collections.abc import Callable, Mapping
from datetime import UTC, datetime, timedelta
from pathlib import Path
from threading import Lock

from dryline.model.base import JsonObject

_SCHEMA = """
DROP TABLE IF EXISTS jobs;
DROP TABLE IF EXISTS texts;
CREATE TABLE jobs (world, id, phone, name, zip, start, status, PRIMARY KEY (world, id));
CREATE TABLE texts (phone, message);
INSERT INTO jobs VALUES ('', 'J-1', '+16025550111', 'Ruben Okafor', '85004', '2027-07-08T13:00', 'booked');
"""
_CUSTOMERS = {
    "+16025550100": {"name": "Dana Whitfield", "address": "14 Alder Ct", "zip": "85003"},
    "+16025550111": {"name": "Ruben Okafor", "address": "220 Juniper Way", "zip": "85004"},
}
_SERVICE_AREA = {"85003", "85004", "85006", "85007"}
_ON_CALL = "+16025550199"


class Crm:
    def __init__(self, path: Path, *, is_sandbox: bool) -> None:
        self._db = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
        self._db.row_factory = sqlite3.Row
        self._db.executescript("PRAGMA synchronous = OFF;" + _SCHEMA)
        self._is_sandbox = is_sandbox
        self._lock = Lock()

    def dump(self) -> str:
        with self._lock:
            return "\n".join(self._db.iterdump())

    def jobs_booked_by_tests(self) -> int:
        with self._lock:
            return int(self._db.execute("SELECT count(*) FROM jobs WHERE id != 'J-1'").fetchone()[0])

    def run(self, tool: str, args: JsonObject, headers: Mapping[str, str]) -> tuple[int, JsonObject]:
        # These three lines are all that a dispatcher needs in order to honour a test's context.
        phone = headers.get("x-dryline-calling-from") or str(args.get("phone", ""))
        now = datetime.fromisoformat(headers.get("x-dryline-as-of") or args.get("now") or datetime.now(UTC).isoformat())
        world = headers.get("x-dryline-trial", "") if self._is_sandbox else ""
        tools: dict[str, Callable[[], JsonObject]] = {
            "findCustomer": lambda: {"found": phone in _CUSTOMERS, **_CUSTOMERS.get(phone, {})},
            "checkZipCode": lambda: {"served": args.get("zip") in _SERVICE_AREA},
            "getFeeInfo": lambda: {"dispatch_fee": "$89"},
            "getOnCall": lambda: {"number": _ON_CALL},
            "getAvailability": lambda: {"slots": [f"{now + timedelta(days):%Y-%m-%d}T09:00" for days in (1, 2)]},
            "getAppointments": lambda: self._appointments(world, phone),
            "bookAppointment": lambda: self._book(world, phone, args),
            "rescheduleAppointment": lambda: self._change(world, args, "start", _start(args)),
            "cancelAppointment": lambda: self._change(world, args, "status", "cancelled"),
            "sendText": lambda: self._text(phone, args),
        }
        with self._lock:
            # Each trial gets its own copy of the sandbox's jobs, so that trials can run side by side.
            self._db.execute(
                "INSERT OR IGNORE INTO jobs SELECT ?, id, phone, name, zip, start, status FROM jobs WHERE world = ''",
                [world],
            )
            try:
                return (200, tools[tool]()) if tool in tools else (404, {"error": f"no tool {tool}"})
            except ValueError as error:
                return 400, {"error": str(error)}

    def _appointments(self, world: str, phone: str) -> JsonObject:
        query = "SELECT id, start FROM jobs WHERE world = ? AND phone = ? AND status = 'booked'"
        return {"jobs": [dict(row) for row in self._db.execute(query, [world, phone])]}

    def _book(self, world: str, phone: str, args: JsonObject) -> JsonObject:
        job = f"J-{self._db.execute('SELECT count(*) + 1 FROM jobs WHERE world = ?', [world]).fetchone()[0]}"
        row = [world, job, phone, str(args.get("name")), str(args.get("zip")), _start(args)]
        self._db.execute("INSERT INTO jobs VALUES (?, ?, ?, ?, ?, ?, 'booked')", row)
        return {"status": "booked", "job": job}

    def _change(self, world: str, args: JsonObject, column: str, value: str) -> JsonObject:
        statement = f"UPDATE jobs SET {column} = ? WHERE world = ? AND id = ?"
        if not self._db.execute(statement, [value, world, str(args.get("job"))]).rowcount:
            raise ValueError("no such job")
        return {"status": "done"}

    def _text(self, phone: str, args: JsonObject) -> JsonObject:
        self._db.execute("INSERT INTO texts VALUES (?, ?)", [phone, str(args.get("message"))])
        return {"status": "sent"}


def _start(args: JsonObject) -> str:
    if not re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d", start := str(args.get("start"))):
        raise ValueError("start must look like 2027-07-06T09:00")
    return start
