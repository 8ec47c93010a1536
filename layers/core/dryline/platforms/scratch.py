"""Making a scratch object at a vendor, and the record that lets teardown find it."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from secrets import token_hex

from dryline.errors import DrylineError, NotFound
from dryline.model.base import JsonObject, Record
from dryline.model.values import text_at
from dryline.platforms.session import Session
from dryline.platforms.vendor_api import Unconfirmed, VendorApi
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
        """The objects on the record: all of them, or a run's, or those of one trial of a run."""
        items = self._records.query(_PARTITION, "".join(f"{each}#" for each in run_and_trial))
        return [Scratch.model_validate_json(item.body) for item in items]


@dataclass(frozen=True)
class ScratchKind:
    """A sort of object that a platform stores at its vendor for the length of a trial."""

    name: str
    create_path: str
    id_key: str
    delete_path: str
    """With `{id}` in it."""
    find: Callable[[VendorApi, Scratch], list[str]]
    """The ids of the objects that carry exactly this one's unique name."""
    clear: Callable[[VendorApi, Scratch, bool], bool] = lambda api, scratch, force: True
    """Delete what the vendor made for the object, such as its calls. False if one is not over, unless forced."""
    delete_body: JsonObject | None = None


def is_trial_url(url: str) -> bool:
    return re.search(r"/t/[\w-]{32}(?:/|$)", url) is not None


def is_scratch_name(name: str) -> bool:
    return re.fullmatch("dryline-[0-9a-f]{24}", name) is not None


def create_scratch(
    session: Session, api: VendorApi, kind: ScratchKind, body: Callable[[str], JsonObject], search: str | None = None
) -> str:
    """Create an object on the record, and return the vendor's id. `body` takes the object's unique name."""
    return str(create_whole_scratch(session, api, kind, body, search)[kind.id_key])


def create_whole_scratch(
    session: Session, api: VendorApi, kind: ScratchKind, body: Callable[[str], JsonObject], search: str | None = None
) -> JsonObject:
    """Create an object on the record, and return all of the vendor's answer."""
    session.check_time()
    with recording(session, api, kind, search) as scratch:
        answer = api.post(kind.create_path, body(scratch.name))
    confirm(session, api, kind, scratch, answer)
    return answer


def record(session: Session, api: VendorApi, kind: ScratchKind, search: str | None = None) -> Scratch:
    """Note that an object may come to exist, so that teardown looks for it."""
    trial, name = session.journal.trial, f"dryline-{token_hex(12)}"
    scratch = Scratch(
        name=name,
        platform=session.agent.platform,
        kind=kind.name,
        search=search or name,
        account=api.account,
        team=trial.team,
        run=trial.run or "",
        trial=trial.id,
        created_at=session.deps.clock(),
    )
    ScratchRegistry(session.deps.records).save(scratch)
    return scratch


@contextmanager
def recording(session: Session, api: VendorApi, kind: ScratchKind, search: str | None) -> Iterator[Scratch]:
    """Keep an object on the record while the block creates it, and afterwards unless the vendor refused."""
    registry, scratch = ScratchRegistry(session.deps.records), record(session, api, kind, search)
    try:
        yield scratch
    except Unconfirmed:
        registry.save(scratch.replace(created_at=session.deps.clock()))  # Its time to appear starts now.
        raise
    except DrylineError:
        registry.forget(scratch)
        raise


def confirm(session: Session, api: VendorApi, kind: ScratchKind, scratch: Scratch, answer: JsonObject) -> str:
    """Record the id in the vendor's answer, and return it."""
    if (made := text_at(answer, kind.id_key)) is None:
        raise Unconfirmed(f"{api.vendor.name} gave the new {kind.name} no id")
    ScratchRegistry(session.deps.records).save(scratch.replace(id=made))
    return made


def delete(api: VendorApi, path: str, body: JsonObject | None = None) -> bool:
    """Delete an object at the vendor. False if it was already gone."""
    try:
        api.request("DELETE", path, body)
    except NotFound:
        return False
    return True
