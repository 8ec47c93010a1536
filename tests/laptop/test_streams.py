"""What goes to standard output, and what to standard error."""

import json
import subprocess

from dryline_cli.progress import Progress
from tests.laptop.process import run_process


def test_a_report_has_standard_output_to_itself(team):
    ran = run_process("run", team, "--json", "/dev/stdout", stdout=subprocess.PIPE)

    assert json.loads(ran.stdout)["gate"] == "pass"
    assert b"gate: pass" in ran.stderr


def test_progress_waits_for_the_plan_of_each_team_that_has_started(capsys):
    progress = Progress()

    for team in "abcd":
        progress("started", {"label": team})
    for team in "abcd":
        progress("wave-planned", {"run": team, "trials": 3})

    assert capsys.readouterr().err == "4 teams: 0 of 12 trials finished\n"
