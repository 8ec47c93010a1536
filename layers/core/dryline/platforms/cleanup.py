"""Deleting scratch objects: only those on the record, where each stays until it is gone."""

import time
from dataclasses import dataclass, field
from functools import partial

from dryline.deps import Deps
from dryline.errors import DrylineError, Outage
from dryline.model import limits
from dryline.platforms.base import platform_named
from dryline.platforms.scratch import Scratch, ScratchKind, ScratchRegistry, delete
from dryline.platforms.vendor_api import Vendor, VendorApi, segment
from dryline.threads import map_concurrently

SECONDS_TO_APPEAR = 120
SECONDS_TO_END = 10
_SECONDS_TO_WAIT_FOR_A_KEY = 7 * 86_400
_AT_ONCE = 8


@dataclass
class Cleanup:
    removed: list[str] = field(default_factory=list)
    left: list[str] = field(default_factory=list)
    """Each with the reason."""
    closed: list[str] = field(default_factory=list)
    """The runs that a sweep found dead."""
    failed: list[str] = field(default_factory=list)
    """The runs that it could not deal with."""


def remove_scratch(deps: Deps, objects: list[Scratch]) -> Cleanup:
    """Delete scratch objects at their vendors. A vendor's fault is reported, not raised."""
    cleanup = Cleanup()
    for name in {each.platform for each in objects}:
        platform = platform_named(name)
        assert platform.vendor is not None
        for kind in (*platform.scratch_kinds, *platform.phone_scratch_kinds):
            of_kind = [each for each in objects if (each.platform, each.kind) == (name, kind.name)]
            remove = partial(_remove, deps, platform.vendor, kind, cleanup)
            map_concurrently(remove, [each for each in of_kind if each.id], _AT_ONCE)
            # The rest are looked for in a paged list, where a deletion meanwhile could move one to a page already read.
            for each in of_kind:
                if not each.id:
                    remove(each)
    return cleanup


def _remove(deps: Deps, vendor: Vendor, kind: ScratchKind, cleanup: Cleanup, scratch: Scratch) -> None:
    try:
        api = VendorApi(deps, vendor, scratch.team)
        ids = [scratch.id] if scratch.id else kind.find(api, scratch)
        age = deps.clock() - scratch.created_at
        for each in ids:
            _clear(api, kind, scratch.replace(id=each), force=age > limits.TRIAL_SECONDS)
        deleted = [each for each in ids if delete(api, kind.delete_path.format(id=segment(each)), kind.delete_body)]
        if deleted:
            cleanup.removed.append(str(scratch))
        elif api.account != scratch.account and age < _SECONDS_TO_WAIT_FOR_A_KEY:
            raise Outage(f"it was made with another {vendor.key_name} or {vendor.prefix}_BASE_URL")
        elif not ids and age < SECONDS_TO_APPEAR:
            raise Outage(f"its creation was never confirmed, and it could appear for {SECONDS_TO_APPEAR - age:.0f} s")
        ScratchRegistry(deps.records).forget(scratch)
    except DrylineError as error:
        cleanup.left.append(f"{scratch}: {error}")


def _clear(api: VendorApi, kind: ScratchKind, scratch: Scratch, *, force: bool) -> None:
    """Delete an object's conversations once they end. One that is deleted sooner could be stored again."""
    give_up_at, pause = time.monotonic() + SECONDS_TO_END, 0.05
    while not kind.clear(api, scratch, force):
        if time.monotonic() >= give_up_at:
            raise Outage("its conversation is not over, and can be deleted only then")
        time.sleep(pause := min(pause * 2, 2))
