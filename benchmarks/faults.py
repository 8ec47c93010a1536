"""Trials on every platform while the model, dispatcher, vendor and store fail, and the process is killed.

After those, a run on each platform is killed at every write to the store in turn.

The seed fixes each run's cases, fault rate and moment of death, and the sequence of faults. Which request meets which
fault depends on timing too. Exits 1 if a guarantee was broken, and keeps that soak's stores and logs.
"""

import argparse
import shutil
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path

from scripts.emulators import leave_real_accounts
from tests.faults.process import Conditions
from tests.faults.sabotage import SABOTAGE
from tests.faults.soak import Round, Soak, random_rounds
from tests.faults.world import PLATFORMS

REPEAT = 3
TIMEOUT_SECONDS = 1


def can_fail(check, folder):
    with Soak(folder) as soak:
        soak.hold(Round("elevenlabs", ("books", "forbidden-call"), conditions=Conditions(sabotage=SABOTAGE[check])))
    return bool(soak.broken[check])


def print_counts(title, counts):
    print(f"\n{title}")
    for group in sorted({group for group, _ in counts}):
        print(f"  {group:<12}", ", ".join(f"{n} {what}" for (each, what), n in sorted(counts.items()) if each == group))


def print_trials(trials):
    print(f"\n{'Trials':<14} sound: pass  fail  error   broken: pass  fail  error")
    for platform in PLATFORMS:
        row = [trials[platform, sound, status] for sound in (True, False) for status in ("pass", "fail", "error")]
        print("  {:<12}{:>12}{:>6}{:>7}{:>15}{:>6}{:>7}".format(platform, *row))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    leave_real_accounts()
    folder, started = Path(tempfile.mkdtemp(prefix="dryline-faults-")), time.monotonic()
    with Soak(folder, options.seed, TIMEOUT_SECONDS) as soak:
        # A run can be killed before its first trial, so the number of runs has a bound of its own.
        for plan in islice(random_rounds(options.seed, REPEAT), options.trials):
            if soak.trials.total() >= options.trials:
                break
            soak.hold(plan)
        held = soak.trials.total() >= options.trials
        for platform in PLATFORMS:
            soak.kill_at_every_write(platform)
    print(f"{soak.trials.total():,} trials in {time.monotonic() - started:.0f} s, seed {options.seed}")
    print_counts("Faults", soak.weather.dealt)
    print_counts("Processes", soak.endings)
    print_trials(soak.trials)
    print(f"\n{'Check':<30} found  noticed when sabotaged")
    for number, (check, found) in enumerate(soak.broken.items()):
        noticed = can_fail(check, folder / f"sabotaged-{number}")
        print(f"  {check:<28}{len(found):>6}  {'yes' if noticed else 'NO'}", *found[:5], sep="\n    ")
        held &= noticed and not found
    if not held:
        sys.exit(f"The stores and logs are in {folder}")
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
