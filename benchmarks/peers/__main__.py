"""Dryline and its peers side by side, each figure beside its target. Exits 1 if one is missed."""

import argparse
import os
import platform
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.peers import cold_start, conversations, growth, install, start_up, tool_calls
from benchmarks.peers.figures import HEADING

ROWS = {
    "suite": conversations.with_no_delay,
    "slow-model": conversations.with_a_slow_model,
    "mocks": tool_calls.among_a_thousand_mocks,
    "pass-through": tool_calls.passing_through,
    "cold-start": cold_start.of_dispatch,
    "help": start_up.printing_help,
    "more-cases": growth.more_cases,
    "more-turns": growth.more_turns,
    "more-mocks": growth.more_mocks,
    "more-runs": growth.more_runs,
    "more-trials": growth.more_trials,
}
PEERS_NEED = {"suite": ["node"], "slow-model": ["node"], "mocks": ["node", "java"], "help": ["node"]}


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.peers", description=__doc__)
    parser.add_argument("rows", nargs="*", choices=ROWS, metavar="ROW", help=f"{', '.join(ROWS)}. Default: all")
    default = Path.home() / ".cache/dryline-peers"
    parser.add_argument("--cache", type=Path, default=default, help=f"where npm keeps the peers. Default: {default}")
    parser.add_argument("--isolated", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    rows, cache = options.rows or list(ROWS), options.cache.resolve()
    if not options.isolated:
        fetch_what_is_needed(rows, cache)
        install.start_again_with_only_loopback(["-m", "benchmarks.peers", *sys.argv[1:], "--isolated"])
    install.require_only_loopback()

    print(f"{hardware()}. Load average at the start: {os.getloadavg()[0]:.1f}.\n\n{HEADING}", flush=True)
    missed = 0
    for row in rows:
        with TemporaryDirectory() as scratch:
            peers = [cache / "node_modules"] if row in PEERS_NEED else []
            for figure in ROWS[row](Path(scratch), *peers):
                print(figure, flush=True)
                missed += figure.missed
    sys.exit(f"\nTargets missed: {missed}" if missed else 0)


def fetch_what_is_needed(rows, cache):
    if programs := {program for row in rows for program in PEERS_NEED.get(row, [])}:
        install.require_programs(*sorted(programs))
        install.install_peers(cache)
    if "cold-start" in rows:
        cold_start.build()


def hardware():
    described = dict(map(str.strip, line.partition(":")[::2]) for line in Path("/proc/cpuinfo").read_text().split("\n"))
    processor = described.get("model name", platform.machine())
    return f"{os.process_cpu_count()} cores of {processor}, Linux, Python {platform.python_version()}"


if __name__ == "__main__":
    main()
