"""Making a scratch object at a vendor, on the record."""

from collections.abc import Callable
from secrets import token_hex

from dryline.formats.tool_calls import text_at
from dryline.model.base import JsonObject
from dryline.model.errors import DrylineError
from dryline.platforms.base import ScratchKind, Session
from dryline.platforms.vendor_api import Unconfirmed, VendorApi
from dryline.store.scratch import Scratch, ScratchRegistry


def create_scratch(
    session: Session, api: VendorApi, kind: ScratchKind, body: Callable[[str], JsonObject], search: str | None = None
) -> str:
    """`body` takes the object's unique name. Returns the vendor's id."""
    session.check_time()
    registry, trial, name = ScratchRegistry(session.deps.records), session.journal.trial, f"dryline-{token_hex(12)}"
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
    registry.save(scratch)
    try:
        made = text_at(api.post(kind.create_path, body(name)), kind.id_key)
    except DrylineError as error:
        if not isinstance(error, Unconfirmed):
            registry.forget(scratch)
        raise
    if made is None:
        raise Unconfirmed(f"{api.vendor.name} gave the new {kind.name} no id")
    registry.save(scratch.but(id=made))
    return made
