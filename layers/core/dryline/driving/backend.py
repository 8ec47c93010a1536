"""What the client calls operations on, and how it tells of their progress."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from dryline.local.backend import LocalBackend
from dryline.model.base import JsonObject

if TYPE_CHECKING:
    from dryline.remote import RemoteBackend

type Backend = LocalBackend | RemoteBackend
type Emit = Callable[[str, JsonObject], None]


@contextmanager
def showing_progress(emit: Emit, label: str) -> Iterator[None]:
    emit("started", {"label": label})
    try:
        yield
    finally:
        emit("ended", {"label": label})
