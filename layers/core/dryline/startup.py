"""Keeping the garbage collector out of start-up, and of other work that makes no garbage."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def loading() -> Iterator[None]:
    """Keep the collector off around imports and clients that last as long as the process.

    Use it once for each, never for each request: a cycle that exists when it ends is never collected.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


@contextmanager
def without_collecting() -> Iterator[None]:
    """For parsing a large record, whose many new objects would make the collector walk the heap again and again."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()
