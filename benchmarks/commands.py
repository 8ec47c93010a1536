"""Every command as a whole process, on a small and a large team: `uv run python -m benchmarks.commands`."""

import json
import re
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from benchmarks.support import company
from benchmarks.support.processes import DRYLINE, measured, require
from benchmarks.support.wire import Stub

# What to type, and how its output shows that it did the work. Each builds on what those before it stored.
STEPS = {
    "schema case": r'"properties"',
    "recipes": "new-customer-booking",
    "demo": "gate: pass",
    "init new --from agent.json": "findCustomer",
    "check bench": "No mistakes found",
    "doctor bench": "held",
    "push bench": "added",
    "push bench # with no change": "nothing to push",
    "pull copy/bench": "added",
    "keys --create ci --role admin": "dryline_",
    "run bench --case case-0": "gate: pass",
    "run bench --repeat 1": r"in .*; {twice_the_cases:,} model requests",
    "run bench --failed --repeat 1": "gate: fail",
    "judge bench --calls calls.jsonl": "{calls:,} trials",
    "judge bench": "{calls:,} trials",
    "judge bench --json r.json": "{calls:,} trials",
    "judge bench --html r.html --junit r.xml --markdown r.md": "{calls:,} trials",
    "pin bench --script longest.json": "longest",
    "pin bench --script calls/*": "cases/call-",
    "generate bench": "new-customer-booking",
    "generate bench # with no change": "current",
    "sweep": "Removed 0",
}


def write_inputs(folder, url, size):
    random = Random(1)
    company.write_company(folder / "bench", url, size)
    (folder / "agent.json").write_text(json.dumps(company.vapi_export(size)))
    with (folder / "calls.jsonl").open("w") as file:
        file.writelines(f"{json.dumps(each)}\n" for each in company.recorded_calls(random, size.calls))
    (folder / "longest.json").write_text(json.dumps(company.conversation(random, 0, size.turns)))
    (folder / "calls").mkdir()
    for number in range(size.pinned):
        (folder / f"calls/call-{number}.json").write_text(json.dumps(company.conversation(random, number)))


def measure(folder, step, size):
    words = step.partition("#")[0].split()
    arguments = [each for word in words for each in (sorted(folder.glob(word)) if "*" in word else [word])]
    cost, printed = measured([DRYLINE, *arguments], folder, exits=(0, 1) if words[0] in ("run", "judge") else (0,))
    sign = STEPS[step].format(calls=size.calls, twice_the_cases=2 * size.cases)
    require(bool(re.search(sign, printed)), True, f"whether `{step}` printed {sign!r} in\n{printed[-2000:]}\n")
    return cost


def main():
    cells = defaultdict(list)
    for size in company.SIZES.values():
        with Stub(company.be_the_company) as stub, TemporaryDirectory() as scratch:
            with ProcessPoolExecutor(1) as elsewhere:  # Or its memory would count towards each command's peak.
                elsewhere.submit(write_inputs, Path(scratch), stub.url, size).result()
            for step in STEPS:
                cost = measure(Path(scratch), step, size)
                cells[step] += [f"{cost.cpu:.2f}", f"{cost.mebibytes:.0f}"]
    print("| Command | Small, CPU s | MiB | Large, CPU s | MiB |\n|---|---|---|---|---|")
    for step, figures in cells.items():
        print(f"| `{step}` | {' | '.join(figures)} |")


if __name__ == "__main__":
    main()
