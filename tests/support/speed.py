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
