"""A report destroys nothing, and an old one never passes for new."""

import errno
import json
from pathlib import Path

import pytest

from tests.laptop.process import contents, run_process
from tests.platforms.agents import assistant
from tests.support.teams import prompt_team, scripted_case, write_team

FILES = {"--json": "out/r.json", "--junit": "out/r.xml", "--markdown": "out/r.md", "--html": "out/r.html"}
REPORTS = [word for pair in FILES.items() for word in pair]


@pytest.fixture
def full_team(team, openai, dispatcher):
    written = prompt_team(openai, dispatcher, extends="../company.txt", cases="../more")
    written["configs"]["live"] = {"platform": "prompt", "model": "agent", "prompt_file": "live.md"}
    written["configs"]["vendor"] = {"platform": "vapi", "file": "agent.json", "tool_files": "../tools.json"}
    write_team(team, written | {"default_config": "live"})
    for folder in ("more", "kb", "neighbour"):
        Path(folder).mkdir()
    files = {
        "team/live.md": "Answer.",
        "team/agent.json": json.dumps(assistant()),
        "tools.json": "[]",
        "company.txt": "region: US",
    }
    for name, text in (files | {"kb/fees.md": "$89", "neighbour/live.md": "Answer.", "calls.jsonl": "{}"}).items():
        Path(name).write_text(text)
    Path("team/knowledge").symlink_to("../kb")
    Path("soft.md").symlink_to("team/live.md")
    Path("case.md").symlink_to("team/cases/a.yaml")
    Path("dangling.md").symlink_to("kb/new.md")
    Path("hard.md").hardlink_to("team/live.md")


@pytest.mark.parametrize(
    "path",
    [
        *("team/live.md", "team/agent.json", "tools.json", "company.txt", "kb/fees.md", "neighbour/live.md"),
        *(
            "soft.md",
            "hard.md",
            "case.md",
            "dangling.md",
            "calls.jsonl",
            "team/cases/../live.md",
            "new/../team/live.md",
        ),
        *("team/knowledge/new.md", "kb/new.md", "team/cases/new.json", "more/new.json", "team/recipes/new.json"),
    ],
)
@pytest.mark.parametrize("command", [("run",), ("judge", "--calls", "calls.jsonl")], ids=["run", "judge"])
def test_no_report_overwrites_or_joins_a_teams_files(command, path, full_team, dryline, openai, tmp_path):
    def outside_the_store():
        return {file: held for file, held in contents(tmp_path).items() if not file.is_relative_to(tmp_path / "home")}

    before = outside_the_store()

    ran = dryline(*command, "team", "--markdown", path)

    assert (ran.code, openai.requests, outside_the_store()) == (2, [], before)
    assert f"error: {path}: " in ran.err


def test_a_report_replaces_an_earlier_one_or_an_empty_file_through_a_link(team, dryline, openai):
    Path("summary").touch()
    Path("link").symlink_to("summary")
    assert dryline("run", team, "--markdown", "link").code == 0
    openai.models["agent"] = lambda body: "No."

    assert dryline("run", team, "--markdown", "link").code == 1
    assert Path("link").is_symlink()
    assert Path("summary").read_text().startswith("## Dryline: fail")


def test_a_report_can_go_to_standard_output(team):
    Path("log").write_text("Earlier steps.\n")

    with Path("log").open("a") as log:
        assert run_process("run", team, "--markdown", "/dev/stdout", stdout=log).returncode == 0

    assert all(part in Path("log").read_text() for part in ("Earlier steps.", "## Dryline: pass"))


