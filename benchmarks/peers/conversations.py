"""A suite of judged conversations, held by Dryline, by promptfoo and by the requests alone."""

import json
import sqlite3
import sys
from contextlib import closing
from functools import partial
from pathlib import Path
from tempfile import mkdtemp

from benchmarks.peers.figures import Figure
from benchmarks.peers.install import PROMPTFOO_SETTINGS
from benchmarks.peers.workload import AT_ONCE, PROMPT, RUBRIC, Workload, be_the_models
from benchmarks.support.processes import DRYLINE, Cost, measured, require, write_team
from benchmarks.support.wire import Stub

ROUNDS = 3


def with_no_delay(scratch, peers):
    with Stub(be_the_models) as models:
        ours, theirs = in_turn(OurSuite(scratch, models, Workload()).run, PromptfooSuite(scratch, models, peers).run)
    yield Figure("Suite, wall time", "s", ours.wall, {"promptfoo": theirs.wall}, 0.4)
    yield Figure("Suite, CPU time", "s", ours.cpu, {"promptfoo": theirs.cpu}, 0.5)
    yield Figure("Suite, peak memory", "MiB", ours.mebibytes, {"promptfoo": theirs.mebibytes}, 0.5)


def with_a_slow_model(scratch, peers):
    with Stub(be_the_models, delay=0.2) as models:
        suite, peer = OurSuite(scratch, models, Workload()), PromptfooSuite(scratch, models, peers)
        ours, alone, theirs = in_turn(suite.run, partial(requests_alone, scratch, models), peer.run)
    beside = {"the requests alone": alone.wall, "promptfoo": theirs.wall}
    yield Figure("Suite with a 200 ms model, wall time", "s", ours.wall, beside, 1.1)
    asked = {"the requests alone": 2 * Workload().turns + 1, "promptfoo": peer.requests_a_case}
    yield Figure("Suite with a 200 ms model, requests a case", "", suite.requests_a_case, asked, 1)


def in_turn(*sides):
    """The median cost of each. They take turns, so that a busy moment does not fall on one side."""
    rounds = [[side() for side in sides] for _ in range(ROUNDS)]
    return [Cost.median_of(costs) for costs in zip(*rounds, strict=True)]


def our_team(folder, models, workload):
    def model(name):
        return {"name": name, "base_url": f"{models.url}/v1"}

    team = {
        "models": {"caller": model(workload.caller), "judge": model("judge")},
        "configs": {"live": {"platform": "prompt", "model": model("agent"), "prompt": PROMPT}},
    }
    cases = ({"caller": {"goal": goal}, "max_turns": workload.turns, "rubric": RUBRIC} for goal in workload.goals())
    return write_team(folder, team, {f"case-{number}": case for number, case in enumerate(cases)})


def count_in(database, query):
    with closing(sqlite3.connect(database)) as connection:
        return connection.execute(query).fetchone()[0]


class OurSuite:
    def __init__(self, scratch, models, workload):
        self._models, self._workload = models, workload
        self._folder = our_team(Path(mkdtemp(dir=scratch)), models, workload)

    def run(self):
        workload, home = self._workload, Path(mkdtemp(dir=self._folder.parent))
        command = [DRYLINE, "run", ".", "--repeat", str(workload.repeat), "--concurrency", str(AT_ONCE)]
        cost, _ = measured(command, self._folder, {"DRYLINE_HOME": str(home)})
        counts = self._models.take_counts()
        require(counts, workload.requests(judge=1), "Dryline's requests")
        self.requests_a_case = sum(counts.values()) / workload.cases
        outcomes = f"sk = 'outcome' AND json_array_length(body, '$.timeline') = {2 * workload.turns}"
        passes = "sk LIKE 'verdicts#%' AND json_extract(body, '$.said') = 'pass'"
        for what, which in {"whole conversations": outcomes, "passes": passes}.items():
            stored = count_in(home / "dryline.db", f"SELECT count(*) FROM items WHERE {which}")
            require(stored, workload.trials, f"{what} that Dryline stored")
        return cost


class PromptfooSuite:
    def __init__(self, scratch, models, peers):
        def model(name):
            return {"id": f"openai:chat:{name}", "config": {"apiBaseUrl": f"{models.url}/v1", "apiKey": "none"}}

        self._models, self._workload, self._folder = models, Workload(), Path(mkdtemp(dir=scratch))
        self._command = [peers / ".bin/promptfoo", "eval", "-j", str(AT_ONCE)]
        self._command += ["--no-cache", "--no-table", "--no-progress-bar", "--no-share"]
        config = {
            "prompts": [PROMPT],
            "providers": [model("agent")],
            "defaultTest": {
                "provider": {"id": "promptfoo:simulated-user", "config": {"maxTurns": self._workload.turns}},
                "options": {"provider": model("grader")},
                "assert": [{"type": "llm-rubric", "value": line} for line in RUBRIC],
            },
            "tests": [{"vars": {"instructions": goal}} for goal in self._workload.goals()],
        }
        (self._folder / "promptfooconfig.json").write_text(json.dumps(config))

    def run(self):
        workload, home = self._workload, Path(mkdtemp(dir=self._folder))
        settings = {
            "PROMPTFOO_CONFIG_DIR": str(home),
            "PROMPTFOO_REMOTE_GENERATION_URL": f"{self._models.url}/hosted-caller",
        }
        cost, _ = measured(self._command, self._folder, PROMPTFOO_SETTINGS | settings)
        counts = self._models.take_counts()
        require(counts, workload.requests(grader=len(RUBRIC)), "promptfoo's requests")
        self.requests_a_case = sum(counts.values()) / workload.cases
        stored = count_in(home / "promptfoo.db", "SELECT count(*) FROM eval_results WHERE success")
        require(stored, workload.trials, "passes that promptfoo stored")
        return cost


def requests_alone(scratch, models):
    command = [sys.executable, "-m", "benchmarks.peers.requests_alone", str(models.port)]
    cost, _ = measured(command, scratch, {"PYTHONPATH": str(Path(__file__).parents[2])})
    require(models.take_counts(), Workload().requests(judge=1), "the requests alone")
    return cost
