"""Runs on every path, and audits from every source, while what they depend on fails and the process is killed.

random    models, speech, sockets, dispatchers, vendors and the store fail at random, and half the processes are killed
kills     a run of one trial, or an audit, is killed at every write to the store in turn
sabotage  each check must find something on each path, in a product that is broken for it

The seed fixes each round's cases, fault rate and moment of death, and the sequence of faults. Which request meets which
fault depends on timing too. Exits 1 if a guarantee was broken, and keeps that soak's stores and logs.
"""

import argparse
import os
import shutil
import sys
import tempfile
import time
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from multiprocessing import forkserver, get_context, util
from pathlib import Path

from scripts.emulators import leave_real_accounts, ministack
from tests.faults.audits import CHECKS, SOURCES, AuditSoak, random_nights
from tests.faults.paths import PATHS
from tests.faults.soak import Soak, checks_on, random_rounds

REPEAT = 3
STATUSES, GATES = ("pass", "fail", "error"), ("pass", "fail", "inconclusive")


@dataclass
class Tally:
    trials: Counter = field(default_factory=Counter)
    audits: Counter = field(default_factory=Counter)
    faults: Counter = field(default_factory=Counter)
    endings: Counter = field(default_factory=Counter)
    found: defaultdict = field(default_factory=lambda: defaultdict(list))
    noticed: dict = field(default_factory=dict)
    """By check and path."""

    def add(self, other):
        for name in ("trials", "audits", "faults", "endings", "noticed"):
            getattr(self, name).update(getattr(other, name))
        for check, found in other.found.items():
            self.found[check] += found


def is_audio(path):
    return path in PATHS and PATHS[path].is_audio


def checks_of(path):
    return checks_on(path) if path in PATHS else CHECKS


def at_random(soak, path, options):
    if path in SOURCES:
        for night in islice(random_nights(path, options.seed), options.nights):
            soak.hold(night)
        return
    share = options.trials / sum(each in PATHS for each in options.paths)
    # A run can be killed before its first trial, so the number of runs has a bound of its own.
    for plan in islice(random_rounds(path, options.seed, REPEAT), 10 + int(share) // 5):
        if soak.trials.total() >= share and is_tried(path, soak.trials):
            break
        soak.hold(plan)


def is_tried(path, trials):
    """A path on which every trial is an error would break no guarantee, and prove nothing."""
    return trials[path, True, "pass"] and trials[path, False, "fail"]


def work_on(options, folder, dynamodb, path):
    if not is_audio(path):  # Speech is in real time, and a call whose frames are late is an error.
        os.setpriority(os.PRIO_PROCESS, 0, 19)
    kind, noticed = Soak if path in PATHS else AuditSoak, {}
    with kind(folder, options.seed, options.timeout if options.part == "random" else 20, dynamodb) as soak:
        if options.part == "random":
            at_random(soak, path, options)
        elif options.part == "kills":
            soak.kill_at_every_write(path)
        else:
            noticed = {(check, path): soak.notices(path, check) for check in checks_of(path)}
    found = [f"{check}: {each}" for check, its in soak.broken.items() for each in its if options.part != "sabotage"]
    print(f"{path}: {soak.trials.total() + soak.audits.total()} held", *found[:10], sep="\n  ", file=sys.stderr)
    return Tally(soak.trials, soak.audits, soak.weather.dealt, soak.endings, soak.broken, noticed)


def wait_for_the_fork_server():
    """At this worker's end, or the system would not count the commands' CPU time as ours."""
    util.Finalize(None, forkserver._forkserver._stop, exitpriority=-1)


def print_counts(title, counts):
    print(f"\n{title}: {counts.total():,}")
    for group in sorted({group for group, _ in counts}):
        print(f"  {group:<18}", ", ".join(f"{n} {what}" for (each, what), n in sorted(counts.items()) if each == group))


def print_soak(tally, paths):
    """Whether it held."""
    print_counts("Faults", tally.faults)
    print_counts("Processes", tally.endings)
    print(f"\n{f'Trials: {tally.trials.total():,}':<20} sound: pass  fail  error   broken: pass  fail  error")
    for path in (each for each in paths if each in PATHS):
        row = [tally.trials[path, sound, status] for sound in (True, False) for status in STATUSES]
        print("  {:<18}{:>12}{:>6}{:>7}{:>15}{:>6}{:>7}".format(path, *row))
    print(f"\n{f'Finished audits: {tally.audits.total():,}':<26}  pass  fail  inconclusive")
    for source in (each for each in paths if each in SOURCES):
        print("  {:<24}{:>6}{:>6}{:>14}".format(source, *(tally.audits[source, gate] for gate in GATES)))
    print(f"\n{'Check':<31}found")
    for check in dict.fromkeys(check for path in paths for check in checks_of(path)):
        print(f"  {check:<28}{len(tally.found[check]):>6}", *tally.found[check][:10], sep="\n    ")
    return not any(tally.found.values())


def print_sabotage(noticed):
    """Whether all of it was noticed."""
    print(f"\n{'Check':<31}paths on which it noticed")
    for check in dict.fromkeys(check for check, _ in noticed):
        paths = [path for each, path in noticed if each == check]
        missed = [f"NOT on {path}" for path in paths if not noticed[check, path]]
        print(f"  {check:<28}{len(paths) - len(missed):>3} of {len(paths)}", *missed, sep="\n    ")
    return all(noticed.values())


def main():
    every_path = [*PATHS, *SOURCES]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("part", nargs="?", choices=["random", "kills", "sabotage"], default="random")
    parser.add_argument("--trials", type=int, default=1000, help="shared evenly between the paths of runs")
    parser.add_argument("--nights", type=int, default=10, help="audited from each source")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument(
        "--paths", nargs="+", choices=every_path, default=every_path, metavar="PATH", help="%(choices)s"
    )
    parser.add_argument("--store", choices=["sqlite", "dynamodb"], default="sqlite", help="DynamoDB is ministack's")
    parser.add_argument("--workers", type=int, default=6, help="paths at once, since each mostly waits")
    parser.add_argument("--timeout", type=float, default=1, help="seconds for a request: raise it on a busy machine")
    options = parser.parse_args()
    options.paths.sort(key=lambda path: not is_audio(path))  # These take longest.
    leave_real_accounts()
    folder, started, tally = Path(tempfile.mkdtemp(prefix="dryline-faults-")), time.monotonic(), Tally()
    with (
        ministack() if options.store == "dynamodb" else nullcontext() as dynamodb,
        ProcessPoolExecutor(options.workers, get_context("fork"), wait_for_the_fork_server) as workers,
    ):
        for each in workers.map(partial(work_on, options, folder, dynamodb), options.paths):
            tally.add(each)
    seconds = f"{time.monotonic() - started:.0f} s, and {sum(os.times()[:4]):.0f} s of CPU"
    print(f"{options.part} on {options.store}, seed {options.seed}: {seconds}")
    held = print_sabotage(tally.noticed) if options.part == "sabotage" else print_soak(tally, options.paths)
    untried = [each for each in options.paths if each in PATHS and not is_tried(each, tally.trials)]
    if options.part == "random" and untried:
        sys.exit(f"Nothing was shown of {', '.join(untried)}. The stores and logs are in {folder}")
    if not held:
        sys.exit(f"The stores and logs are in {folder}")
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
