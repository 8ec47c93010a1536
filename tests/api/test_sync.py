"""`dryline push` and `pull`."""

import shutil

import pytest

from dryline.formats.folder import read_folder
from dryline.formats.yaml_text import to_yaml
from dryline.local.home import local_deps
from tests.generate.office import pdf, word
from tests.support.teams import scripted_case, write_team

CASE = scripted_case({"never": "cancel"})
TEAM = """\
# Acme's own notes.
id: acme
configs:
  live:
    platform: prompt
    model: agent
    prompt_file: prompt.md

# Each is a write unless it says otherwise.
tools:
  book: {}    # Charges the card.
  cancel: {}
  find: {kind: read}
"""


@pytest.fixture
def folder(tmp_path):
    made = write_team(tmp_path / "acme", TEAM, {"a": CASE, "b": CASE, "c": CASE})
    (made / "prompt.md").write_text("Answer the phone.\n")
    return made


@pytest.fixture
def sync(empty_api, dryline, folder):
    def run(command, *options, at=folder):
        return dryline(command, at, "--remote", empty_api.url, *options)

    assert run("push").code == 0
    return run


def retitle(folder, case, title):
    (folder / f"cases/{case}.yaml").write_text(to_yaml(CASE | {"title": title}))


def titles(cases):
    return {case.id: case.title for case in cases}


def test_edits_on_both_sides_are_all_kept(empty_api, sync, folder):
    retitle(folder, "a", "folder")
    retitle(folder, "new", "folder")
    (folder / "cases/c.yaml").unlink()
    empty_api.edit_case("b", title="store")
    empty_api.admin.put("/teams/acme/cases/web", json=CASE | {"title": "store"})

    pushed, pulled = sync("push"), sync("pull")

    both = {"a": "folder", "new": "folder", "b": "store", "web": "store"}
    assert (pushed.code, pulled.code) == (0, 0)
    assert "left for `dryline pull`: cases/b, cases/web" in pushed.out
    assert titles(empty_api.deps.teams.cases("acme")) == titles(read_folder(folder).cases.values()) == both
    assert (sync("push").out, sync("pull").out) == ("acme: nothing to push\n", "acme: nothing to pull\n")


@pytest.mark.parametrize(("command", "winner"), [("push", "folder"), ("pull", "store")])
def test_a_conflict_changes_neither_side_until_it_is_forced(empty_api, sync, folder, command, winner):
    def sides():
        return read_folder(folder).cases["a"].title, empty_api.deps.teams.case("acme", "a").title

    retitle(folder, "a", "folder")
    empty_api.edit_case("a", title="store")

    assert [sync(each).code for each in ("push", "pull", "push")] == [1, 1, 1]
    assert sides() == ("folder", "store")
    assert sync(command, "--force").code == 0
    assert sides() == (winner, winner)


def test_a_delete_does_not_take_the_other_sides_edit_with_it(empty_api, sync, folder):
    (folder / "cases/a.yaml").unlink()
    empty_api.edit_case("a", title="store")
    retitle(folder, "b", "folder")
    empty_api.admin.delete("/teams/acme/cases/b", params={"version": empty_api.read("/teams/acme/cases/b")["version"]})

    assert (sync("push").code, sync("pull").code) == (1, 1)
    assert empty_api.deps.teams.case("acme", "a").title == "store"
    assert read_folder(folder).cases["b"].title == "folder"


def test_a_copy_that_never_synced_overwrites_and_deletes_nothing(empty_api, sync, folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "copy")
    empty_api.edit_case("a", title="store")
    (copy / "cases/b.yaml").unlink()

    assert sync("push", at=copy).code == 1
    assert titles(empty_api.deps.teams.cases("acme")) == {"a": "store", "b": "", "c": ""}


def test_pull_changes_only_the_lines_of_team_yaml_that_it_must(empty_api, sync, folder):
    live = empty_api.read("/teams/acme")["value"]["configs"]["live"]
    empty_api.change_team(
        default_mocks=[{"tool": "book", "result": "02134"}],
        configs={"live": live | {"prompt": "Be brief.\n"}, "next": {"from": "live"}},
        tools={"find": None},
    )

    assert sync("pull").code == 0

    text = (folder / "team.yaml").read_text()
    assert text.startswith("# Acme's own notes.\nid: acme\n")
    assert (
        "    from: live\n\n# Each is a write unless it says otherwise.\ntools:\n  book: {}    # Charges the card.\n"
        in text
    )
    assert (folder / "prompt.md").read_text() == "Be brief.\n"
    assert read_folder(folder).team == empty_api.deps.teams.get("acme")


