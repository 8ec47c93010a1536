"""Which trial a phone number belongs to for now, and which a phone call belongs to for good."""

from contextlib import suppress

from dryline.model.base import Record
from dryline.model.values import digest
from dryline.store.journal import partition
from dryline.store.records import Records
from dryline.store.table import Rejected


class Hold(Record):
    team: str
    trial: str
    expires_at: float


class _Joined(Record):
    trial: str


def _call_partition(call: str) -> str:
    """Among the trials, which the standing routes are allowed to write."""
    return partition(f"call#{digest(call)}")


class Lines:
    def __init__(self, records: Records) -> None:
        self._records = records

    def hold(self, number: str, hold: Hold, now: float) -> bool:
        """Take the number unless another trial holds it."""

        def taken(body: str | None) -> str:
            return body if body and Hold.model_validate_json(body).expires_at > now else hold.to_json()

        return self._records.update(f"line#{number}", "hold", taken).body == hold.to_json()

    def holder(self, number: str, now: float) -> Hold | None:
        item = self._records.get(f"line#{number}", "hold")
        hold = Hold.model_validate_json(item.body) if item else None
        return hold if hold and hold.expires_at > now else None

    def join(self, call: str, trial: str) -> str:
        """Give the call to this trial unless it has one, and return whichever it has."""
        item = self._records.create(_call_partition(call), "trial", _Joined(trial=trial).to_json())
        return _Joined.model_validate_json(item.body).trial

    def joined(self, call: str) -> str | None:
        item = self._records.get(_call_partition(call), "trial")
        return _Joined.model_validate_json(item.body).trial if item else None

    def release(self, number: str, trial: str) -> None:
        # Expired, not deleted: a new item would start its versions again, and a stale writer could match one.
        item = self._records.get(f"line#{number}", "hold")
        if item and (hold := Hold.model_validate_json(item.body)).trial == trial:
            with suppress(Rejected):
                self._records.put(item._replace(body=hold.but(expires_at=0).to_json(), version=item.version + 1))
