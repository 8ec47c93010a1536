"""A test process runs thousands of commands, so it does once the start-up work that a real one does once."""

import asyncio
import gc
import ssl
from functools import cache
from types import SimpleNamespace

import typer.main
import uvicorn.server


def share_start_up(monkeypatch):
    # Each HTTP client would load the certificate authorities, and each command would build the parser of them all.
    monkeypatch.setattr(ssl, "create_default_context", cache(ssl.create_default_context))
    monkeypatch.setattr(typer.main, "get_command", cache(typer.main.get_command))
    # uvicorn naps for tenths of a second as it stops.
    short_naps = vars(asyncio) | {"sleep": lambda seconds: asyncio.sleep(seconds / 10)}
    monkeypatch.setattr(uvicorn.server, "asyncio", SimpleNamespace(**short_naps))
    # The collector would walk every module and collected test, again and again.
    gc.freeze()


def with_spoken_calls_spread(items, workers):
    """Spoken calls mostly wait. Each worker gets a share, early in its part of the list, while the others compute."""
    spoken = [item for item in items if item.path.parent.name == "audio"]
    others = [item for item in items if item.path.parent.name != "audio"]
    places = {item: number / len(others) for number, item in enumerate(others)}
    places |= {item: (n % workers + 0.7 * n / len(spoken)) / workers for n, item in enumerate(spoken)}
    return sorted(items, key=places.get)
