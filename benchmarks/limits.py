"""Each stated limit just under and just over, and input that is within them all but shaped to be costly.

Every attempt is a process of its own, with a cap on memory and CPU time. Exits 1 if one does not end as it should.
"""

import argparse
import json
import multiprocessing
import os
import re
import resource
import sys
import tempfile
import time
from pathlib import Path

from dryline.errors import DrylineError
from dryline.model.values import brief
from scripts.emulators import leave_real_accounts
from tests.faults import extreme_calls, extreme_documents, extreme_peers, extremes

MEMORY_BYTES = 2**30
CPU_SECONDS = 10
MAKERS = (extremes, extreme_documents, extreme_calls, extreme_peers)


def _end_at_a_memory_error():
    """A reader that takes any exception for damage would hide that it met the cap."""
    tool, raised = 3, sys.monitoring.events.RAISE
    sys.monitoring.use_tool_id(tool, "limits")
    sys.monitoring.register_callback(tool, raised, lambda _, __, error: isinstance(error, MemoryError) and os._exit(1))
    sys.monitoring.set_events(tool, raised)


def attempt(work, arguments, folder):
    os.environ["DRYLINE_HOME"] = str(folder / "home")
    job = work(folder, *arguments)
    started, why = time.process_time(), ""
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (round(started) + CPU_SECONDS,) * 2)
    _end_at_a_memory_error()
    try:
        job()
        end = "accepted"
    except DrylineError as error:
        end, why = "refused", brief(str(error).replace(f"{folder}/", ""), 100)
    except Exception as error:
        end = type(error).__name__
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    (folder / "end").write_text(json.dumps([end, f"{time.process_time() - started:6.2f} s {peak:4.0f} MiB  {why}"]))


def capped(work, *arguments):
    with tempfile.TemporaryDirectory() as folder:
        process = multiprocessing.get_context("fork").Process(target=attempt, args=(work, arguments, Path(folder)))
        process.start()
        process.join(CPU_SECONDS * 20)
        process.kill()
        end = Path(folder, "end")
        return json.loads(end.read_text()) if end.exists() else ("past a cap", "")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="?", default="", help="Only the attempts whose names match this pattern.")
    words = parser.parse_args().words
    leave_real_accounts()
    attempts = [
        (f"{name}: {size:,}", work, [size], {wanted})
        for makers in MAKERS
        for name, (limit, work) in makers.LIMITS.items()
        for size, wanted in ((limit, "accepted"), (limit + 1, "refused"))
    ]
    attempts += [(name, work, [], {"accepted", "refused"}) for makers in MAKERS for name, work in makers.COSTLY.items()]
    wrong = 0
    for name, work, arguments, wanted in (each for each in attempts if re.search(words, each[0])):
        end, cost = capped(work, *arguments)
        wrong += end not in wanted
        print(f"{name:<52}{end:<16}{cost}{'' if end in wanted else '  WRONG'}", flush=True)
    sys.exit(bool(wrong))


if __name__ == "__main__":
    main()
