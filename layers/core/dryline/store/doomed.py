"""Runs whose gate has failed whatever follows. Unlike a stop, that leaves no gap in the result."""

from dryline.store.records import Records


def mark_doomed(records: Records, run: str) -> None:
    records.create(f"run#{run}", "doomed", "true")


def is_doomed(records: Records, run: str) -> bool:
    return records.get(f"run#{run}", "doomed") is not None
