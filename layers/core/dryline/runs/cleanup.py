"""Restoring lines and deleting scratch objects: only those on the record, where each stays until that is done."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from dryline.deps import Deps
from dryline.model import limits
from dryline.model.errors import DrylineError, Outage
from dryline.model.run import Run
from dryline.platforms.base import ScratchKind
from dryline.platforms.registry import platform_named
from dryline.platforms.scratch import delete
from dryline.platforms.vendor_api import Vendor, VendorApi, segment
from dryline.runs.lines import holds_of, return_line
from dryline.store.scratch import Scratch, ScratchRegistry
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


def clear_away(deps: Deps, run: Run, is_over: Callable[[str], bool], patience: float = 0) -> Cleanup:
    """After the run's trials that are over. A copy is deleted only once no line leads to it."""
    left = {}
    for number, hold in holds_of(deps, run).items():
        try:
            if is_over(hold.trial):
                return_line(deps, number, hold, patience)
        except DrylineError as error:
            left[hold.trial] = f"test line {number} is not yet restored after run {run.id}: {error}"
    objects = ScratchRegistry(deps.records).of(run.id)
    cleanup = remove_scratch(deps, [each for each in objects if is_over(each.trial) and each.trial not in left])
    cleanup.left += left.values()
    return cleanup


def remove_scratch(deps: Deps, objects: list[Scratch]) -> Cleanup:
    """A vendor's fault is reported, not raised."""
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
            _clear(api, kind, scratch.but(id=each), force=age > limits.TRIAL_SECONDS)
        deleted = [each for each in ids if delete(api, kind.delete_path.format(id=segment(each)))]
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
    """A conversation that is deleted before its end could be stored again, so its agent waits for it."""
    give_up_at, pause = time.monotonic() + SECONDS_TO_END, 0.05
    while not kind.clear(api, scratch, force):
        if time.monotonic() >= give_up_at:
            raise Outage("its conversation is not over, and can be deleted only then")
        time.sleep(pause := min(pause * 2, 2))
