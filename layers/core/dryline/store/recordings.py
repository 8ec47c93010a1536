"""A spoken trial's recording, in parts, so that no call is ever held whole. It expires with the trial."""

from base64 import b64decode, b64encode
from functools import partial
from threading import Semaphore
from typing import IO

from dryline.errors import NotFound
from dryline.store.records import Records
from dryline.store.trials import partition
from dryline.threads import Workers, wait_for

PART_MS = 30_000
_BYTES_A_MS = 16  # Two channels of 8 kHz mu-law.
# Calls tend to end together, and each thread that has held a part keeps that much memory.
_WRITERS, _AT_ONCE = Workers(), Semaphore(2)


def save_recording(records: Records, trial: str, recording: IO[bytes]) -> None:
    def save() -> None:
        recording.seek(0)
        for number, part in enumerate(iter(partial(recording.read, PART_MS * _BYTES_A_MS), b"")):
            records.create(partition(trial), f"audio#{number}", b64encode(part).decode())

    with _AT_ONCE:
        wait_for(_WRITERS.start(save))


def parts_in(recorded_ms: int) -> range:
    return range(-(-recorded_ms // PART_MS))


def recording_part(records: Records, trial: str, number: int) -> bytes:
    item = records.get(partition(trial), f"audio#{number}")
    if item is None:
        raise NotFound(f"trial {trial} has no part {number} of a recording")
    return b64decode(item.body)
