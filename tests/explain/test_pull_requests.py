"""Baselines from git, `--changed`, and the GitHub Action."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from dryline.formats.yaml_text import read_data, to_yaml
from tests.explain.conftest import CASES, FEE, PROMPT
from tests.support.required import ROOT, require
from tests.support.teams import scripted_case, write_team

KNOWN = CASES | {"known": scripted_case({"says": "never said"})}


def test_a_commit_is_the_baseline_and_the_report_shows_what_broke(team_with, git, dryline, tmp_path):
    team_with("repo/teams/acme", KNOWN)
    git("add", "."), git("commit", "-qm", "First")
    options = ["--baseline", "git:main", "--markdown", tmp_path / "report.md"]

    assert dryline("run", team_with("repo/teams/acme", KNOWN, f"{PROMPT} Smile."), *options).code == 0
    ran = dryline("run", team_with("repo/teams/acme", KNOWN, PROMPT.replace("$89", "$99")), *options)

    report = (tmp_path / "report.md").read_text()
    assert (ran.code, "1 fail, 1 known fail" in ran.out) == (1, True)
    assert f"-{FEE}\n+Quote the fee of $99." in report
    assert report.index("Before:") < report.index("It is $89") < report.index("After:")
    assert git("status", "--short") == "M teams/acme/team.yaml"


def test_a_commit_that_cannot_stand_for_the_old_agent_excuses_nothing(team_with, git, dryline, tmp_path):
    team = {"id": "own", "configs": {"live": {"platform": "python", "entry": "agent.py:reply"}}}
    own = write_team(tmp_path / "repo/own", team, {"a": scripted_case({"says": "Hello"})})
    (own / "agent.py").write_text("def reply(messages, context):\n    return 'Go away.'")
    git("add", "."), git("commit", "-qm", "First")

    for folder in (own, team_with("repo/new", KNOWN)):
        ran = dryline("run", folder, "--baseline", "git:HEAD")
        assert (ran.code, "every failure counts" in ran.out) == (1, True)
    assert [dryline("run", own, "--baseline", ref).code for ref in ("git:absent", "git:--help", "git:")] == [2, 2, 2]


def test_changed_runs_only_what_differs_from_its_last_pass(team_with, dryline, tmp_path):
    def held(folder, *options):
        ran = dryline("run", folder, "--changed", *options, "--json", tmp_path / "out.json")
        result = read_data(tmp_path / "out.json")
        assert all(name in ran.out for name in result["unchanged"])
        return ran.code, [case["id"] for case in result["cases"]]

    assert held(team_with(), "--repeat", 1) == (0, ["fee", "lookup"])
    assert held(team_with()) == (0, ["fee", "lookup"])  # One trial is too few for the usual rule.
    assert held(team_with()) == (0, [])
    assert held(team_with(cases=CASES | {"fee": scripted_case({"says": "$99"})})) == (1, ["fee"])
    assert held(tmp_path / "acme") == (1, ["fee"])
    assert held(team_with(live=f"{PROMPT} Smile.")) == (0, ["fee", "lookup"])
    assert held(team_with(live=f"{PROMPT} Smile.", more={"tools": {"find": {}, "cancel": {}}})) == (
        0,
        ["fee", "lookup"],
    )


def test_the_actions_script_gates_a_pull_request(team_with, git, tmp_path):
    team_with("repo/teams/acme")
    git("add", "."), git("commit", "-qm", "First")
    team_with("repo/teams/acme", live="Chat.")
    settings = {
        "TEAMS": "teams/*\n",
        "CONFIG": "",
        "BASELINE": "",
        "OPTIONS": "--concurrency 5",
        "BASE_COMMIT": git("rev-parse", "HEAD"),
    }
    settings |= {name: str(tmp_path / name) for name in ("RUNNER_TEMP", "GITHUB_STEP_SUMMARY", "GITHUB_OUTPUT")}
    settings |= {"GITHUB_ACTION_PATH": str(ROOT), "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}

    done = subprocess.run(
        ["bash", ROOT / "scripts/gate.sh"], cwd=tmp_path / "repo", env=os.environ | settings, check=False
    )

    assert (done.returncode, (tmp_path / "GITHUB_OUTPUT").read_text()) == (1, "gate=fail\n")
    assert "+Chat." in (tmp_path / "GITHUB_STEP_SUMMARY").read_text()


def test_the_action_and_the_manuals_workflow_pass_actionlint(git, tmp_path):
    require(shutil.which("actionlint"), "actionlint")
    repo, action = tmp_path / "repo", read_data(ROOT / "action.yml")
    workflow = (ROOT / "docs/guides/pull-request.md").read_text().split("```yaml\n")[1].split("```")[0]
    # It reads only a composite action's inputs, so the steps are checked as a workflow's.
    inputs = {name: {"type": "string"} for name in action["inputs"]}
    steps = {
        "on": {"workflow_call": {"inputs": inputs}},
        "jobs": {"a": {"runs-on": "ubuntu-latest", "steps": action["runs"]["steps"]}},
    }
    (repo / ".github/workflows").mkdir(parents=True)
    shutil.copy(ROOT / "action.yml", repo)
    (repo / ".github/workflows/gate.yml").write_text(workflow.replace("OWNER/dryline@main", "./"))
    (repo / ".github/workflows/steps.yml").write_text(to_yaml(steps))

    done = subprocess.run(["actionlint"], cwd=repo, capture_output=True, text=True, check=False)

    assert (done.returncode, done.stdout) == (0, "")


@pytest.mark.parametrize("how", ["the case", "the tool", "a prompt outside the commit"])
def test_a_commit_excuses_nothing_that_changed_around_its_agent(team_with, git, dryline, tmp_path, how):
    case = scripted_case({"says": "$99"}, {"never": "book"})
    outside = {"prompt_file": str(tmp_path / "prompt.md")} if "outside" in how else {}
    (tmp_path / "prompt.md").write_text("Chat.")
    folder = team_with("repo/acme", {"fee": CASES["fee"] if how == "the case" else case}, **outside)
    git("add", "."), git("commit", "-qm", "First")
    tools = {"tools": {"book": {"ok_when": "done"}}} if how == "the tool" else {}
    team_with("repo/acme", {"fee": case}, "Never quote prices.", tools, **outside)

    assert dryline("run", folder, "--config", "next", "--baseline", "git:main").code == 1


def test_a_fleets_screen_shows_the_edit_beside_the_failure_that_teams_share(team_with, git, dryline):
    names = [f"repo/team-{number}" for number in range(5)]
    for name in names:
        team_with(name)
    git("add", "."), git("commit", "-qm", "First")

    ran = dryline(
        "run", *(team_with(name, live=PROMPT.replace("$89", "$99")) for name in names), "--baseline", "git:main"
    )

    assert (ran.code, ran.out.count("+Quote the fee of $99.")) == (1, 1)
