"""A file is written whole or not at all."""

import json
from pathlib import Path

from tests.laptop.process import contents, run_on_a_full_disk
from tests.pin import calls
from tests.platforms.agents import assistant

ROOM = 100_000  # Enough to open the store.
LONG = "All about us. " * 10_000


def test_pin_leaves_no_case(team):
    report = calls.vapi_report()
    Path("call.json").write_text(json.dumps({"message": report}).replace("My furnace is out.", LONG[:60_000]))
    assert run_on_a_full_disk("check", team, room=ROOM).returncode == 0
    before = contents(team)

    ran = run_on_a_full_disk("pin", team, "call.json", "--script", "--keep-personal-data", room=50_000)

    assert (ran.returncode, contents(team)) == (2, before)
    assert "call.yaml: File too large" in ran.stderr


def test_pull_leaves_each_file_as_it_was(team, dryline, empty_api):
    dryline("push", team, "--remote", empty_api.url)
    empty_api.edit_case("a", caller={"script": [LONG]})
    empty_api.change_team(default_mocks=[{"tool": "book", "result": LONG}])
    empty_api.admin.put("/teams/acme/knowledge/files", json={"name": "new/about.md", "text": LONG}).raise_for_status()
    before = contents(team)

    ran = run_on_a_full_disk("pull", team, "--remote", empty_api.url, room=ROOM)

    assert (ran.returncode, contents(team)) == (2, before)
    assert all(f"{name}: File too large" in ran.stderr for name in ("a.yaml", "team.yaml", "about.md"))


def test_a_report_that_does_not_fit_is_absent_and_costs_no_other(team, dryline, empty_api, openai):
    openai.models["agent"] = lambda body: f"Hello. {LONG}"
    dryline("push", team, "--remote", empty_api.url)
    reports = ("--json", "out/r.json", "--junit", "out/r.xml")

    ran = run_on_a_full_disk("run", team, "--repeat", 1, "--remote", empty_api.url, *reports, room=ROOM)

    assert (ran.returncode, list(Path("out").iterdir())) == (2, [Path("out/r.xml")])
    assert "r.json: File too large" in ran.stderr


def test_a_store_that_could_not_be_made_still_ends_up_out_of_git(team, dryline, tmp_path):
    assert run_on_a_full_disk("check", team, room=0).returncode == 2
    assert dryline("check", team).code == 0
    assert (tmp_path / "home/.gitignore").read_text() == "*\n"


def test_init_leaves_no_part_of_a_folder(tmp_path):
    (tmp_path / "export.json").write_text(json.dumps(assistant(firstMessage=LONG)))

    ran = run_on_a_full_disk("init", tmp_path / "new", "--from", tmp_path / "export.json", room=ROOM)

    assert (ran.returncode, (tmp_path / "new").exists(), "File too large" in ran.stderr) == (2, False, True)
