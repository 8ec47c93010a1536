"""A run by text leaves out the cases that it cannot check, and none of them looks tested."""

import json
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.support.teams import scripted_case, write_team

LEFT_OUT = "left out 1 case, not tested without audio or a phone call: quick"


@pytest.fixture
def mixed(team):
    return write_team(team, (team / "team.yaml").read_text(), {"quick": scripted_case({"replies_within": 1})})


def test_every_report_names_the_case_that_was_left_out(mixed, dryline):
    ran = dryline("run", mixed, "--json", "r.json", "--junit", "r.xml", "--markdown", "r.md", "--html", "r.html")

    result = json.loads(Path("r.json").read_text())
    assert (ran.code, [each["id"] for each in result["cases"]], result["other_mode"]) == (0, ["a"], ["quick"])
    assert all(LEFT_OUT in text for text in (ran.out, Path("r.md").read_text(), Path("r.html").read_text()))
    assert [each.get("name") for each in ElementTree.parse("r.xml").findall(".//skipped/..")] == ["quick"]


def test_it_stays_untested_and_is_left_out_of_judging_again(mixed, dryline):
    dryline("run", mixed)

    status, judged = dryline("status", mixed), dryline("judge", mixed)

    assert (status.code, "1 untested, 1 pass" in status.out) == (3, True)
    assert (judged.code, LEFT_OUT in judged.out) == (0, True)


def test_the_run_is_refused_if_it_is_asked_for_or_is_all_that_there_is(mixed, dryline):
    cases = [{"id": name, "status": "fail", "tally": {"passes": 0, "failures": 7}} for name in ("a", "quick")]
    Path("audio.json").write_text(json.dumps({"run": "elsewhere", "team": "acme", "config": "live", "cases": cases}))

    refused = [
        dryline("run", mixed, "--case", "a", "--case", "quick"),
        dryline("run", mixed, "--failed-in", "audio.json"),
    ]
    (mixed / "cases/a.yaml").unlink()

    for ran in [*refused, dryline("run", mixed)]:
        assert (ran.code, "checks only timing" in ran.err) == (2, True)


def test_pytest_skips_it(mixed):
    command = [sys.executable, "-m", "pytest", "-pno:cacheprovider", "-rs", "--dryline", mixed]

    ran = subprocess.run(command, capture_output=True, text=True, check=True)

    assert all(words in ran.stdout for words in ("1 passed, 1 skipped", "not tested without audio"))


def test_mutate_tries_the_cases_that_text_can_check(mixed, dryline):
    dryline("mutate", mixed, "--json", "mutants.json")

    assert json.loads(Path("mutants.json").read_text())["cases"] == ["a"]