def test_pull_adds_changes_and_removes_entries_of_one_section_together(empty_api, sync, folder):
    added = {f"report{number}": {"kind": "read", "description": "Two\nlines"} for number in range(3)}
    empty_api.change_team(tools={"find": None, "book": {"kind": "read"}} | added, region="CA")

    assert sync("pull").code == 0

    assert read_folder(folder).team == empty_api.deps.teams.get("acme")
    assert "tools:\n  book:    # Charges the card.\n    kind: read\n" in (folder / "team.yaml").read_text()


COMMENTED = """\
# Reported by the night shift.
title:  "Old"    # Shown in reports.
critical: false
tags: booking
caller: {script: Hello., facts: {zip: 85003, fee: 89.50}}
context: {as_of: 2027-07-05T10:00}

checks:
    - says: hello    # Brand rule.
    # - never: book
    - {never: cancel}
"""


@pytest.mark.parametrize(("start", "line_end"), [("", "\n"), ("\ufeff", "\r\n")])
def test_pull_changes_only_what_was_edited_in_a_case(empty_api, sync, folder, start, line_end):
    def as_saved(text):
        return (start + text.replace("\n", line_end)).encode()

    (folder / "cases/a.yaml").write_bytes(as_saved(COMMENTED))
    sync("push")
    empty_api.edit_case("a", title="New", checks=[{"never": "cancel"}, {"attempted": "find"}])

    assert sync("pull").code == 0

    expected = COMMENTED.replace("Old", "New").replace("- says: hello    ", "") + "    - {attempted: find}\n"
    assert (folder / "cases/a.yaml").read_bytes() == as_saved(expected)
    assert sync("push").out == "acme: nothing to push\n"


def test_pull_keeps_the_comments_of_a_recipe_and_inside_a_changed_setting(empty_api, sync, folder):
    recipe = "generation_instructions: Ask.  # Keep it short.\nfocus_areas: [pets]\n"
    team = TEAM.replace(
        "    model: agent\n", "    # model: larger\n    model: agent\n    first_message: Hi  # Legal.\n"
    )
    (folder / "recipes").mkdir()
    (folder / "recipes/pets.yaml").write_text(recipe)
    (folder / "team.yaml").write_text(team)
    sync("push")
    [stored] = empty_api.read("/teams/acme/recipes")["items"]
    changed = stored["value"] | {"focus_areas": ["pets", "keys"]}
    empty_api.admin.put("/teams/acme/recipes/pets", json=changed, params={"version": stored["version"]})
    live = empty_api.read("/teams/acme")["value"]["configs"]["live"]
    empty_api.change_team(configs={"live": live | {"first_message": "Hello"}}, tools={"book": None})

    assert sync("pull").code == 0

    assert (folder / "recipes/pets.yaml").read_text() == recipe.replace("[pets]", "[pets, keys]")
    assert (folder / "team.yaml").read_text() == team.replace("Hi", "Hello").replace("book: {}    ", "")


def test_pull_changes_one_of_two_settings_that_share_an_anchor(empty_api, sync, folder):
    aliased = TEAM.replace("book: {}", "book: &same {description: One}").replace("cancel: {}", "cancel: *same")
    (folder / "team.yaml").write_text(aliased)
    sync("push")
    empty_api.change_team(tools={"book": {"description": "Two"}})

    assert sync("pull").code == 0
    assert [tool.description for tool in read_folder(folder).team.tools.values()] == ["Two", "One", ""]


def test_pull_deletes_a_file_with_comments_only_by_force(empty_api, sync, folder):
    (folder / "cases/a.yaml").write_text(COMMENTED)
    (folder / "cases/b.yaml").write_text("# Pinned from a real call. It holds callers' real details.\n" + to_yaml(CASE))
    sync("push")
    for case in (f"/teams/acme/cases/{name}" for name in "abc"):
        empty_api.admin.delete(case, params={"version": empty_api.read(case)["version"]})

    pulled = sync("pull")

    assert (pulled.code, [file.read_text() for file in (folder / "cases").iterdir()]) == (2, [COMMENTED])
    assert "never had its comments" in pulled.err
    assert (sync("pull", "--force").code, list((folder / "cases").iterdir())) == (0, [])


