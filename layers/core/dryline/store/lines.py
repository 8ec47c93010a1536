"""Which trial a phone number belongs to for now, and which a phone call belongs to for good."""

from collections.abc import Callable

from dryline.model.base import JsonObject, Record
from dryline.model.errors import Outage
from dryline.model.values import digest
from dryline.store.journal import partition
from dryline.store.records import Records


class Loan(Record):
    """Stored before a line is changed, and kept until it is known to be restored."""

    platform: str
    account: str
    line_id: str
    original: JsonObject
    lent_to: str


class Hold(Record):
    team: str
    trial: str
    expires_at: float
    run: str | None = None
    loan: Loan | None = None
    changing_until: float = 0

    @property
    def is_released(self) -> bool:
        return self.expires_at == 0


class _Joined(Record):
    trial: str


def _call_partition(call: str) -> str:
    """Among the trials, which the standing routes are allowed to write."""
    return partition(f"call#{digest(call)}")


class Lines:
    def __init__(self, records: Records) -> None:
        self._records = records

    def hold(self, number: str, hold: Hold, now: float) -> bool:
        """Take the number unless another trial holds it, or has yet to restore it."""

        def taken(body: str | None) -> str:
            held = Hold.model_validate_json(body) if body else None
            return body if body and held and (held.expires_at > now or held.loan) else hold.to_json()

        return self._records.update(f"line#{number}", "hold", taken).body == hold.to_json()

    def stored(self, number: str) -> Hold | None:
        """The latest hold, even if it has lapsed."""
        item = self._records.get(f"line#{number}", "hold")
        return Hold.model_validate_json(item.body) if item else None

    def holder(self, number: str, now: float) -> Hold | None:
        hold = self.stored(number)
        return hold if hold and hold.expires_at > now else None

    def begin_change(self, number: str, trial: str, now: float, seconds: float, loan: Loan | None) -> Hold | None:
        """None if the trial no longer has the number. Raises if someone else is changing it for the trial."""

        def begun(hold: Hold) -> Hold:
            if hold.changing_until > now:
                raise Outage(f"another worker may be changing it, for up to {hold.changing_until - now:.0f} s more")
            return hold.but(changing_until=now + seconds, loan=loan or hold.loan)

        return self._change(number, trial, begun)

    def end_change(self, number: str, trial: str) -> None:
        self._change(number, trial, lambda hold: hold.but(changing_until=0))

    def release(self, number: str, trial: str) -> None:
        # Expired, not deleted: a new item would start its versions again, and a stale writer could match one.
        self._change(number, trial, lambda hold: hold.but(expires_at=0, loan=None, changing_until=0))

    def _change(self, number: str, trial: str, change: Callable[[Hold], Hold]) -> Hold | None:
        def is_ours(hold: Hold | None) -> bool:
            return hold is not None and hold.trial == trial and not hold.is_released

        def changed(body: str | None) -> str:
            hold = Hold.model_validate_json(body or "")
            return (change(hold) if is_ours(hold) else hold).to_json()

        if not is_ours(self.stored(number)):
            return None
        hold = Hold.model_validate_json(self._records.update(f"line#{number}", "hold", changed).body)
        return hold if is_ours(hold) else None

    def join(self, call: str, trial: str) -> str:
        """Give the call to this trial unless it has one, and return whichever it has."""
        item = self._records.create(_call_partition(call), "trial", _Joined(trial=trial).to_json())
        return _Joined.model_validate_json(item.body).trial

    def joined(self, call: str) -> str | None:
        item = self._records.get(_call_partition(call), "trial")
        return _Joined.model_validate_json(item.body).trial if item else None
