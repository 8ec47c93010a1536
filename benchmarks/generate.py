"""`dryline generate` on the sample team, against a loopback model that takes 200 ms.

Run from the repository's root: python -m benchmarks.generate
"""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from tests.fakes.openai import FakeOpenAI
from tests.generate.author import author

SAMPLE = Path("cli/dryline_cli/sample/team")


def measure():
    arrivals = []

    def slowly(draft, asked):
        arrivals.append(time.monotonic())
        time.sleep(0.2)

    with FakeOpenAI(**{"gpt-5.2": author(slowly)}) as model, TemporaryDirectory() as scratch:
        team = shutil.copytree(SAMPLE, Path(scratch, "team"))
        (team / "knowledge/programs.md").write_text("Members get 15% off repairs.")  # So that every recipe applies.
        settings = {"OPENAI_BASE_URL": model.base_url, "DRYLINE_HOME": str(Path(scratch, "home"))}
        command = [Path(sys.executable).with_name("dryline"), "generate", team]
        started = time.monotonic()
        subprocess.run(command, env=os.environ | settings, check=True, capture_output=True)
        ended = time.monotonic()
    return len(arrivals), ended - arrivals[0], ended - started


if __name__ == "__main__":
    requests, working, whole = map(median, zip(*(measure() for _ in range(5)), strict=True))
    print(f"{requests} requests; {working:.2f} s from the first request to exit; {whole:.2f} s in all (median of 5)")
