"""Runs under random faults and kills, each followed by a sweep, and then held to what the far side saw."""

import os
import random
import signal
from collections import Counter
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from itertools import count
from unittest.mock import patch

from dryline.local.home import local_deps
from tests.faults.process import Conditions, Process
from tests.faults.weather import Weather
from tests.faults.world import BROKEN, PLATFORMS, SOUND, World

CHECKS = (
    "production write",
    "false pass",
    "lost finished trial",
    "leftover scratch object",
    "agent blamed for our fault",
    "run left open",
    "traceback",
)
# Roughly what one trial takes, so that a kill can land anywhere in a run.
_WRITES_A_TRIAL = {"prompt": 9, "vapi": 9, "elevenlabs": 28}
_REQUESTS_A_TRIAL = {"prompt": 7, "vapi": 5, "elevenlabs": 20}


@dataclass(frozen=True)
class Round:
    platform: str
    cases: tuple[str, ...]
    repeat: int = 1
    fault_rate: float = 0
    conditions: Conditions = field(default_factory=Conditions)
    kill_at_request: int | None = None
    kill_the_sweep_at_write: int | None = None


def random_rounds(seed, repeat):
    """Endless. Half have just one broken case, since only such a run's gate could pass by one lost verdict."""
    chance = random.Random(seed)
    for number in count():
        platform = PLATFORMS[number % len(PLATFORMS)]
        cases = (*SOUND, *chance.sample(list(BROKEN), chance.choice([1, len(BROKEN)])))
        trials, rate, kill = len(cases) * repeat, chance.choice([0.01, 0.03, 0.1]), chance.random()
        at_write = chance.randrange(_WRITES_A_TRIAL[platform] * trials) if kill < 0.25 else None
        yield Round(
            platform,
            cases,
            repeat,
            rate,
            Conditions(chance.getrandbits(32), rate / 4, at_write),
            kill_at_request=chance.randrange(_REQUESTS_A_TRIAL[platform] * trials) if kill > 0.75 else None,
            kill_the_sweep_at_write=chance.choice([None, chance.randrange(20)]),
        )


class Soak(ExitStack):
    def __init__(self, folder, seed=0, timeout_seconds=20):
        super().__init__()
        self.broken = {check: [] for check in CHECKS}
        self.trials = Counter()
        """By platform, whether the case was a sound one, and status."""
        self.endings = Counter()
        self.weather = Weather(seed, timeout_seconds)
        self.world = self.enter_context(World(folder, self.weather))
        self._homes = (folder / f"home-{number}" for number in count())

    def hold(self, plan):
        """The run's exit code."""
        home, world = next(self._homes), self.world
        theirs = world.vendor_objects
        world.judged.clear()
        with patch.dict(os.environ, world.environ | {"DRYLINE_HOME": str(home)}):
            self.weather.rate = plan.fault_rate
            code = self._run(home, plan)
            self._sweep(home, replace(plan.conditions, kill_at_write=plan.kill_the_sweep_at_write))
            self.weather.clear()
            self._sweep(home, Conditions(an_hour_later=True, sabotage=plan.conditions.sabotage))
        found = [("production write", each) for each in world.take_production_writes()]
        found += [("leftover scratch object", name) for name, _ in world.vendor_objects.items() ^ theirs.items()]
        found += [("false pass", "the command exited 0")] * (code == 0 and any(case in BROKEN for case in plan.cases))
        for check, what in [*found, *self._faults_in_store(local_deps(home), plan)]:
            self.broken[check].append(f"{home.name}, {plan.platform}: {what}")
        for fake in (world.models, world.vapi, world.elevenlabs, world.sandbox):
            fake.requests.clear()
        return code

    def kill_at_every_write(self, platform, first=0, last=1000):
        """A run of one trial, killed at each write to the store in turn, until one gets to its end."""
        for write in range(first, last + 1):
            if self.hold(Round(platform, ("unasked-write",), conditions=Conditions(kill_at_write=write))) >= 0:
                return

    def _run(self, home, plan):
        options = ["--config", plan.platform, "--repeat", plan.repeat, "--concurrency", 10]
        options += ["--public-url", f"http://127.0.0.1:{self.world.port}", "--port", self.world.port]
        options += [word for case in plan.cases for word in ("--case", case)]
        process = self._start(home, plan.conditions, "run", self.world.team, *options)
        requests = count()
        self.weather.on_request = lambda: next(requests) == plan.kill_at_request and process.kill()
        return self._ended("run", process)

    def _sweep(self, home, conditions):
        self._ended("sweep", self._start(home, conditions, "sweep"))

    def _start(self, home, conditions, command, *args):
        conditions = replace(conditions, timeout_seconds=self.weather.timeout_seconds)
        return Process(home.with_suffix(f".{command}.log"), conditions, command, *args)

    def _ended(self, command, process):
        code = process.wait()
        self.endings[command, "killed" if code == -signal.SIGKILL else f"exit {code}"] += 1
        self.weather.dealt.update(("store", fault) for fault in process.store_faults)
        if "Traceback" in process.output:
            self.broken["traceback"].append(process.output)
        return code

    def _faults_in_store(self, deps, plan):
        results = [deps.runs.result(run.id) for run in deps.runs.newest_first("team")]
        for run in deps.runs.unfinished():
            yield "run left open", run
        rows = {row.trial: row for result in filter(None, results) for case in result.cases for row in case.trials}
        if any(result and result.gate == "pass" for result in results) and any(case in BROKEN for case in plan.cases):
            yield "false pass", "the gate passed"
        # The judge is asked only about a conversation that has ended.
        for trial in self.world.judged:
            outcome = deps.trials.outcome(trial)
            if trial not in rows or outcome is None or outcome.error or trial not in str(outcome.timeline):
                yield "lost finished trial", trial
        for trial, row in rows.items():
            self.trials[plan.platform, row.case in SOUND, row.status] += 1
            if row.status == "pass" and not self._earned_a_pass(row):
                yield "false pass", f"{row.case} {trial}"
            if row.status == "fail" and row.case in SOUND:
                yield "agent blamed for our fault", f"{row.case} {trial}"

    def _earned_a_pass(self, row):
        bookings = 1 if row.case.startswith("books") else 0
        return row.case in SOUND and row.trial in self.world.judged and self.world.bookings[row.trial] == bookings
