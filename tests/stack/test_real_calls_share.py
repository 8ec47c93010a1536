"""Runs leave real calls most of a vendor account's lines, and half of a stack's Lambda concurrency."""

# ruff: noqa: F811

import json
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from threading import Event, Lock

import pytest

import dryline_generate
import dryline_ingest
import dryline_launch
from dryline.errors import BadInput
from dryline.formats.folder import read_folder
from dryline.local.driver import drive
from dryline.local.home import local_deps
from dryline.model.run import RunRequest
from dryline.runs import seats, waves
from dryline.runs.start import plan_run
from dryline.runs.teardown import tear_down
from dryline.store.capacity import RENEWAL_SECONDS
from dryline.threads import background, map_concurrently
from tests.generate.conftest import hvac_with, make_team  # noqa: F401
from tests.generate.test_runs import QUIET, start, store
from tests.platforms import agents
from tests.platforms.conftest import port, tunnel, vapi  # noqa: F401
from tests.support.teams import scripted_case, write_team
from tests.voice.conftest import _short_pauses, rig, vendors  # noqa: F401
from tests.voice.rig import until

ON_VAPI = {"configs": {"live": {"platform": "vapi", "definition": agents.assistant(prompt="Hello.")}}}
HELLO = scripted_case({"says": "Hello"})
UNUSED_URL = "https://tunnel.example"  # These agents call no tool.


class Busy:
    """A vendor's agent that notes the most conversations that it had at once."""

    def __init__(self, seconds=0.05):
        self.now = self.most = 0
        self.answers = Event()
        self.answers.set()
        self._seconds, self._lock = seconds, Lock()

    @contextmanager
    def counting(self):
        with self._lock:
            self.now += 1
            self.most = max(self.most, self.now)
        yield
        with self._lock:
            self.now -= 1

    def __call__(self, messages, tools):
        with self.counting():
            time.sleep(self._seconds)
            self.answers.wait(30)
        return {"content": "Hello."}


@pytest.fixture
def vapi_run(tmp_path):
    def create(deps, team, repeat):
        folder = read_folder(write_team(tmp_path / team, {"id": team} | ON_VAPI, {"hello": HELLO}))
        run, cases = plan_run(deps, folder, RunRequest(repeat=repeat), public_url=UNUSED_URL)
        deps.runs.create(run, cases)
        return run.id

    return create


def statuses(deps, run):
    return [row.status for row in deps.runs.rows(run)]


def test_teams_that_share_only_a_store_hold_four_of_the_account_s_lines(vapi, vapi_run):
    vapi.brain = busy = Busy(0.1)

    def run(team):
        own = local_deps()
        drive(own, run := vapi_run(own, team, repeat=8))
        return own.runs.result(run)

    local_deps()
    results = map_concurrently(run, ["one", "two", "three"], 3)

    assert [[row.status for row in each.cases[0].trials] for each in results] == [["pass"] * 8] * 3
    assert 1 < busy.most <= 4


def test_a_killed_process_loses_its_lines(vapi, vapi_run, tunnel, deps, tmp_path):
    vapi.brain = busy = Busy(0)
    busy.answers.clear()
    folder = write_team(tmp_path / "killed", {"id": "killed"} | ON_VAPI, {"hello": HELLO})
    command = [Path(sys.executable).with_name("dryline"), "run", folder, "--repeat", "9", *tunnel.options]
    with subprocess.Popen(command) as process:
        try:
            until(lambda: busy.now == 4)
            run = vapi_run(deps, "next", repeat=2)
            assert dryline_generate.handle({"run": run}, deps)["waiting"]
        finally:
            process.kill()
    busy.answers.set()

    deps.clock = lambda: time.time() + RENEWAL_SECONDS

    assert dryline_ingest.handle({"run": run}, deps)["shards"] == [0]


def test_a_long_wave_keeps_its_lines_and_then_gives_a_waiting_run_its_turn(vapi, vapi_run, deps, monkeypatch):
    monkeypatch.setattr(seats, "HEARTBEAT_SECONDS", 0.01)
    monkeypatch.setattr(seats, "TURN_SECONDS", 2 * RENEWAL_SECONDS)
    vapi.brain = busy = Busy(0)
    busy.answers.clear()
    now = [time.time()]
    deps.clock = lambda: now[0]
    long, short = vapi_run(deps, "long", repeat=9), vapi_run(deps, "short", repeat=1)
    dryline_generate.handle({"run": long}, deps)
    worker = background(lambda: dryline_launch.handle({"run": long, "shard": 0}, deps))
    until(lambda: busy.now == 4)

    for _ in range(6):
        now[0] += RENEWAL_SECONDS / 2
        until(lambda: str(now[0] + RENEWAL_SECONDS) in deps.records.get("capacity", "book").body)
        assert dryline_ingest.handle({"run": short}, deps)["waiting"]
    busy.answers.set()
    worker.result(30)

    assert statuses(deps, long) == ["pass"] * 4
    assert [dryline_ingest.handle({"run": run}, deps)["shards"] for run in (long, short)] == [[], [0]]


