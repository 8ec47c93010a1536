"""One client is under every command, so a laptop and a stack cannot differ."""

import io
import json
import os
import re
import shutil
import signal
import time
from pathlib import Path

import pytest
import typer

from dryline.formats.yaml_text import read_data
from dryline_cli.main import app
from tests.api.test_remote_commands import files_in, on_stack  # noqa: F401
from tests.audit import calls as audit_calls
from tests.generate.conftest import hvac, hvac_with, make_team  # noqa: F401
from tests.pin import calls
from tests.platforms.agents import assistant, function
from tests.platforms.conftest import _short_pauses, port, tunnel, vapi  # noqa: F401
from tests.support.teams import prompt_team, scripted_case, write_team

REPORTS = ["--json", "out.json", "--junit", "out.xml", "--markdown", "out.md", "--html", "out.html"]
LINES = [
    ["push", "acme", "saguaro"],
    ["check", "acme", "saguaro"],
    ["check", "acme", "--config", "absent"],
    ["run", "acme", "--repeat", 2, *REPORTS],
    ["judge", "acme", "--run", "LATEST", *REPORTS],
    ["run", "acme", "--failed-in", "out.json", "--baseline", "out.json"],
    ["run", "acme", "--case", "absent"],
    ["run", "acme", "--changed", "--repeat", 2],
    ["runs", "acme"],
    ["status", "acme"],
    ["show", "LATEST", "--case", "bad"],
    ["diff", "LATEST", "LATEST"],
    ["blame", "acme", "--case", "bad", "--config", "next", "--baseline", "live", "--json", "blame.json"],
    ["mutate", "acme", "--json", "mutants.json"],
    ["chat", "acme", "--save", "typed"],
    ["pin", "acme", "call.json", "--script"],
    ["audit", "acme", "call.json", "lie.json", "--pin", 1, *REPORTS],
    ["recipes", "saguaro", "--json", "recipes.json"],
    ["generate", "saguaro", "--recipe", "common"],
    ["doctor", "acme"],
    ["pull", "copies/acme"],
    ["init", "new", "--from", "export.json"],
    ["keys", "--create", "someone", "--team", "acme"],
    ["keys"],
    ["sweep"],
]
VARIES = [
    r'\d+\.\d+(e-\d+)?|\d+ ms|"ms":\d+|\d\d:\d\d',  # Times, first: twelve decimals look like an id.
    r"\d{8}-\d{6}-\w{8}|\b[0-9a-f]{24}\b|dryline_\w+_[\w-]+|\b[0-9a-f]{12}\b",  # Ids and keys.
    r"(?m)^Sweeping .*|^  dryline .*\n",  # Where, and what to type next.
]


@pytest.fixture(params=["laptop", "stack"])
def anywhere(request, dryline, on_stack):  # noqa: F811
    """Runs a command on a laptop, or on a stack."""
    return dryline if request.param == "laptop" else on_stack


def steady(text):
    for pattern in VARIES:
        text = re.sub(pattern, "", text)
    return text


def test_every_command_does_the_same(dryline, on_stack, hvac, openai, dispatcher, tmp_path, monkeypatch):  # noqa: F811
    openai.models |= {"agent": lambda body: "Hello.", "judge": lambda body: "{}"}
    cases = {"good": scripted_case({"says": "Hello"}), "bad": scripted_case({"says": "Goodbye"})}
    team = prompt_team(openai, dispatcher, default_config="live")
    team["configs"]["next"] = {"from": "live", "prompt": "Answer the phone with a smile."}
    start = write_team(tmp_path / "start/acme", team, cases).parent
    shutil.copytree(hvac, start / "saguaro")
    (start / "call.json").write_text(json.dumps(calls.vapi_call()))
    (start / "lie.json").write_text(json.dumps(audit_calls.vapi("lie", audit_calls.LIE)))
    (start / "export.json").write_text(json.dumps(assistant(function("book", dispatcher.url))))

    def transcript(run, name):
        monkeypatch.chdir(shutil.copytree(start, tmp_path / name))
        for line in LINES:
            monkeypatch.setattr("sys.stdin", io.StringIO("Hello?\n"))
            ran = run(*(read_data(Path("out.json"))["run"] if word == "LATEST" else word for word in line))
            errors = [each for each in ran.err.splitlines() if not re.search("of .* finished", each)]
            files = {str(name): steady(text) for name, text in files_in(Path()).items()}
            yield line, ran.code, steady(ran.out), steady("\n".join(errors)), files

    local = list(transcript(dryline, "laptop"))
    for here, there in zip(local, transcript(on_stack, "stack"), strict=True):
        assert here == there
    assert [each[1] for each in local] == [0, 0, 2, 1, 1, 0, 2, 1, 0, 1, 0, 0, 0, 1, 0, 0, 1, 0, 0, 1, 0, 0, 0, 0, 0]
    commands = typer.main.get_command(app).commands
    assert commands.keys() - {line[0] for line in LINES} == {"demo", "schema", "serve"}, "these take no --remote"


