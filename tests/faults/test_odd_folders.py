"""What a file system can hold besides plain files."""

import os

import pytest

from dryline.errors import BadInput
from dryline.formats.folder import read_folder
from tests.faults.extremes import CASE_TEXT, TEAM
from tests.support.teams import write_team

PLACES = [
    *("team.yaml", "company.yaml", "prompt.md", "cases", "cases/a.yaml", "cases/generated/skipped.json"),
    *("knowledge", "knowledge/fees.csv", "recipes", "recipes/a.yaml"),
]
ODDITIES = {
    "loop": lambda path: path.symlink_to(path.name),
    "broken link": lambda path: path.symlink_to("nowhere"),
    "link to its folder": lambda path: path.symlink_to("."),
    "folder": lambda path: path.mkdir(),
    "endless": lambda path: path.symlink_to("/dev/zero"),
    "binary": lambda path: path.write_bytes(bytes(range(256))),
}


@pytest.fixture
def folder(tmp_path):
    config = {"platform": "prompt", "model": "m", "prompt_file": "prompt.md"}
    made = write_team(tmp_path / "team", TEAM | {"extends": "company.yaml", "configs": {"live": config}})
    (made / "company.yaml").write_text("region: US")
    (made / "prompt.md").write_text("Answer.")
    (made / "cases/b.yaml").write_text(CASE_TEXT)
    return made


def read_whole(folder):
    read = read_folder(folder)
    return list(read.cases), read.knowledge(), read.recipes(), read.declined()


@pytest.mark.parametrize("oddity", ODDITIES)
@pytest.mark.parametrize("place", PLACES)
def test_anything_in_any_place_is_read_or_refused_by_name(place, oddity, folder, tmp_path):
    (folder / place).parent.mkdir(parents=True, exist_ok=True)
    if (folder / place).exists():
        (folder / place).rename(tmp_path / "moved")
    ODDITIES[oddity](folder / place)

    try:
        told = read_whole(folder)[0]
    except BadInput as error:
        told = str(error)
    assert told == ([] if place == "cases" else ["b"]) or str(folder) in told


def test_cases_in_a_linked_folder_are_read_once(folder, tmp_path):
    (tmp_path / "shared").mkdir()
    (tmp_path / "shared/c.yaml").write_text(CASE_TEXT)
    for name, target in {"one": tmp_path / "shared", "two": tmp_path / "shared", "up": ".."}.items():
        (folder / "cases" / name).symlink_to(target)

    assert list(read_folder(folder).cases) == ["b", "c"]


@pytest.mark.parametrize("make", [os.mkfifo, ODDITIES["broken link"]])
@pytest.mark.parametrize("place", ["cases/more", "cases/a.yaml", "knowledge/fees.csv"])
def test_nothing_that_cannot_be_read_is_passed_over(place, make, folder):
    (folder / "knowledge").mkdir()
    make(folder / place)

    with pytest.raises(BadInput, match=f"{place}: this is not a file"):
        read_whole(folder)


@pytest.mark.parametrize(
    "args",
    [
        ("check", "x" * 300),
        ("init", "new", "--from", "x" * 300),
        ("judge", ".", "--run", "\udcff"),
        ("judge", ".", "--json", "x" * 300, "--run", "none"),
    ],
    ids=lambda args: " ".join(args)[:20].encode("unicode_escape").decode(),
)
def test_a_name_that_the_system_cannot_take_is_refused(args, folder, dryline, monkeypatch):
    monkeypatch.chdir(folder)
    ran = dryline(*args)

    assert ran.code == 2
    assert "name too long" in ran.err or "not UTF-8" in ran.err