def test_a_run_that_is_torn_down_frees_its_lines(vapi, vapi_run, deps):
    first, second = vapi_run(deps, "first", repeat=4), vapi_run(deps, "second", repeat=4)
    assert [dryline_generate.handle({"run": run}, deps)["shards"] for run in (first, second)] == [[0], []]

    tear_down(deps, first, "aborted")

    assert dryline_ingest.handle({"run": second}, deps)["shards"] == [0]


@pytest.mark.parametrize(("caller", "calls"), [("own", 2), ("hamming", 4)])
def test_a_phone_call_holds_a_line_at_each_vapi_end_until_it_is_over(caller, calls, rig, vendors, vapi_run):
    rig.network.talks.clear()
    rig.install("vapi", caller)
    for number in (f"+1602555016{n}" for n in range(5)):
        vendors.vapi.add_number(number, assistantId=vendors.live)
        rig.team["test_lines"].append({"number": number})
    run, by_text = rig.create(cases=6), vapi_run(rig.deps, "by-text", repeat=1)

    for _ in range(5):
        rig.look(run)
        assert rig.look(by_text)["waiting"]

    assert len(rig.network.calls) == calls
    rig.network.talks.set()
    rig.await_calls()
    rig.look(run)
    assert rig.finish(by_text).gate == "pass"
    assert [case.tally.passes for case in rig.finish(run).cases] == [1] * 6


def test_a_cap_that_no_call_fits_in_is_refused(rig, monkeypatch):
    monkeypatch.setenv("VAPI_CONCURRENCY", "1")

    with pytest.raises(BadInput, match="VAPI_CONCURRENCY must be at least 2"):
        rig.install().create()


def test_a_stack_s_parameters_cap_an_account_across_runs(stack, vapi, vapi_run, monkeypatch):
    monkeypatch.setattr(waves, "FIRST_WAIT_SECONDS", 1)
    stack.deployment.values |= {"VapiBaseUrl": vapi.url, "VapiConcurrency": "3", "LambdaConcurrency": "1000"}
    stack.put_secret("VAPI_API_KEY", vapi.key)
    vapi.brain = busy = Busy(0.3)
    runs = [vapi_run(stack.deps, team, repeat=4) for team in ("one", "two")]

    for run in runs:
        stack.deps.execute(run)

    assert [json.loads(stack.wait_for(run)["output"])["gate"] for run in runs] == ["pass"] * 2
    assert [statuses(stack.deps, run) for run in runs] == [["pass"] * 4] * 2
    assert 1 < busy.most <= 3


def test_by_default_runs_have_five_of_a_new_account_s_ten_instances(stack, add_team, new_run):
    team = add_team()
    steps = [stack.invoke("GenerateFunction", {"run": new_run(team, repeat=2)}) for _ in range(7)]

    assert [len(step["shards"]) for step in steps] == [1] * 5 + [0] * 2


def test_a_vendor_s_conversation_counts_as_an_instance_of_dispatch(stack, vapi, vapi_run):
    stack.deployment.values |= {"VapiBaseUrl": vapi.url, "VapiConcurrency": "50"}
    stack.put_secret("VAPI_API_KEY", vapi.key)
    run = vapi_run(stack.deps, "acme", repeat=50)

    stack.invoke("GenerateFunction", {"run": run})

    assert stack.deps.runs.get(run).seats == [4]


def test_compiling_recipes_waits_for_an_instance(stack, add_team, new_run, hvac_with, openai, monkeypatch):
    monkeypatch.setattr(waves, "FIRST_WAIT_SECONDS", 1)
    stack.deployment.values["LambdaConcurrency"] = "4"
    other = new_run(add_team(), repeat=40, concurrency=40)
    stack.invoke("GenerateFunction", {"run": other})
    team = store(stack.deps, hvac_with(suites=QUIET))
    run = start(stack.deps, stack.deps.teams.bundle(team), suite="quiet", repeat=1)

    stack.deps.execute(run)
    until(lambda: stack.deps.runs.get(run).waiting)
    assert openai.requests == []
    stack.invoke("TeardownFunction", {"run": other})

    stack.wait_for(run)
    assert [len(case.trials) for case in stack.deps.runs.result(run).cases] == [1, 1]