@pytest.fixture
def two(anywhere, openai, dispatcher, tmp_path):
    openai.models["agent"] = lambda body: "Hello."
    cases = {"a": scripted_case({"says": "Hello"})}
    folders = [write_team(tmp_path / name, prompt_team(openai, dispatcher, id=name), cases) for name in ("one", "two")]
    assert anywhere("push", *folders).code == 0
    return folders


def test_a_run_that_is_stopped_between_teams_is_no_pass(anywhere, two, openai, monkeypatch, tmp_path):
    from dryline_cli import results

    write_team(two[1], read_data(two[1] / "team.yaml"), {"a": scripted_case({"says": "Hello"}, script=["Wait."] * 50)})
    openai.models["agent"] = lambda body: time.sleep(0.05 * (body["messages"][-1]["content"] == "Wait.")) or "Hello."

    def print_then_terminate(lines, printed=results.print_lines):
        printed(lines := [*lines])
        if lines[0].text.startswith("one"):
            os.kill(os.getpid(), signal.SIGTERM)

    monkeypatch.setattr(results, "print_lines", print_then_terminate)

    ran = anywhere("run", *two, "--json", tmp_path / "out.json")

    written = read_data(tmp_path / "out.json")
    assert (ran.code, written["gate"]) == (3, "inconclusive")
    assert [each["gate"] for each in written["runs"]] == ["pass", "inconclusive"]


def test_a_rerun_of_failures_keeps_their_repeat(anywhere, two, openai, tmp_path):
    file = tmp_path / "out.json"
    openai.models["agent"] = lambda body: "What?"
    assert anywhere("run", two[0], "--repeat", 9, "--json", file).code == 1
    openai.models["agent"] = lambda body: "Hello."

    assert anywhere("run", two[0], "--failed-in", file, "--json", file).code == 0
    assert len(read_data(file)["cases"][0]["trials"]) == 9


@pytest.mark.parametrize("order", [1, -1])
def test_a_team_that_cannot_start_stops_no_other(anywhere, two, vapi, tunnel, tmp_path, order):  # noqa: F811
    gone = {"id": "two", "configs": {"live": {"platform": "vapi", "assistant_id": "deleted"}}}
    write_team(two[1], gone)
    reports = ["--json", tmp_path / "out.json", "--junit", tmp_path / "out.xml"]

    ran = anywhere("run", *two[::order], *reports, *tunnel.options)

    gates = {each["team"]: each["gate"] for each in read_data(tmp_path / "out.json")["runs"]}
    assert (ran.code, gates) == (3, {"one": "pass", "two": "inconclusive"})
    assert ("deleted" in ran.out, "deleted" in (tmp_path / "out.xml").read_text()) == (True, True)
    assert anywhere("run", two[1], *tunnel.options).code == 2


def test_a_config_that_only_the_store_has_is_not_the_folders(anywhere, two):
    team = read_data(two[0] / "team.yaml")
    write_team(two[0], team | {"configs": team["configs"] | {"next": {"from": "live"}}})
    anywhere("push", two[0])
    write_team(two[0], team)

    assert (anywhere("run", two[0]).code, anywhere("run", two[0], "--config", "next").code) == (0, 2)
