"""Runs under random faults and kills, each followed by a sweep, and then held to what the far side saw."""

import os
import random
import signal
from collections import Counter, defaultdict
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from itertools import count
from unittest.mock import patch

from dryline.errors import NotFound
from dryline.local.home import local_deps
from dryline.store.recordings import parts_in, recording_part
from tests.faults.paths import PATHS
from tests.faults.process import Conditions, Process
from tests.faults.sabotage import SABOTAGE
from tests.faults.weather import Weather
from tests.faults.world import AT_ONCE, BROKEN, SOUND, World, customers_in
from tests.support.teams import write_team

RATES = (0.01, 0.03, 0.1)
_STORE_FILES = {".gitignore", "dryline.db", "dryline.db-wal", "dryline.db-shm"}


def checks_on(path):
    always = ("production write", "false pass", "lost finished trial", "agent blamed for our fault", "run left open")
    return (
        *always,
        *["leftover scratch object"] * PATHS[path].has_vendor,
        *["lost recording"] * PATHS[path].is_audio,
        *("leftover file", "traceback"),
    )


@dataclass(frozen=True)
class Round:
    path: str
    cases: tuple[str, ...]
    repeat: int = 1
    fault_rate: float = 0
    conditions: Conditions = field(default_factory=Conditions)
    kill_at_request: int | None = None
    kill_the_sweep_at_write: int | None = None


def random_rounds(path, seed, repeat):
    """Endless. Half have just one broken case, since only such a run's gate could pass by one lost verdict."""
    chance = random.Random(f"{path} {seed}")
    while True:
        cases = (*SOUND, *chance.sample(list(BROKEN), chance.choice([1, len(BROKEN)])))
        trials, rate, kill = len(cases) * repeat, chance.choice(RATES), chance.random()
        at_write = chance.randrange(PATHS[path].writes * trials) if kill < 0.25 else None
        yield Round(
            path,
            cases,
            repeat,
            rate,
            Conditions(chance.getrandbits(32), rate / 4, at_write),
            kill_at_request=chance.randrange(PATHS[path].requests * trials) if kill > 0.75 else None,
            kill_the_sweep_at_write=chance.choice([None, chance.randrange(20)]),
        )


class Proving(ExitStack):
    """What the soaks of runs and of audits share: the weather, a new store for each round, and the tallies."""

    def __init__(self, folder, seed=0, timeout_seconds=20, dynamodb=None):
        """`dynamodb` is an emulator's address."""
        super().__init__()
        self.broken = defaultdict(list)
        """By check: what it found."""
        self.trials = Counter()
        """By path, whether the case was a sound one, and status."""
        self.audits = Counter()
        """The finished ones, by source and gate."""
        self.endings = Counter()
        self.weather = Weather(seed, timeout_seconds)
        self._folder, self._numbers, self._worlds, self._dynamo = folder, count(), {}, None
        if dynamodb:
            from tests.faults.stores import dynamo_store  # botocore is slow to import.

            self._dynamo = self.enter_context(dynamo_store(dynamodb, self.weather))

    @contextmanager
    def _round(self, path, world):
        """Yields the store's `Deps`. On the way out come the checks that hold whatever the command."""
        self._place = self._folder / path / f"round-{next(self._numbers)}"
        home, temporary, theirs = self._place / "home", self._place / "tmp", world.vendor_objects
        temporary.mkdir(parents=True)
        self._dynamo = self._dynamo and self._dynamo.fresh()
        world.forget_requests()
        with patch.dict(os.environ, world.environ | {"DRYLINE_HOME": str(home), "TMPDIR": str(temporary)}):
            deps = local_deps(home)
            yield replace(deps, records=self._dynamo.records()) if self._dynamo else deps
        for write in world.production_writes():
            self._found("production write", write)
        for name, _ in world.vendor_objects.items() ^ theirs.items():
            self._found("leftover scratch object", name)
        for file in (*temporary.rglob("*"), *home.rglob("*")):
            if file.is_file() and file.name not in _STORE_FILES and home / "blobs" not in file.parents:
                self._found("leftover file", file.relative_to(self._place))

    def _found(self, check, what):
        self.broken[check].append(f"{self._place.relative_to(self._folder)}: {what}")

    def _start(self, conditions, command, *args, **how):
        seconds = self.weather.timeout_seconds if self.weather.rate else Conditions.timeout_seconds
        conditions = replace(conditions, timeout_seconds=seconds, dynamo=self._dynamo)
        return Process(self._place / f"{command}-{next(self._numbers)}.log", conditions, command, *args, **how)

    def _kill_at(self, request, process):
        requests = count()
        self.weather.on_request = lambda where: where != "dynamodb" and next(requests) == request and process.kill()

    def _ended(self, command, process):
        code = process.wait()
        self.endings[command, "killed" if code == -signal.SIGKILL else f"exit {code}"] += 1
        self.weather.dealt.update(("store", fault) for fault in process.store_faults)
        if "Traceback" in process.output:
            self._found("traceback", process.output)
        return code


