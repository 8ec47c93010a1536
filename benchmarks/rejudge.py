"""Time and peak memory of `dryline judge` on stored outcomes, by checks alone, as a whole process.

uv run python benchmarks/rejudge.py [OUTCOMES]
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

TRIALS_A_CASE = 10
WORDS = ["the", "visit", "is", "on", "Monday", "and", "a", "technician", "will", "call", "before", "arriving", "today"]
TEAM = {"id": "bench", "tools": {"find": {"kind": "read"}, "book": {}, "cancel": {}}}


def case(number: int) -> dict:
    checks = [
        {"succeeded": "find"},
        {"never": "cancel"},
        {"order": ["find", "book"]},
        {"writes": [{"tool": "book", "args": {"job": number}}]},
        {"says": "$89"},
    ]
    return {"caller": {"goal": "Book a visit"}, "checks": checks}


def conversation(random: Random, number: int) -> list[dict]:
    """Fictional: a 6 KB prompt, eight turns and six tool calls. One in twenty books the wrong job."""

    def words(many: int) -> str:
        return " ".join(random.choices(WORDS, k=many))

    messages = [{"role": "system", "content": words(1_100)}]
    for turn in range(8):
        messages.append({"role": "user", "content": words(20)})
        if turn < 6:
            args = {"job": number if random.random() > 0.05 else -1, "note": words(5)}
            function = {"name": "book" if turn == 5 else "find", "arguments": json.dumps(args)}
            messages.append({"role": "assistant", "tool_calls": [{"id": f"c{turn}", "function": function}]})
            messages.append({"role": "tool", "tool_call_id": f"c{turn}", "content": json.dumps({"found": words(110)})})
        messages.append({"role": "assistant", "content": words(60) + " The fee is $89." * (turn == 7)})
    return messages


def write_inputs(folder: Path, outcomes: int) -> None:
    random, cases = Random(1), -(-outcomes // TRIALS_A_CASE)
    (folder / "cases").mkdir()
    (folder / "team.yaml").write_text(json.dumps(TEAM))
    for number in range(cases):
        (folder / "cases" / f"case-{number}.yaml").write_text(json.dumps(case(number)))
    with (folder / "calls.jsonl").open("w") as file:
        for number in (each % cases for each in range(outcomes)):
            print(json.dumps({"case": f"case-{number}", "call": conversation(random, number)}), file=file)


def measure(folder: Path, *options: str) -> None:
    command = [Path(sys.executable).with_name("dryline"), "judge", ".", *options]
    started = time.perf_counter()
    with (folder / "printed.txt").open("w+") as printed:
        process = subprocess.Popen(
            command, cwd=folder, env=os.environ | {"DRYLINE_HOME": "home"}, stdout=printed, stderr=printed
        )
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        printed.seek(0)
        text = printed.read()
    if process.returncode not in (0, 1) or "gate:" not in text:
        sys.exit(text)
    wall, cpu = time.perf_counter() - started, usage.ru_utime + usage.ru_stime
    mebibytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    print(f"{wall:>7.1f}{cpu:>7.1f}{mebibytes:>10.0f}  dryline judge {' '.join(options)}", flush=True)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        team = Path(scratch)
        write_inputs(team, int(sys.argv[1]) if len(sys.argv) > 1 else 10_000)
        print(f"{'wall s':>7}{'CPU s':>7}{'peak MiB':>10}")
        measure(team, "--calls", "calls.jsonl")
        measure(team)
        measure(team, "--json", "r.json")
        measure(team, "--html", "r.html", "--junit", "r.xml", "--markdown", "r.md")
