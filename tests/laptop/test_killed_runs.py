"""What a closed terminal or a killed process leaves at a vendor, and who removes it."""

import os
import pty
import signal
import subprocess
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest

from dryline.local.home import local_deps
from dryline.runs import teardown
from dryline.runs.teardown import sweep
from tests.laptop.process import command
from tests.platforms.agents import agent, webhook
from tests.support.teams import write_team

TAKE_THE_TERMINAL = """
import fcntl, signal, termios
signal.signal(signal.SIGHUP, signal.SIG_DFL)
fcntl.ioctl(0, termios.TIOCSCTTY, 0)
"""


@pytest.fixture
def mid_run(elevenlabs, tunnel, tmp_path, monkeypatch):
    """A process that is held at a request to the vendor, with scratch objects made, until the block ends."""
    monkeypatch.chdir(tmp_path)
    definition = agent(tools=[webhook("book", "https://example.com/book")])
    config = {"platform": "elevenlabs", "definition": definition, "simulation": True}
    case = {"caller": {"goal": "Book"}, "checks": [{"never": "book"}]}
    write_team(tmp_path / "teams/voice", {"configs": {"live": config}}, {"case": case})
    elevenlabs.caller_lines = ["Hello."]

    @contextmanager
    def held(setup="", **how):
        reached, go_on, answered = threading.Event(), threading.Event(), threading.Event()

        def pause(seen, carry_out):
            if not seen.path.endswith("/run-tests"):
                return carry_out()
            reached.set()
            go_on.wait(60)
            try:
                return carry_out()
            finally:
                answered.set()

        elevenlabs.fault = pause
        arguments = command("run", "teams/voice", "--repeat", 1, "--junit", "r.xml", *tunnel.options, setup=setup)
        with subprocess.Popen(arguments, **({"stdout": subprocess.DEVNULL} | how)) as process:
            try:
                assert reached.wait(60)
                assert elevenlabs.objects
                yield process
            finally:
                go_on.set()
        assert answered.wait(60)  # Or a sweep could delete what the held request is about to use.

    return held


@pytest.fixture
def kill_a_run(mid_run):
    def kill():
        with mid_run() as process:
            process.kill()
            process.wait()

    return kill


def test_closing_the_terminal_tears_down_and_writes_the_reports(mid_run, elevenlabs):
    window, terminal = pty.openpty()

    with mid_run(
        TAKE_THE_TERMINAL, stdin=terminal, stdout=terminal, stderr=terminal, start_new_session=True
    ) as process:
        os.close(terminal)
        os.close(window)
        process.send_signal(signal.SIGHUP)  # As the shell does too.

    assert (process.returncode, elevenlabs.objects) == (3, {})
    assert "<error" in Path("r.xml").read_text()


def test_one_signal_does_not_end_a_teardown_that_is_under_way(team, dryline, deps, monkeypatch):
    clean_up_trials = teardown.clean_up_trials

    def signalled(deps, *args):
        os.kill(os.getpid(), signal.SIGTERM)
        deps.stopping.wait(60)
        return clean_up_trials(deps, *args)

    monkeypatch.setattr(teardown, "clean_up_trials", signalled)

    assert (dryline("run", team).code, deps.runs.unfinished()) == (0, [])


def test_a_run_under_nohup_goes_on(mid_run):
    with mid_run("import signal; signal.signal(signal.SIGHUP, signal.SIG_IGN)") as process:
        process.send_signal(signal.SIGHUP)

    assert process.returncode == 0


def test_the_next_run_removes_what_a_killed_one_left_and_nothing_of_a_live_one(mid_run, team, dryline, elevenlabs):
    with mid_run() as process:
        made = set(elevenlabs.objects)
        assert (dryline("run", team).code, set(elevenlabs.objects)) == (0, made)
        process.kill()
        process.wait()

    ran = dryline("run", team)

    assert (ran.code, elevenlabs.objects) == (0, {})
    assert "that an earlier run left" in ran.err


def test_sweep_finds_the_store_from_inside_a_teams_folder(kill_a_run, dryline, elevenlabs, tmp_path, monkeypatch):
    monkeypatch.delenv("DRYLINE_HOME")
    kill_a_run()
    local_deps(tmp_path / "teams/.dryline")  # An empty one on the way does not hide it.
    monkeypatch.chdir("teams/voice")

    ran = dryline("sweep")

    assert (ran.code, elevenlabs.objects, Path(".dryline").exists()) == (0, {}, False)
    assert f"Sweeping {tmp_path / '.dryline'}\n" in ran.out


@pytest.mark.parametrize("is_relative", [False, True])
def test_sweep_says_where_it_looked_and_makes_no_store(is_relative, dryline, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DRYLINE_HOME", "no-such-store" if is_relative else str(tmp_path / "no-such-store"))

    ran = dryline("sweep")

    assert f"There is no store at {tmp_path / 'no-such-store'}" in ran.out
    assert ("Removed" in ran.out, list(tmp_path.iterdir())) == (False, [])


def test_a_sweep_removes_the_objects_of_a_run_that_has_expired(kill_a_run, deps, elevenlabs):
    kill_a_run()
    [run] = deps.runs.unfinished()
    deps.records.delete(f"run#{run}", "run")

    assert sweep(deps).removed
    assert elevenlabs.objects == {}
