"""Every scratch object that may exist at a vendor."""

from dryline.model.base import Record
from dryline.store.records import Records

_PARTITION = "scratch"


class Scratch(Record):
    name: str
    """Unique, and stored before the object is made, so that it can be found without its id."""
    platform: str
    kind: str
    search: str
    """What narrows the vendor's list to it."""
    account: str
    team: str
    run: str
    trial: str
    created_at: float
    id: str | None = None

    @property
    def key(self) -> str:
        return f"{self.run}#{self.trial}#{self.name}"

    def __str__(self) -> str:
        return f"{self.platform} {self.kind} {self.name} of run {self.run}"


class ScratchRegistry:
    def __init__(self, records: Records) -> None:
        self._records = records

    def save(self, scratch: Scratch) -> None:
        self._records.update(_PARTITION, scratch.key, lambda _: scratch.to_json())

    def forget(self, scratch: Scratch) -> None:
        self._records.delete(_PARTITION, scratch.key)

    def of(self, *run_and_trial: str) -> list[Scratch]:
        """All of them, or a run's, or those of one trial of a run."""
        items = self._records.query(_PARTITION, "".join(f"{each}#" for each in run_and_trial))
        return [Scratch.model_validate_json(item.body) for item in items]
