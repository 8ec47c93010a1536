"""The plugin, under a real pytest in a process of its own."""

import re

import pytest

from dryline.formats.yaml_text import read_data
from tests.python.conftest import BOOKED
from tests.support.manual import blocks
from tests.support.required import ROOT
from tests.support.teams import scripted_case, write_team


@pytest.fixture
def run_pytest(python):
    without = [f"-pno:{plugin}" for plugin in ("cacheprovider", "hypothesispytest", "anyio")]
    return lambda *args: python("-m", "pytest", *without, "-rA", *args)


@pytest.fixture
def mixed(team):
    cases = {
        "no-booking": scripted_case({"never": "bookAppointment"}),
        "no-cancel": scripted_case({"never": "cancel"}, mocks=BOOKED),
    }
    return write_team(team, (team / "team.yaml").read_text(), cases)


def results(ran):
    return {name: word for word, name in re.findall(r"^(PASSED|FAILED|XFAIL) \S+::(\S+)", ran.out, re.MULTILINE)}


@pytest.mark.parametrize("workers", [0, 2])
def test_each_case_is_a_test_and_is_paid_for_once(mixed, run_pytest, openai, workers):
    ran = run_pytest("--dryline", "teams", "--dryline-repeat", 2, "-n", workers)

    assert results(ran) == {"books": "PASSED", "no-booking": "FAILED", "no-cancel": "PASSED"}
    assert (ran.code, len(openai.requests)) == (1, 3 * 2 * 2)


def test_a_failure_reads_like_the_commands(mixed, run_pytest, dryline):
    printed = dryline("run", mixed, "--case", "no-booking", "--repeat", 1).out
    explanation = printed[printed.index("  did fail") : printed.index("\n\n1 case")]

    assert explanation in run_pytest("--dryline", mixed, "--dryline-repeat", 1).out


@pytest.mark.parametrize(
    ("words", "left", "workers"), [("smoke", ["books"], 0), ("my-team and not book", ["no-cancel"], 2)]
)
def test_k_runs_only_the_cases_that_it_selects(mixed, run_pytest, openai, words, left, workers):
    ran = run_pytest("--dryline", "teams", "-k", words, "--dryline-repeat", 1, "-n", workers)

    assert (ran.code, list(results(ran)), len(openai.requests)) == (0, left, 2)


def test_an_outage_is_no_pass(team, run_pytest):
    settings = read_data(team / "team.yaml")
    settings["configs"]["live"]["model"] = {"name": "agent", "api_key": "${ABSENT_KEY}"}
    write_team(team, settings)

    ran = run_pytest("--dryline", team)

    assert (results(ran), "ABSENT_KEY" in ran.out) == ({"books": "FAILED"}, True)


def test_a_mistake_or_an_empty_folder_is_no_pass(team, run_pytest, tmp_path):
    (team / "cases/books.yaml").write_text("chekcs: []")
    (tmp_path / "empty").mkdir()

    mistaken, empty = run_pytest("--dryline", team), run_pytest("--dryline", "empty")

    assert (mistaken.code, "books.yaml:1" in mistaken.out, "Traceback" in mistaken.out) == (2, True, False)
    assert (empty.code, "no team.yaml" in empty.err) == (4, True)


def test_the_manuals_test_passes_and_no_team_is_collected_unasked(team, run_pytest, tmp_path):
    (tmp_path / "test_agent.py").write_text(blocks(ROOT / "docs/python.md", "python")[1])

    assert results(run_pytest()) == {"test_booking[85003]": "PASSED", "test_booking[85004]": "PASSED"}
