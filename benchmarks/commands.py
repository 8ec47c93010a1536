"""Every command as a whole process, on a small and a large team: `uv run python -m benchmarks.commands`."""

import json
import re
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from benchmarks.audit import a_call
from benchmarks.support import company
from benchmarks.support.processes import DRYLINE, measured, require
from benchmarks.support.wire import Stub

# What to type, and how its output shows that it did the work. Each builds on what those before it stored.
STEPS = {
    "schema case": r'"properties"',
    "recipes": "new-customer-booking",
    "demo": "gate: pass",
    "init new --from agent.json": "tools on vapi",
    "check bench": "No mistakes found",
    "doctor bench": "held",
    "push bench": "added",
    "push bench # with no change": "nothing to push",
    "pull copy/bench": "added",
    "keys --create ci --role admin": "dryline_",
    "run bench --case case-0": "gate: pass",
    "run bench --repeat 1": r"in .*; {twice_the_cases:,} model requests",
    "status bench": "fail",
    "show": "case-1",
    "show --html r.html": "case-1",
    "run bench --failed --repeat 1": "gate: fail",
    "run bench --changed --repeat 1": "gate: fail",
    "runs": "bench",
    "diff {large_run} {last_run}": "cases? in both",
    "run bench --case case-1 --baseline git:HEAD": "1 known fail",
    "blame bench --case case-0 --config broken --baseline live": "Book nothing",
    "mutate bench --case case-0": "survived|caught",
    "chat bench < lines.txt": "bookAppointment",
    "audit bench audited.jsonl": "{calls:,} calls",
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
    with (folder / "audited.jsonl").open("w") as file:
        file.writelines(f"{json.dumps(a_call(number, random)[0])}\n" for number in range(size.calls))
    (folder / "lines.txt").write_text("".join(f"Book job {number * 20}\n" for number in range(min(size.turns, 50))))
    for command in ("init", "add bench", "-c user.name=bench -c user.email=bench@example.com commit -m bench"):
        subprocess.run(["git", *command.split()], cwd=folder, check=True, capture_output=True)
    (folder / "calls").mkdir()
    for number in range(size.pinned):
        (folder / f"calls/call-{number}.json").write_text(json.dumps(company.conversation(random, number)))


def measure(folder, step, size, runs):
    typed = step.partition("#")[0].format(large_run="".join(runs[1:2]), last_run="".join(runs[-1:]))
    cost, printed = measured(["sh", "-c", f'exec "$0" {typed}', DRYLINE], folder, exits=(0, 1))
    sign = STEPS[step].format(calls=size.calls, twice_the_cases=2 * size.cases)
    require(bool(re.search(sign, printed)), True, f"whether `{step}` printed {sign!r} in\n{printed[-2000:]}\n")
    require("Traceback" in printed, False, f"whether `{step}` crashed")
    runs += re.findall(r"\d{8}-\d{6}-\w+", printed)[:1] if typed.startswith("run ") else []
    return cost


def main(sizes):
    cells = defaultdict(list)
    for size in map(company.SIZES.get, sizes):
        with Stub(company.be_the_company) as stub, TemporaryDirectory() as scratch:
            with ProcessPoolExecutor(1) as elsewhere:  # Or its memory would count towards each command's peak.
                elsewhere.submit(write_inputs, Path(scratch), stub.url, size).result()
            runs = []
            for step in STEPS:
                cost = measure(Path(scratch), step, size, runs)
                cells[step] += [f"{cost.cpu:.2f}", f"{cost.mebibytes:.0f}"]
    print(f"| Command |{''.join(f' {size}, CPU s | MiB |' for size in sizes)}\n|---|{'--:|--:|' * len(sizes)}")
    for step, figures in cells.items():
        print(f"| `{step}` | {' | '.join(figures)} |")


if __name__ == "__main__":
    main(sys.argv[1:] or [*company.SIZES])
