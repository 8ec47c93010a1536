"""An outside package, built from the manual and installed by uv, that adds a check and a platform."""

import json
import subprocess

import pytest

from tests.fakes.server import FakeServer, Reply
from tests.python.conftest import BOOKED
from tests.support.manual import write_examples
from tests.support.teams import scripted_case, write_team

PROJECT = """
[project]
name = "acme-dryline"
version = "1"

[build-system]
requires = ["uv_build"]
build-backend = "uv_build"

[tool.uv.build-backend]
module-root = ""
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    source, target = tmp_path_factory.mktemp("package"), tmp_path_factory.mktemp("site")
    write_examples("docs/plugins.md", source, "toml", "python")
    (source / "acme_dryline/__init__.py").touch()
    (source / "pyproject.toml").write_text(PROJECT + (source / "pyproject.toml").read_text())
    subprocess.run(["uv", "pip", "install", "--quiet", "--offline", "--target", target, source], check=True)
    return target


@pytest.fixture
def command(python, site, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(site))
    return lambda *args: python("-c", "from dryline_cli.main import main; main()", *args)


@pytest.fixture
def engine():
    def step(seen):
        booked = "booked" in seen.json.get("result", "")
        said = {"say": "All set." if booked else "I am sorry, that did not work at all."}
        return {"tool": "bookAppointment", "args": {"zip": "85003"}} if "heard" in seen.json else said

    with FakeServer(step) as server:
        yield server


@pytest.fixture
def folder(engine, dispatcher, tmp_path):
    team = {"dispatcher": {"url": dispatcher.url}, "tools": {"bookAppointment": {}}}
    team["configs"] = {"live": {"platform": "dialogs", "engine": engine.url}}
    cases = {"mocked": scripted_case({"max_words": 3}, mocks=BOOKED), "blocked": scripted_case({"max_words": 3})}
    return write_team(tmp_path / "acme", team, cases)


def test_its_check_judges_a_conversation_on_its_platform(command, folder, dispatcher, tmp_path):
    ran = command("run", folder, "--repeat", 1, "--json", tmp_path / "out.json")

    cases = json.loads((tmp_path / "out.json").read_text())["cases"]
    found = {each["id"]: (each["status"], each["trials"][0]["calls"][0]["source"]) for each in cases}
    assert found == {"mocked": ("pass", "mock"), "blocked": ("fail", "blocked")}
    assert (ran.code, "it said 9" in ran.out, dispatcher.requests) == (1, True, [])


def test_their_keys_are_checked_and_are_in_the_schemas(command, folder):
    team = (folder / "team.yaml").read_text()
    write_team(folder, team, {"mocked": scripted_case({"max_words": "few"})})
    assert "mocked.yaml:5: checks[0].max_words" in command("check", folder).err
    write_team(folder, team.replace("engine:", "engin:"))
    assert "Did you mean 'engine'" in command("check", folder).err
    assert ("max_words" in command("schema", "case").out, "dialogs" in command("schema", "team").out) == (True, True)


def test_a_crash_in_its_platform_is_an_error_of_the_trial(command, folder, engine):
    engine.behaviour = lambda seen: Reply("down", 500)

    ran = command("run", folder, "--repeat", 1)

    assert (ran.code, "the platform dialogs failed: HTTPStatusError" in ran.out, "Traceback" in ran.err) == (
        3,
        True,
        False,
    )


def test_what_it_stored_outlives_it(command, folder, monkeypatch, deps):
    assert command("push", folder).code == 0
    monkeypatch.delenv("PYTHONPATH")

    stored = deps.teams.bundle("acme")

    assert (stored.cases["mocked"].checks, stored.team.config("live").platform) == ([{"max_words": 3}], "dialogs")
    assert "unknown platform" in command("run", folder).err
