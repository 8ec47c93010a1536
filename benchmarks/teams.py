"""How busy eight teams keep 40 conversations, when a model's delays vary. Run `uv run python -m benchmarks.teams`."""

import json
import time
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from benchmarks.support.processes import DRYLINE, measured, write_team
from benchmarks.support.wire import Stub

TEAMS, CASES, AT_ONCE = 8, 28, 40
MEDIAN_SECONDS, SIGMA, FAILING = 0.2, 0.6, 0.03


def be_the_agent(path, body, dice=Random(0)):  # noqa: B008
    time.sleep(MEDIAN_SECONDS * dice.lognormvariate(0, SIGMA))
    is_wrong = json.loads(body)["messages"][-1]["content"] == "Fee?" and dice.random() < FAILING
    message = {
        "role": "assistant",
        "content": "No idea." if is_wrong else "It is $89." if b"Fee?" in body else "Go on.",
    }
    return "agent", {"choices": [{"index": 0, "message": message, "finish_reason": "stop"}]}


def main():
    with TemporaryDirectory() as name, Stub(be_the_agent) as model:
        folder, dice = Path(name), Random(1)
        live = {"platform": "prompt", "prompt": "Help.", "model": {"name": "agent", "base_url": f"{model.url}/v1"}}
        for team in range(TEAMS):
            scripts = (["Well."] * dice.randint(5, 14) + ["Fee?"] for _ in range(CASES))
            cases = {
                f"case-{n}": {"caller": {"script": each}, "checks": [{"says": "$89"}]} for n, each in enumerate(scripts)
            }
            write_team(folder / f"team-{team}", {"id": f"team-{team}", "configs": {"live": live}}, cases)
        teams = [f"team-{team}" for team in range(TEAMS)]
        cost, _ = measured(
            [DRYLINE, "run", *teams, "--concurrency", str(AT_ONCE), "--json", "out.json"], folder, exits=(0, 1)
        )
        runs = json.loads((folder / "out.json").read_text())["runs"]
    trials = [trial for run in runs for case in run["cases"] for trial in case["trials"]]
    busy = sum(trial["seconds"] for trial in trials) / (cost.wall * AT_ONCE)
    print(f"{len(trials):,} trials in {cost.wall:.1f} s, with start-up: {busy:.1%} of {AT_ONCE} conversations busy")


if __name__ == "__main__":
    main()
