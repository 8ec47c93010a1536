"""Nothing about the terminal costs a summary, a report or the right exit code."""

import os
from pathlib import Path

import pytest

from tests.laptop.process import run_process
from tests.support.required import require

REPORTS = ("--junit", "r.xml", "--markdown", "r.md")


@pytest.mark.parametrize("encoding", ["cp1252", "ascii"])
def test_any_text_is_printed_in_any_encoding(encoding, team, openai):
    openai.models["agent"] = lambda body: "Done ✅"

    ran = run_process("run", team, *REPORTS, env={"PYTHONIOENCODING": encoding})

    assert (ran.returncode, b"Done " in ran.stdout, b"gate: fail" in ran.stdout) == (1, True, True)
    assert "Done ✅" in Path("r.xml").read_text(encoding="utf-8")


def test_a_closed_pipe_costs_neither_the_reports_nor_the_exit_code(team):
    reader, writer = os.pipe()
    os.close(reader)

    ran = run_process("run", team, *REPORTS, stdout=writer, stderr=writer)
    os.close(writer)

    assert (ran.returncode, 'failures="0"' in Path("r.xml").read_text()) == (0, True)


def test_the_summary_is_printed_with_standard_error_closed(team):
    ran = run_process("run", team, preexec_fn=lambda: os.close(2))

    assert (ran.returncode, b"gate: pass" in ran.stdout) == (0, True)


def test_output_that_a_full_disk_cut_short_is_no_success():
    require(Path("/dev/full").exists(), "/dev/full")

    with Path("/dev/full").open("w") as full:
        ran = run_process("schema", "case", stdout=full)

    assert (ran.returncode, ran.stderr) == (2, b"error: standard output was cut short: No space left on device\n")
