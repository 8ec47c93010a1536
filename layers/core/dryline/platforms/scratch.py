"""Making a scratch object at a vendor, on the record."""

import re
from collections.abc import Callable
from secrets import token_hex

from dryline.formats.tool_calls import text_at
from dryline.model.base import JsonObject
from dryline.model.errors import DrylineError
from dryline.platforms.base import ScratchKind, Session
from dryline.platforms.vendor_api import Unconfirmed, VendorApi
from dryline.store.scratch import Scratch, ScratchRegistry


def is_scratch_name(name: str) -> bool:
    return re.fullmatch("dryline-[0-9a-f]{24}", name) is not None


def create_scratch(
    session: Session, api: VendorApi, kind: ScratchKind, body: Callable[[str], JsonObject], search: str | None = None
) -> str:
    """`body` takes the object's unique name. Returns the vendor's id."""
    return str(create_whole_scratch(session, api, kind, body, search)[kind.id_key])


def create_whole_scratch(
    session: Session, api: VendorApi, kind: ScratchKind, body: Callable[[str], JsonObject], search: str | None = None
) -> JsonObject:
    """Returns all of the vendor's answer."""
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
        answer = api.post(kind.create_path, body(name))
    except DrylineError as error:
        if not isinstance(error, Unconfirmed):
            registry.forget(scratch)
        raise
    if (made := text_at(answer, kind.id_key)) is None:
        raise Unconfirmed(f"{api.vendor.name} gave the new {kind.name} no id")
    registry.save(scratch.but(id=made))
    return answer
