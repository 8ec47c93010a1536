"""The phone call of a voice trial, and what arrives about it. Each has a key of its own, so any order will do."""

from secrets import token_hex

from pydantic import Field

from dryline.model.base import JsonObject, Record
from dryline.model.values import digest, json_or_text, to_json
from dryline.store.journal import partition
from dryline.store.records import Records


class Copy(Record):
    """A config's scratch copy, stored at its vendor for a line to lead to."""

    id: str
    routing: JsonObject
    """The settings that make a line lead to it."""
    members: dict[str, str] = Field(default_factory=dict)
    """By the vendor's id."""


class PhoneCall(Record):
    """Stored before the call is placed, so that it is placed once, and can be ended by whoever comes next."""

    trial: str
    team: str
    platform: str
    number: str
    line_id: str
    scratch: Copy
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


class Calls:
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
        """The first report of each call stands."""
        self._records.create(partition(trial), f"report#{digest(call_id)}", to_json({call_id: report}))

    def reports(self, trial: str) -> dict[str, JsonObject]:
        found = (json_or_text(item.body) for item in self._records.query(partition(trial), "report#"))
        return {call_id: report for each in found for call_id, report in each.items()}

    def claim_report(self, trial: str, call_id: str) -> bool:
        """True for only the first to ask."""
        owner = to_json(token_hex(8))
        return self._records.create(partition(trial), f"claimed#{digest(call_id)}", owner).body == owner

    def add_fields(self, trial: str, fields: JsonObject) -> None:
        """The first value of each field stands, so a late duplicate changes nothing."""
        self._records.update(partition(trial), "fields", lambda body: to_json(fields | json_or_text(body or "{}")))

    def fields(self, trial: str) -> JsonObject:
        item = self._records.get(partition(trial), "fields")
        return dict(json_or_text(item.body)) if item else {}

    def add_history(self, run: str, events: int) -> int:
        """Returns how many events the run's execution has had so far."""
        return int(self._records.update(f"run#{run}", "history", lambda body: str(int(body or 0) + events)).body)