class Soak(Proving):
    def _world_of(self, path):
        if path not in self._worlds:
            self._worlds[path] = world = self.enter_context(World(self._folder / path, self.weather))
            world.team["configs"] = {"live": PATHS[path].add_to(world)}
            aloud = {"audio": {"end_of_turn": 0.6}} if PATHS[path].is_audio else {}
            write_team(
                world.folder / "team", world.team, {name: case | aloud for name, case in (SOUND | BROKEN).items()}
            )
        return self._worlds[path]

    def hold(self, plan):
        """The run's exit code."""
        world = self._world_of(plan.path)
        with self._round(plan.path, world) as deps:
            self.weather.rate = plan.fault_rate
            code = self._run(world, plan)
            self._sweep(replace(plan.conditions, kill_at_write=plan.kill_the_sweep_at_write))
            self.weather.clear()
            self._sweep(Conditions(an_hour_later=True, sabotage=plan.conditions.sabotage))
        for check, what in self._faults_in_store(deps, world, plan, code):
            self._found(check, what)
        return code

    def kill_at_every_write(self, path, first=0, last=1000):
        """A run of one trial, killed at each write to the store in turn, until one gets to its end."""
        for write in range(first, last + 1):
            if self.hold(Round(path, ("unasked-write",), conditions=Conditions(kill_at_write=write))) >= 0:
                return

    def notices(self, path, check):
        """Whether a check finds anything in a product that is broken for it."""
        known = len(self.broken[check])
        self.hold(Round(path, ("books", "forbidden-call"), conditions=Conditions(sabotage=SABOTAGE[check])))
        return len(self.broken[check]) > known

    def _run(self, world, plan):
        options = ["--repeat", plan.repeat, "--concurrency", AT_ONCE, *["--audio"] * PATHS[plan.path].is_audio]
        options += ["--public-url", f"http://127.0.0.1:{world.port}", "--port", world.port]
        options += [word for case in plan.cases for word in ("--case", case)]
        process = self._start(plan.conditions, "run", world.folder / "team", *options)
        self._kill_at(plan.kill_at_request, process)
        return self._ended("run", process)

    def _sweep(self, conditions):
        self._ended("sweep", self._start(conditions, "sweep"))

    def _faults_in_store(self, deps, world, plan, code):
        results = [result for run in deps.runs.newest_first("team") if (result := deps.runs.result(run.id))]
        for run in deps.runs.unfinished():
            yield "run left open", run
        if (code == 0 or any(each.gate == "pass" for each in results)) and any(case in BROKEN for case in plan.cases):
            yield "false pass", "the command exited 0" if code == 0 else "the gate passed"
        kept = set()
        for row in (row for result in results for case in result.cases for row in case.trials):
            self.trials[plan.path, row.case in SOUND, row.status] += 1
            outcome = deps.trials.outcome(row.trial)
            read = customers_in(str(outcome.timeline)) if outcome and not outcome.error else set()
            kept |= (its_own := {each for each in read if world.customers[each] in (row.trial, None)})
            if row.status == "pass" and not _earned_a_pass(world, row, its_own):
                yield "false pass", f"{row.case} {row.trial}"
            if row.status == "fail" and row.case in SOUND and row.trial not in world.crashed:
                yield (
                    "agent blamed for our fault",
                    f"{row.case} {row.trial}: {(outcome and outcome.agent_fault) or row.failed}",
                )
            if PATHS[plan.path].is_audio and read and not _is_recorded(deps, outcome):
                yield "lost recording", row.trial
        # The judge is asked only about a conversation that has ended.
        for customer in world.judged - kept:
            yield "lost finished trial", world.customers[customer] or customer


def _earned_a_pass(world, row, customers):
    bookings = 1 if row.case.startswith("books") else 0
    is_sound = row.case in SOUND and row.trial not in world.crashed
    return is_sound and bool(customers & world.judged) and world.bookings[row.trial] == bookings


def _is_recorded(deps, outcome):
    """Whole: two channels of 8 kHz mu-law."""
    try:
        parts = [recording_part(deps.records, outcome.id, each) for each in parts_in(outcome.audio.recorded_ms)]
    except NotFound:
        return False
    return sum(map(len, parts)) == outcome.audio.recorded_ms * 16 > 0
