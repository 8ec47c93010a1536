"""Things that a test may need and a machine may lack. Without one the test skips, except in CI, where it fails."""

import gzip
import json
import os
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SHARED = Path(os.environ.get("DRYLINE_SHARED") or ROOT.parent / "shared")
_ALL = bool(os.environ.get("DRYLINE_REQUIRE_ALL"))


def amount(by_default, *, in_ci):
    """How many rounds or examples, for a test that repeats itself only to be surer."""
    return in_ci if _ALL else by_default


def require(present, what):
    if not present:
        (pytest.fail if _ALL else pytest.skip)(f"needs {what}")


def is_expected(name):
    """Whether a shared file is there, or should be."""
    return (SHARED / name).exists() or _ALL


def shared_file(name):
    require((SHARED / name).exists(), f"{name} in {SHARED} (set DRYLINE_SHARED)")
    return SHARED / name


AIRLINE_WRITES = {
    "book_reservation",
    "cancel_reservation",
    "send_certificate",
    "update_reservation_baggages",
    "update_reservation_flights",
    "update_reservation_passengers",
}


@cache
def airline_conversations():
    """The 200 recorded conversations of tau-bench (Yao, Shinn, Razavi and Narasimhan; MIT licence, Sierra)."""
    return json.loads(gzip.decompress(shared_file("data/tau-bench-airline.json.gz").read_bytes()))


def airline_sample(size):
    """So many of the conversations, evenly spread over the tasks. In CI, all of them."""
    by_task = sorted(airline_conversations(), key=lambda each: (each["task_id"], each["trial"]))
    return amount(by_task[:: len(by_task) // size], in_ci=airline_conversations())


RUNTIMES = ("livekit", "pipecat")


def require_runtime(platform):
    """LiveKit and Pipecat are large, so only `uv sync --group runtimes` installs them."""
    if platform in RUNTIMES:
        require(find_spec(platform), f"{platform} (uv sync --group runtimes)")
