"""What a killed `dryline serve` leaves is closed at its next start."""

import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from threading import Event, Semaphore

import httpx

from tests.pages.visitor import Visitor
from tests.support.teams import prompt_team, scripted_case, write_team


@contextmanager
def served(folder):
    command = [Path(sys.executable).with_name("dryline"), "serve", folder, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            _, key, address = (process.stdout.readline().split() for _ in range(3))
            with httpx.Client(base_url=address[2], follow_redirects=True) as client:
                Visitor(client).open("/").press("Sign in", {"_key": key[-1]})
                yield Visitor(client)
        finally:
            process.kill()


def test_a_run_keeps_its_finished_trials_and_a_draft_says_that_it_stopped(openai, dispatcher, tmp_path):
    hanging, over = Semaphore(0), Event()

    def hang(body):
        hanging.release()
        over.wait(30)
        return "Too late."

    openai.models["agent"] = lambda body: hang(body) if "Wait." in str(body) else "Hello."
    openai.models["generator"] = hang
    team = prompt_team(openai, dispatcher)
    team["models"]["generator"] = {"name": "generator", "base_url": openai.base_url}
    cases = {"quick": scripted_case({"says": "Hello"}), "slow": scripted_case({"says": "Hello"}, script=["Wait."])}
    folder = write_team(tmp_path / "acme", team, cases)

    with served(folder) as admin:
        run = admin.open("/teams/acme").press("Start a run", {"repeat": "1"}).reply.url.path
        draft = admin.open("/teams/acme/draft").press("Draft the case", {"description": "A fee."}).reply.url.path
        assert (hanging.acquire(timeout=30), hanging.acquire(timeout=30)) == (True, True)
        while "1 passed" not in admin.open(run).text:
            assert not over.wait(0.02)
    over.set()

    with served(folder) as admin:
        assert all(each in admin.open(run).text for each in ("1 pass", "held this run died"))
        assert "stopped before it finished" in admin.open(draft).text
