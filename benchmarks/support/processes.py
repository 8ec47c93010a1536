"""Running programs, and what each cost as a whole process."""

import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import astuple, dataclass
from pathlib import Path
from statistics import median
from tempfile import TemporaryFile
from threading import Timer

DRYLINE = Path(sys.executable).with_name("dryline")
KEY = "benchmark-key"
LONGEST_SECONDS = 900


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float
    mebibytes: float

    @classmethod
    def median_of(cls, costs):
        return cls(*map(median, zip(*map(astuple, costs), strict=True)))


def require(actual, expected, what):
    """A figure for work that was not done would be worse than none."""
    if actual != expected:
        sys.exit(f"{what}: expected {expected!r:.500}, got {actual!r:.500}")


@contextmanager
def started(command, folder, environ=None, output=subprocess.DEVNULL):
    """The program has `folder` as its home, and none of the user's keys or settings."""
    environ = {"PATH": os.environ["PATH"], "HOME": str(folder), "LANG": "C.UTF-8"} | (environ or {})
    with subprocess.Popen(
        command, cwd=folder, env=environ, stdin=subprocess.DEVNULL, stdout=output, stderr=output
    ) as it:
        deadline = Timer(LONGEST_SECONDS, it.kill)
        deadline.start()
        try:
            yield it
        finally:
            deadline.cancel()
            it.kill()


def measured(command, folder, environ=None, exits=(0,)):
    """Its cost, and what it printed. Linux starts a child's peak memory at its parent's, so keep the caller small."""
    with TemporaryFile("w+") as output:
        began = time.perf_counter()
        with started(command, folder, environ, output) as process:
            _, status, usage = os.wait4(process.pid, 0)
            wall = time.perf_counter() - began
            process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        printed = output.read()
    if process.returncode not in exits:
        sys.exit(f"{' '.join(map(str, command))} exited with {process.returncode}:\n{printed[-3000:]}")
    mebibytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Cost(wall, usage.ru_utime + usage.ru_stime, mebibytes), printed


def write_team(folder, team, cases):
    """JSON is YAML, and writing it loads no library."""
    (folder / "cases").mkdir(parents=True)
    (folder / "team.yaml").write_text(json.dumps({"id": "bench"} | team))
    for name, case in cases.items():
        (folder / "cases" / f"{name}.yaml").write_text(json.dumps(case))
    return folder
