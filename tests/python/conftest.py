import subprocess
import sys

import pytest

from tests.fakes.openai import call
from tests.support.teams import Ran, prompt_team, scripted_case, write_team

BOOKED = [{"tool": "bookAppointment", "result": {"status": "booked"}}]


def books_the_zip_that_it_hears(body):
    last = body["messages"][-1]
    return "Done." if last["role"] == "tool" else call("bookAppointment", zip=last["content"].rstrip(".")[-5:])


@pytest.fixture
def team(openai, dispatcher, tmp_path, monkeypatch):
    """`teams/my-team` in the working folder, with a case that passes."""
    openai.models["agent"] = books_the_zip_that_it_hears
    monkeypatch.chdir(tmp_path)
    books = scripted_case({"succeeded": "bookAppointment"}, script=["I am in 85003."], mocks=BOOKED, tags=["smoke"])
    settings = prompt_team(openai, dispatcher, tools={"bookAppointment": {}, "cancel": {}})
    return write_team(tmp_path / "teams/my-team", settings, {"books": books})


@pytest.fixture
def python():
    """Runs Python in a process of its own."""

    def run(*args):
        done = subprocess.run([sys.executable, *map(str, args)], capture_output=True, text=True, timeout=100)
        return Ran(done.returncode, done.stdout, done.stderr)

    return run
