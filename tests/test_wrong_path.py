from pathlib import Path

import pytest

from tests.support.teams import prompt_team, scripted_case, write_team


@pytest.fixture
def folder(openai, dispatcher, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_team(Path("teams/acme"), prompt_team(openai, dispatcher), {"a": scripted_case({"says": "hi"})})


@pytest.mark.parametrize(
    ("path", "advice"),
    [
        ("teams", "Name a team's folder: teams/acme"),
        ("teams/acne", "there is no such folder"),
        ("teams/acme/cases", "Name teams/acme"),
        ("teams/acme/cases/a.yaml", "Name teams/acme, with --case a"),
    ],
)
def test_a_path_near_a_team_says_which_to_name(dryline, folder, path, advice):
    ran = dryline("run", path)

    assert ran.code == 2
    assert advice in ran.err


def test_a_case_saved_by_notepad_is_not_passed_over(dryline, folder):
    (folder / "cases" / "b.yaml.txt").write_text("checks: [{never: cancel}]", encoding="utf-8")

    ran = dryline("run", folder)

    assert ran.code == 2
    assert "Rename it b.yaml" in ran.err


@pytest.mark.parametrize("report", ["teams/acme/team.yaml", "teams/acme/cases/a.yaml", "-"])
def test_a_report_is_not_written_over_a_team_s_files(dryline, folder, report):
    before = {path: path.read_bytes() for path in folder.rglob("*.yaml")}

    assert dryline("run", folder, "--json", report).code == 2
    assert {path: path.read_bytes() for path in folder.rglob("*.yaml")} == before
    assert not Path("-").exists()