def test_pull_keeps_windows_line_ends(empty_api, sync, folder):
    (folder / "team.yaml").write_bytes(TEAM.replace("\n", "\r\n").encode())
    empty_api.change_team(timezone="Europe/Oslo")

    sync("pull")

    assert (folder / "team.yaml").read_bytes().decode() == f"{TEAM}timezone: Europe/Oslo\n".replace("\n", "\r\n")


def test_a_setting_that_cannot_be_written_back_leaves_the_file_as_it_was(empty_api, sync, folder):
    (folder / "company.yaml").write_text("tools: {book: {description: One}}")
    (folder / "team.yaml").write_text(extending := f"{TEAM}extends: company.yaml\n")
    sync("push")
    empty_api.change_team(tools={"book": {"ok_when": "booked"}})

    pulled = sync("pull")

    assert (pulled.code, (folder / "team.yaml").read_text()) == (2, extending)
    assert "ok_when: booked" in pulled.err
    assert "left for `dryline pull`: team/tools/book" in sync("push").out


def test_pull_makes_a_new_folder_with_everything_in_it(sync, folder, tmp_path):
    (folder / "knowledge/office").mkdir(parents=True)
    (folder / "knowledge/office/Our fees.csv").write_bytes("\ufeffFee;Amount\r\nDispatch;$89\r\n".encode())
    (folder / "knowledge/Services.csv").write_bytes("Service,Price\r\nCafé visit,99\r\n".encode("cp1252"))
    (folder / "knowledge/Handbook.docx").write_bytes(word("We open at 8."))
    (folder / "knowledge/Flyer.pdf").write_bytes(pdf("We close at 5."))
    (folder / "recipes").mkdir()
    (folder / "recipes/pets.yaml").write_text("generation_instructions: Ask.\nfocus_areas: [pets]\n")
    assert sync("push").code == 0

    assert sync("pull", at=tmp_path / "elsewhere/acme").code == 0

    ours, new = read_folder(folder), read_folder(tmp_path / "elsewhere/acme")
    assert (new.team, new.cases, new.knowledge(), new.recipes()) == (
        ours.team,
        ours.cases,
        ours.knowledge(),
        ours.recipes(),
    )


def test_an_editor_pushes_cases_and_defaults_and_leaves_the_rest(empty_api, sync, folder, monkeypatch):
    (folder / "team.yaml").write_text(TEAM + "timezone: Europe/Oslo\ndefault_mocks: [{tool: book, result: ok}]\n")
    retitle(folder, "a", "folder")
    with monkeypatch.context() as patched:
        patched.setenv("DRYLINE_API_KEY", empty_api.secret("editor"))
        pushed = sync("push")

    assert "the rest needs an admin key" in pushed.out
    assert (empty_api.deps.teams.get("acme").timezone, len(empty_api.deps.teams.get("acme").default_mocks)) == (
        "UTC",
        1,
    )
    assert sync("push").out.splitlines()[1:] == ["  added    team/timezone"]


def test_a_refused_case_is_named_and_the_others_go_through(empty_api, sync, folder):
    (folder / "cases/a.yaml").write_text(to_yaml(scripted_case({"never": "cancle"})))
    retitle(folder, "b", "folder")

    pushed = sync("push")

    assert pushed.code == 2
    assert "cases/a.yaml: checks[0].never: acme has no tool 'cancle'" in pushed.err
    assert empty_api.deps.teams.case("acme", "b").title == "folder"
    assert sync("pull").code == 0
    assert "cancle" in (folder / "cases/a.yaml").read_text()


def test_a_typed_in_credential_reaches_no_store_and_survives_a_pull(sync, dryline, folder, tmp_path):
    (folder / "team.yaml").write_text(TEAM + "dispatcher:\n  headers: {Authorization: Bearer typed-in-value}\n")

    to_stack, to_laptop = sync("push"), dryline("push", folder)
    teams = local_deps().teams
    teams.save(teams.get("acme").replace(dispatcher=teams.get("acme").dispatcher.replace(timeout_seconds=5.0)))
    pulled = dryline("pull", folder)

    assert (to_stack.code, to_laptop.code, pulled.code) == (2, 0, 0)
    assert "team.yaml:15" in to_stack.err
    assert "Bearer typed-in-value}\n  timeout_seconds: 5" in (folder / "team.yaml").read_text()
    stored = [file for home in ("home", "served") for file in (tmp_path / home).rglob("*") if file.is_file()]
    assert not any(b"typed-in-value" in file.read_bytes() for file in stored)
