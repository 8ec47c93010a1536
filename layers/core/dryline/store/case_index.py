"""A line for each of a team's cases, so that a list or a status need not read thousands of them."""

from secrets import token_hex
from typing import NamedTuple

from pydantic_core import from_json

from dryline.model.case import Case
from dryline.model.values import digest, to_json
from dryline.store.records import Records


class CaseLine(NamedTuple):
    title: str
    tags: list[str]
    critical: bool
    version: str
    """As in `Case.version`."""
    source: str
    """`call`, `model`, or nothing if a person wrote it."""
    body_hash: str = ""

    @classmethod
    def of(cls, case: Case, body_hash: str = "") -> "CaseLine":
        origin = case.origin
        source = "call" if origin and origin.call else "model" if origin and origin.model else ""
        return cls(case.title, case.tags, case.critical, case.version, source, body_hash)


class CaseIndex:
    """A cache in the store. It holds while its stamp stands, and every write of a case removes the stamp."""

    def __init__(self, records: Records, team: str) -> None:
        self._records = records
        self._team = f"team#{team}"
        self._place = f"latest#{team}", "index"

    def outdate(self) -> None:
        self._records.delete(self._team, "stamp")

    def lines(self) -> dict[str, CaseLine]:
        """By id, in order."""
        records = self._records
        stamp = (records.get(self._team, "stamp") or records.create(self._team, "stamp", to_json(token_hex(8)))).body
        item = records.get(*self._place)
        made_at, stored = from_json(item.body) if item else (None, {})
        known = {case: CaseLine._make(fields) for case, fields in stored.items()}
        if made_at == stamp:
            return known
        lines = {}
        for each in records.query(self._team, "case#"):
            case, body_hash = each.sk.removeprefix("case#"), digest(each.body)[:12]
            is_known = case in known and known[case].body_hash == body_hash
            lines[case] = known[case] if is_known else CaseLine.of(Case.model_validate_json(each.body), body_hash)
        records.update(*self._place, lambda _: to_json([stamp, lines]))
        return lines
