"""Dryline's shared layer: everything that the functions and the command line have in common."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def loading() -> Iterator[None]:
    """Around imports and clients that last as long as the process, which the collector would search in vain.

    Use it once for each, never for each request: a cycle that exists when it ends is never collected.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