@pytest.mark.parametrize(
    "mistake",
    [
        ("run", "team", "--no-such-flag"),
        ("--no-such-flag", "run", "team"),
        ("run", "team", "--repeat", "many"),
        ("run", "team", "--config", "absent"),
        ("run", "absent"),
        ("run",),
        ("judge", "team", "--run", "absent"),
        ("judge", "team", "--concurrency=0"),
    ],
    ids=" ".join,
)
def test_a_refused_command_leaves_no_old_report(mistake, team, dryline):
    assert dryline("run", team, *REPORTS).code == 0

    ran = dryline(*mistake, *REPORTS[:4], *(f"{option}={FILES[option]}" for option in ("--markdown", "--html")))

    assert (ran.code, list(Path("out").iterdir())) == (2, [])


def test_a_report_that_was_not_replaced_is_kept_elsewhere(team, dryline):
    dryline("run", team, "--json", "main.json")
    earlier = Path("main.json").read_text()

    refused = dryline("run", team, "--case", "typo", "--json", "main.json")
    place = Path(refused.err.split()[-1])
    assert (refused.code, place.read_text()) == (2, earlier)

    place.rename("main.json")
    assert (dryline("run", team, "--json", "main.json").code, list(place.parent.iterdir())) == (0, [])


def test_an_old_report_of_several_teams_is_gone_before_the_run_starts(team, dryline, openai, dispatcher, tmp_path):
    other = write_team(tmp_path / "b", prompt_team(openai, dispatcher, id="b"), {"a": scripted_case({"says": "hello"})})
    assert dryline("run", team, other, *REPORTS).code == 0
    seen = set()
    openai.models["agent"] = lambda body: seen.update(Path("out").iterdir()) or "Hello."

    assert (dryline("run", team, *REPORTS).code, seen) == (0, set())


@pytest.mark.parametrize(
    "error", [KeyError("a bug"), EOFError(), BrokenPipeError(errno.EPIPE, "Broken pipe")], ids=repr
)
def test_a_crash_exits_3_and_leaves_no_old_report(error, team, dryline, monkeypatch):
    def crash(*args):
        raise error

    dryline("run", team, *REPORTS)
    monkeypatch.setattr("dryline.local.driver.launch_shard", crash)

    ran = dryline("run", team, *REPORTS, may_crash=True)

    assert (ran.code, list(Path("out").iterdir())) == (3, [])
    assert "error: " in ran.err


@pytest.mark.parametrize(
    "command", [("run", "team", "--bad"), ("run", "team", "--help"), ("check", "team")], ids=" ".join
)
def test_only_a_report_that_would_be_replaced_is_removed(command, team, dryline):
    dryline("run", team, "--json", "r.json")
    Path("theirs.xml").write_text('<?xml version="1.0"?>\n<testsuites name="pytest"/>')

    dryline(*command, "--junit", "theirs.xml", "--json", "r.json")

    assert (Path("theirs.xml").exists(), Path("r.json").exists()) == (True, "--bad" not in command)


@pytest.mark.parametrize("option", ["--baseline", "--failed-in"])
def test_a_result_that_is_also_an_input_stays_until_it_is_replaced(option, team, dryline, openai):
    openai.models["agent"] = lambda body: "No."
    dryline("run", team, *REPORTS)
    result, earlier = Path("out/r.json"), Path("out/r.json").read_text()
    openai.models["agent"] = lambda body: "Hello."

    refused = dryline("run", team, *REPORTS, option, result.absolute(), "--bad")
    assert (refused.code, list(Path("out").iterdir()), result.read_text()) == (2, [result], earlier)
    assert "out/r.json is still the report of an earlier run" in refused.err
    assert (dryline("run", team, option, result, "--junit", result).code, result.read_text()) == (2, earlier)

    ran = dryline("run", team, *REPORTS, option, result)
    assert (ran.code, json.loads(result.read_text())["gate"], "earlier run" in ran.err) == (0, "pass", False)


def test_a_list_of_recipes_replaces_only_an_earlier_one(full_team, dryline):
    codes = [dryline("recipes", "team", "--json", name).code for name in ("r.json", "r.json", "tools.json")]

    assert (codes, Path("tools.json").read_text()) == ([0, 0, 2], "[]")
