"""Removing old evidence from the laptop's store."""

from collections.abc import Iterable, Sequence
from itertools import batched

from dryline.deps import Deps
from dryline.errors import Outage
from dryline.local.sqlite_store import RETENTION_SETTING, FolderBlobs, sqlite_table
from dryline.model.run import Run, RunResult
from dryline.model.values import counted
from dryline.platforms.scratch import ScratchRegistry
from dryline.store.records import DAY, LISTINGS, blob_folder
from dryline.store.trials import partition

_RUN = "run#"
_AT_ONCE = 200  # Other writers wait for each batch.


def expire_after(deps: Deps, result: RunResult) -> None:
    """Remove somewhat more than this run added, so that a backlog shrinks and holds up no command."""
    try:
        expire(deps, _AT_ONCE + 2 * sum(len(case.trials) for case in result.cases))
    except (Outage, OSError) as error:  # The run's reports matter more.
        deps.warn(f"expired runs were not removed: {error}")


def expire(deps: Deps, most: int | None = None) -> None:
    """Remove what has had its time, or the `most` oldest runs, trials and jobs of it."""
    if not sqlite_table(deps).expired(1):
        return
    kept = _partitions_of(deps, _not_cleared_up(deps))
    due = [pk for pk in sqlite_table(deps).expired(most + len(kept) if most else -1) if pk not in kept]
    if runs := _remove(deps, due[:most]):
        deps.warn(
            f"removed {counted(runs, 'expired run')} from the store. {RETENTION_SETTING} says how long new ones stay"
        )


def remove_older_than(deps: Deps, days: int) -> int:
    """Remove such runs whatever they were to be kept for, but no trial that another run uses. Returns how many."""
    records = (deps.records.get(pk, "run") for pk in sqlite_table(deps).partitions(_RUN))
    started = {run.id: run.created_at for run in (Run.model_validate_json(each.body) for each in records if each)}
    old = {run for run, at in started.items() if at < deps.clock() - days * DAY} - _not_cleared_up(deps)
    due = _partitions_of(deps, old) - _partitions_of(deps, started.keys() - old)
    return _remove(deps, sorted(due))  # Runs sort before trials.


def _not_cleared_up(deps: Deps) -> set[str]:
    """The runs that a sweep still needs."""
    return {*deps.runs.unfinished(), *(each.run for each in ScratchRegistry(deps.records).of())}


def _partitions_of(deps: Deps, runs: Iterable[str]) -> set[str]:
    return {pk for run in runs for pk in (_RUN + run, *(partition(row.trial) for row in deps.runs.rows(run)))}


def _remove(deps: Deps, partitions: Sequence[str]) -> int:
    """Delete partitions, and return how many were runs. They are unlisted first, so that no list leads nowhere."""
    table, blobs = sqlite_table(deps), deps.records.blobs
    assert isinstance(blobs, FolderBlobs)
    runs = {pk.removeprefix(_RUN) for pk in partitions if pk.startswith(_RUN)}
    listed = runs | {pk.removeprefix("audit#") for pk in partitions if pk.startswith("audit#")}
    for listing in (each for prefix in LISTINGS if listed for each in table.partitions(prefix)):
        for item in deps.records.query(listing):
            if item.sk.rpartition("#")[2] in listed:
                table.delete(item.pk, item.sk, None)
    for batch in batched(partitions, _AT_ONCE, strict=False):
        table.delete_partitions(batch)
        for pk in batch:
            blobs.delete_folder(blob_folder(pk))
    return len(runs)
