"""Phone records: which trial has a test line, which trial a call belongs to, and what arrives about it."""

from collections.abc import Callable
from secrets import token_hex

from pydantic import Field

from dryline.errors import Outage
from dryline.model.base import JsonObject, Record
from dryline.model.values import digest, json_or_text, to_json
from dryline.store.records import Records
from dryline.store.trials import partition


class SavedRouting(Record):
    """A line's own routing: stored before it is changed, and kept until it is known to be restored."""

    platform: str
    account: str
    line_id: str
    original: JsonObject
    lent_to: str


class LineLease(Record):
    team: str
    trial: str
    expires_at: float
    run: str | None = None
    loan: SavedRouting | None = None
    changing_until: float = 0

    @property
    def is_released(self) -> bool:
        return self.expires_at == 0


class _Joined(Record):
    trial: str


def _call_partition(call: str) -> str:
    """A call's partition. It is among the trials, which the standing routes are allowed to write."""
    return partition(f"call#{digest(call)}")


class PhoneLines:
    def __init__(self, records: Records) -> None:
        self._records = records

    def hold(self, number: str, hold: LineLease, now: float) -> bool:
        """Take the number unless another trial holds it, or has yet to restore it."""

        def taken(body: str | None) -> str:
            held = LineLease.model_validate_json(body) if body else None
            return body if body and held and (held.expires_at > now or held.loan) else hold.to_json()

        return self._records.update(f"line#{number}", "hold", taken).body == hold.to_json()

    def stored(self, number: str) -> LineLease | None:
        """The latest hold, even if it has lapsed."""
        item = self._records.get(f"line#{number}", "hold")
        return LineLease.model_validate_json(item.body) if item else None

    def holder(self, number: str, now: float) -> LineLease | None:
        hold = self.stored(number)
        return hold if hold and hold.expires_at > now else None

    def begin_change(
        self, number: str, trial: str, now: float, seconds: float, loan: SavedRouting | None
    ) -> LineLease | None:
        """Claim the right to change a line. None if the trial no longer has it; raises if another is changing it."""

        def begun(hold: LineLease) -> LineLease:
            if hold.changing_until > now:
                raise Outage(f"another worker may be changing it, for up to {hold.changing_until - now:.0f} s more")
            return hold.replace(changing_until=now + seconds, loan=loan or hold.loan)

        return self._change(number, trial, begun)

    def end_change(self, number: str, trial: str) -> None:
        self._change(number, trial, lambda hold: hold.replace(changing_until=0))

    def release(self, number: str, trial: str) -> None:
        # Expired, not deleted: a new item would start its versions again, and a stale writer could match one.
        self._change(number, trial, lambda hold: hold.replace(expires_at=0, loan=None, changing_until=0))

    def _change(self, number: str, trial: str, change: Callable[[LineLease], LineLease]) -> LineLease | None:
        def is_ours(hold: LineLease | None) -> bool:
            return hold is not None and hold.trial == trial and not hold.is_released

        def changed(body: str | None) -> str:
            hold = LineLease.model_validate_json(body or "")
            return (change(hold) if is_ours(hold) else hold).to_json()

        if not is_ours(self.stored(number)):
            return None
        hold = LineLease.model_validate_json(self._records.update(f"line#{number}", "hold", changed).body)
        return hold if is_ours(hold) else None

    def join(self, call: str, trial: str) -> str:
        """Give the call to this trial unless it has one, and return whichever it has."""
        item = self._records.create(_call_partition(call), "trial", _Joined(trial=trial).to_json())
        return _Joined.model_validate_json(item.body).trial

    def joined(self, call: str) -> str | None:
        item = self._records.get(_call_partition(call), "trial")
        return _Joined.model_validate_json(item.body).trial if item else None


class ScratchCopy(Record):
    """A config's scratch copy, stored at its vendor for a line to lead to."""

    id: str
    routing: JsonObject
    """The settings that make a line lead to it."""
    members: dict[str, str] = Field(default_factory=dict)
    """By the vendor's id."""


class PhoneCall(Record):
    """A trial's phone call, stored before it is placed, so that it is placed once and anyone can end it."""

    trial: str
    team: str
    platform: str
    number: str
    line_id: str
    scratch: ScratchCopy
    prompt: str
    prompt_hash: str
    caller: str
    placed_at: float
    id: str | None = None
    """The caller's vendor's. Without it, nobody knows whether the call was placed."""
    over_at: float | None = None
    """When the caller was first seen to have finished."""
    reported_at: float | None = None
    """When the report was handed on to the company's workflow."""
    workflow_fault: str | None = None


class SigningKey(Record):
    platform: str
    locked: str
    """Only the trial's token, which the store does not hold, gives the key back."""


class PhoneCalls:
    def __init__(self, records: Records) -> None:
        self._records = records

    def save(self, call: PhoneCall) -> PhoneCall:
        self._records.update(partition(call.trial), "call", lambda _: call.to_json())
        return call

    def of(self, trial: str) -> PhoneCall | None:
        item = self._records.get(partition(trial), "call")
        return PhoneCall.model_validate_json(item.body) if item else None

    def save_key(self, trial: str, key: SigningKey) -> None:
        self._records.create(partition(trial), "signing", key.to_json())

    def key(self, trial: str) -> SigningKey | None:
        item = self._records.get(partition(trial), "signing")
        return SigningKey.model_validate_json(item.body) if item else None

    def save_variables(self, trial: str, variables: JsonObject) -> None:
        self._records.create(partition(trial), "variables", to_json(variables))

    def variables(self, trial: str) -> JsonObject:
        item = self._records.get(partition(trial), "variables")
        return dict(json_or_text(item.body)) if item else {}

    def add_report(self, trial: str, call_id: str, report: JsonObject) -> None:
        """Store a call's report. The first of each call stands."""
        self._records.create(partition(trial), f"report#{digest(call_id)}", to_json({call_id: report}))

    def reports(self, trial: str) -> dict[str, JsonObject]:
        found = (json_or_text(item.body) for item in self._records.query(partition(trial), "report#"))
        return {call_id: report for each in found for call_id, report in each.items()}

    def claim_report(self, trial: str, call_id: str) -> bool:
        """Claim the right to pass a report on. True for only the first to ask."""
        owner = to_json(token_hex(8))
        return self._records.create(partition(trial), f"claimed#{digest(call_id)}", owner).body == owner

    def add_fields(self, trial: str, fields: JsonObject) -> None:
        """Store post-call fields. The first value of each stands, so a late duplicate changes nothing."""
        self._records.update(partition(trial), "fields", lambda body: to_json(fields | json_or_text(body or "{}")))

    def fields(self, trial: str) -> JsonObject:
        item = self._records.get(partition(trial), "fields")
        return dict(json_or_text(item.body)) if item else {}

    def add_history(self, run: str, events: int) -> int:
        """Count events of the run's execution, and return how many it has had so far."""
        return int(self._records.update(f"run#{run}", "history", lambda body: str(int(body or 0) + events)).body)
